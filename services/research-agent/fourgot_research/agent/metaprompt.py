"""The system prompt, which the operator can edit while 4got runs."""

import re
from pathlib import Path

from fourgot.config.load import DEFAULTS
from fourgot.errors import OperatorError

MAX_BYTES = 64 * 1024
# The default ends with "Context management", so what else stands under it is the operator's addition.
ABOUT_TOOLS = re.compile(
    r"^##\s+Tools\b(?s:.*?)(?=^##?\s|\Z)"
    r"|^##\s+Context management\s*$\n*"
    r"|^.*\b(?:send|eta|fetch|search|pin|forget|friction)\(.*\n?",
    re.M | re.I,
)


def read_metaprompt(data: Path) -> str:
    """The operator's, or the default in place of one that is absent or empty."""
    text = _read(data / "metaprompt.md")
    return text if text and text.strip() else default_metaprompt()


def metaprompt_is_empty(data: Path) -> bool:
    text = _read(data / "metaprompt.md")
    return text is not None and not text.strip()


def _read(path: Path) -> str | None:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise OperatorError(f"{path}: is larger than {MAX_BYTES // 1024} KB")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except OSError as error:
        raise OperatorError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise OperatorError(f"{path}: is not UTF-8; save it with that encoding") from None


def default_metaprompt() -> str:
    return (DEFAULTS / "metaprompt.md").read_text(encoding="utf-8")


def without_tools(metaprompt: str) -> str:
    """A model that is told of tools that it does not have writes the calls into its answer."""
    return ABOUT_TOOLS.sub("", metaprompt)
