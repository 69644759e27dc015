"""The system prompt, which the operator can edit while 4got runs."""

import re
from pathlib import Path

from fourgot.config.load import DEFAULTS
from fourgot.files import KILOBYTE, Missing, read_text, with_newlines

MAX_BYTES = 64 * KILOBYTE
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
        return with_newlines(read_text(path, MAX_BYTES))
    except Missing:
        return None


def default_metaprompt() -> str:
    return (DEFAULTS / "metaprompt.md").read_text(encoding="utf-8")


def without_tools(metaprompt: str) -> str:
    """A model that is told of tools that it does not have writes the calls into its answer."""
    return ABOUT_TOOLS.sub("", metaprompt)
