"""KDL text to nodes, with a likely fix for the mistakes that people make."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kdl.errors import ParseError, ParseFragment
from kdl.parsefuncs import parse
from kdl.parsing import ParseConfig
from kdl.types import Decimal, Node

from fourgot.errors import OperatorError
from fourgot.files import KILOBYTE, Missing, read_text, with_newlines

MAX_FILE_BYTES = 256 * KILOBYTE
STRAIGHT_QUOTES = 'replace the curly quotes with straight ones (")'
HALF_CURLY = re.compile(r'[^"]*"[^"]*[“”„][^"]*')

# Tried in order, on the faulty line with its strings emptied. A line may hold a key, so none is echoed.
HINTS = (
    (r"#(true|false|null)\b", "write true and false without the #"),
    (r"[“”„‘’]", STRAIGHT_QUOTES),
    (r"[\0-\x08\x0e-\x1f\u200b-\u200f\u2060]", "holds an invisible character; type the line again"),
    (r"'", 'use double quotes (") around text'),
    (r"#|^\s*(;|--)", "start a comment with //"),
    (r"^\s*\{\s*$", "put the { at the end of the line above"),
    (r"(?i)\senv\s*=(?!\")", 'write env="NAME", with quotes and no spaces'),
    (
        r'^\s*[\w-]+(\s*[=:]|")',
        "separate a setting from its value with a space: port 8080, not port = 8080",
    ),
    (r'""\s*,|\[\s*""', 'separate values with spaces, and no brackets: "a" "b"'),
    (r"^\s*[\w-]+\s+\d[\d,]*[a-zA-Z]*\s*$", "write a number with no unit or comma, or put text in quotes"),
    (r"\b(True|False|TRUE|FALSE|yes|no|on|off)\s*$", "write true or false, or put text in quotes"),
    (r'^[^"]*(""[^"]*)*"[^"]*$', "close the quotes"),
    (
        r"[\w\"]\s+(?!(true|false|null)\b|[\w-]+=)([^\W\d]|[\d.]+[^\d.\s;}]|\d+\.\d+\.)",
        'put text in quotes: mode "lua"',
    ),
    (r"\{.*[^;\s]\s*\}", "end the setting with ; when its } is on the same line"),
)


@dataclass
class NumberedNode(Node):
    line: int = 0


def read_kdl(path: Path) -> str:
    """Empty if the file does not exist."""
    try:
        return read_text(path, MAX_FILE_BYTES)
    except Missing:
        return ""


def parse_nodes(text: str, path: Path) -> list[Node]:
    text = with_newlines(text)

    def numbered(node: Node, source: ParseFragment) -> Node:
        return NumberedNode(**vars(node), line=text.count("\n", 0, source._i) + 1)

    converters = ParseConfig(valueConverters={...: _plain}, nodeConverters={...: numbered})
    try:
        return list(parse(text, converters).nodes)
    except ParseError as error:
        raise OperatorError(f"{path}, {_explain(text, error)}") from None
    except (OverflowError, RecursionError, ValueError):
        raise OperatorError(f"{path}: holds a number that is too large or blocks nested too deeply") from None


def _plain(value: Any, _: object) -> object:
    """The library makes a float of every number, and 100.000 must not pass for the whole number 100."""
    if isinstance(value, Decimal) and isinstance(value.mantissa, int) and value.exponent >= 0:
        return int(value.value) if value.exponent else value.mantissa
    return value.value


def _explain(text: str, error: ParseError) -> str:
    # Text that a curly quote fails to close runs on, and the parser stumbles only further down.
    for number, line in enumerate(text.split("\n")[: error.line], 1):
        if HALF_CURLY.fullmatch(line) and not line.lstrip().startswith("//"):
            return f"line {number}: {STRAIGHT_QUOTES}"
    return f"line {error.line}: {_hint(text, error)}"


def _hint(text: str, error: ParseError) -> str:
    if "escape" in error.msg:
        return r"write a backslash in text as \\"
    line = text.split("\n")[error.line - 1]
    skeleton = re.sub(r"(^|\s)//.*", "", re.sub(r'"(\\.|[^"\\])*"', '""', line))
    for pattern, hint in HINTS:
        if re.search(pattern, skeleton):
            return hint
    if text.count("{") != text.count("}"):
        return "a { or } has no partner"
    return f"not valid KDL at column {error.col}; check for a missing quote on this line or above it"
