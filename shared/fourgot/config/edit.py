"""Changing one setting in KDL text, and leaving the rest as the operator wrote it."""

import re
from dataclasses import dataclass

TOKEN = re.compile(
    r"""(?P<skip>//[^\r\n]*|/\*.*?\*/|\\[^\S\n]*(?://[^\n]*)?\n|[^\S\n]+)
    |(?P<off>/-)
    |(?P<mark>[{};\n])
    |(?P<word>r(?P<hashes>\#*)".*?"(?P=hashes)|"(?:\\.|[^"\\])*"|[^\s{};"/\\=]+|.)""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class Place:
    """Where a node stands in the text."""

    path: tuple[str, ...]  # a block that has a name of its own is one step: `engine "bing"`
    start: int
    end: int
    inside: int | None = None  # just after its {
    key: str = ""  # its first value, if that is text

    @property
    def block(self) -> tuple[str, ...]:
        """The path under which its children stand."""
        return (*self.path[:-1], f"{self.path[-1]} {self.key}".rstrip())

    @property
    def is_off(self) -> bool:
        return any(step.startswith("/-") for step in self.path)


def quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def has_setting(text: str, path: tuple[str, ...]) -> bool:
    return any(place.path == path for place in places(text))


def set_setting(text: str, path: tuple[str, ...], value: str | None) -> str:
    """`path` is a name, or a block and a name. `value` is KDL; None takes the setting out."""
    nodes, line = places(text), f"{path[-1]} {value}"
    if found := [place for place in nodes if place.path == path]:
        for place in reversed(found):
            if value is not None and place is found[0]:
                text = text[: place.start] + line + text[place.end :]
            else:
                text = _join(text[: place.start], re.sub(r"^[ \t]*;", "", text[place.end :]))
        return text
    if value is None:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    if block := next((place for place in nodes if place.block == path[:-1] and place.inside), None):
        # Below the block's first line, so that a comment there stays with the block.
        rest = re.compile(r"[ \t]*(//[^\r\n]*)?(?=\r?\n)").match(text, block.inside or 0)
        at = rest.end() if rest else block.inside
        return f"{text[:at]}{newline}    {line}{'' if rest else ';'}{text[at:]}"
    lines = [f"{path[0]} {{", f"    {line}", "}"] if path[:-1] else [line]
    return text + ("" if not text or text.endswith("\n") else newline) + newline.join([*lines, ""])


def _join(before: str, after: str) -> str:
    """The text on both sides of a removed setting, without the line that it leaves empty."""
    head, (rest_of_line, _, tail) = before.rstrip(" \t"), after.partition("\n")
    return head + tail if head[-1:] in ("", "\n") and not rest_of_line.strip() else before + after


def places(text: str) -> list[Place]:
    """Each node, also of text with mistakes. One that /- switches off has that in its path."""
    found: list[Place] = []
    open_blocks: list[tuple[str, ...]] = [()]
    node: Place | None = None
    off = ""
    for token in TOKEN.finditer(text):
        if token["off"]:
            off = "/-"
        elif word := token["word"]:
            if node is None:
                name = off + word.strip('"').lower().replace("_", "-")
                found.append(node := Place((*open_blocks[-1], name), token.start(), token.end()))
            elif word.startswith('"') and not (node.key or off):
                node.key = word
            node.end, off = token.end(), ""
        elif token["mark"]:
            if token["mark"] == "{" and node:
                open_blocks.append((*node.block, off) if off else node.block)
                node.inside, off = None if off else token.end(), ""
            elif token["mark"] == "}" and open_blocks[1:]:
                open_blocks.pop()
            node = None
    return found
