"""KDL text to nodes, with a likely fix for the mistakes that people make."""

import re
from pathlib import Path

from kdl.errors import ParseError
from kdl.parsefuncs import parse
from kdl.types import Node

from fourgot.errors import OperatorError

MAX_FILE_BYTES = 256 * 1024

# Tried in order, on the faulty line with its strings emptied. A line may hold a key, so none is echoed.
HINTS = (
    (r"#(true|false|null)\b", "write true and false without the #"),
    (r"[“”„‘’]", 'replace the curly quotes with straight ones (")'),
    (r"'", 'use double quotes (") around text'),
    (r"#", "start a comment with //"),
    (
        r"^\s*[\w-]+(\s*[=:]\s|=)",
        "separate a setting from its value with a space: port 8080, not port = 8080",
    ),
    (r"\b(True|False|TRUE|FALSE|yes|no|on|off)\s*$", "write true or false, or put text in quotes"),
    (r'^[^"]*(""[^"]*)*"[^"]*$', "close the quotes"),
    (
        r"[\w\"]\s+(?!(true|false|null)\b|[\w-]+=)([^\W\d]|[\d.]+[^\d.\s;}]|\d+\.\d+\.)",
        'put text in quotes: mode "lua"',
    ),
    (r"\{.*[^;\s]\s*\}", "end the setting with ; when its } is on the same line"),
)


def read_nodes(path: Path) -> list[Node]:
    """The nodes of a KDL file; none if it does not exist."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise OperatorError(f"{path}: is larger than {MAX_FILE_BYTES // 1024} KB")
        text = path.read_text(encoding="utf-8-sig")
        return list(parse(text).nodes)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise OperatorError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise OperatorError(f"{path}: is not UTF-8; save it with that encoding") from None
    except ParseError as error:
        raise OperatorError(f"{path}, line {error.line}: {_hint(text, error)}") from None
    except (OverflowError, RecursionError, ValueError):
        raise OperatorError(f"{path}: holds a number that is too large or blocks nested too deeply") from None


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
