"""A streamed chunk. Nearly everything in it is optional somewhere."""

import codecs
import re
from typing import Any

from msgspec import Struct

FIRST_HALF = re.compile("[\ud800-\udbff]\\Z")
NO_ESCAPED_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


class Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None
    extra_content: Any = None


class ContentPart(Struct):
    type: str = "text"
    text: Any = None


class Delta(Struct):
    content: str | list[ContentPart | str] | None = None
    tool_calls: list[CallDelta] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    extra_content: Any = None


class Choice(Struct):
    delta: Delta | None = None
    message: Delta | None = None  # from a server that does not stream
    finish_reason: str | None = None


class Usage(Struct):
    total_tokens: int | None = None


class Chunk(Struct):
    choices: list[Choice] | None = None
    usage: Usage | None = None
    error: Any = None
    status_code: Any = None
    x_groq: "Chunk | None" = None  # Groq puts usage and errors here


class TextDecoder:
    """Joins a character that one chunk begins and the next ends, be it cut in UTF-16 or in UTF-8."""

    def __init__(self) -> None:
        self._half = ""
        self._bytes = codecs.getincrementaldecoder("utf-8")("replace")

    def decode(self, piece: str) -> str:
        text = self._half + piece
        self._half = text[-1] if FIRST_HALF.search(text) else ""
        paired = (
            text.removesuffix(self._half).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        )
        return self._bytes.decode(NO_ESCAPED_BYTE.sub("\ufffd", paired).encode(errors="surrogateescape"))
