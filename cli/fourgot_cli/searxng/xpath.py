"""Simple XPath as CSS selectors."""

import re
from typing import NamedTuple

from fourgot_cli.searxng.document import NotCarried

QUOTED = r"""("[^"\\]*"|'[^'\\]*')"""
STEP = re.compile(rf"(//?)([\w-]+|\*)((?:\[(?:{QUOTED}|[^]\"'])+\])*)")
PREDICATE = re.compile(rf"\[((?:{QUOTED}|[^]\"'])+)\]")
ENDING = re.compile(r"(?://?@([\w-]+)|//?text\(\)(?:\[1\])?)?$")
TESTS = {
    r"@([\w-]+)": r"[\1]",
    rf"@([\w-]+)\s*=\s*{QUOTED}": r"[\1=\2]",
    rf"contains\(\s*@([\w-]+)\s*,\s*{QUOTED}\s*\)": r"[\1*=\2]",
    rf"starts-with\(\s*@([\w-]+)\s*,\s*{QUOTED}\s*\)": r"[\1^=\2]",
    r"([a-z]\w*)": r":has(> \1)",
}
POSITIONS = {r"(\d+)": r":nth-of-type(\1)", r"last\(\)": ":last-of-type"}


class Place(NamedTuple):
    selector: str
    attribute: str

    def __str__(self) -> str:
        return f"{self.selector}@{self.attribute}" if self.attribute else self.selector


def css(xpath: str, within: str = "") -> Place:
    """`within` is the selector of the element that a relative path starts from. Raises NotCarried."""
    path = re.sub(r"^\((.*)\)\[1\]$", r"\1", xpath.strip())  # 4got takes the first match anyway
    if not path.startswith(("/", ".")):
        path = f"./{path}"
    ending = ENDING.search(path)
    assert ending
    rest, selector = path[: ending.start()].removeprefix("."), ""
    while rest and (step := STEP.match(rest)):
        axis, name, predicates = step.group(1, 2, 3)
        tests = [
            _predicate(found[1], counted=name != "*" and not found.start())
            for found in PREDICATE.finditer(predicates)
        ]
        if not all(tests):
            break
        selector += f"{' > ' if axis == '/' else ' '}{name}{''.join(tests)}"
        rest = rest[step.end() :]
    if rest or (within and path.startswith("/")):
        raise NotCarried(f"the XPath {xpath} has no CSS equivalent")
    # CSS cannot start from the element itself, so the path to it is repeated.
    return Place(within + selector if within and selector else selector.lstrip(" >"), ending[1] or "")


def _predicate(written: str, *, counted: bool) -> str:
    """Gives "" if CSS cannot say it. It counts by tag name alone, so a position needs `counted`."""
    choices = [
        [_test(test, TESTS | POSITIONS if counted else TESTS) for test in choice.split(" and ")]
        for choice in written.split(" or ")
    ]
    if not all(all(tests) for tests in choices):
        return ""
    joined = ["".join(tests) for tests in choices]
    return joined[0] if len(joined) == 1 else f":is({', '.join(joined)})"


def _test(written: str, known: dict[str, str]) -> str:
    for pattern, selector in known.items():
        if found := re.fullmatch(pattern, written.strip()):
            return found.expand(selector).replace('"', "'") if "'" not in written else found.expand(selector)
    return ""
