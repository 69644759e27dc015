"""Text to and from encodings: "base64 encode hello", "url decode a%20b", "rot13 uryyb"."""

import base64
import codecs
import html
from collections.abc import Callable
from urllib.parse import quote, unquote_plus

from fourgot.messages.search import InstantAnswer, Params
from fourgot.search.text_commands import TextCommand, read_command
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream

Coder = Callable[[str], str]


def _from_base64(text: str) -> str:
    padded = text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4)
    return base64.b64decode(padded, altchars="-_", validate=True).decode()


def _rot13(text: str) -> str:
    return codecs.encode(text, "rot13")


CODERS: dict[str, tuple[Coder, Coder]] = {
    "base64": (lambda text: base64.b64encode(text.encode()).decode(), _from_base64),
    "hex": (lambda text: text.encode().hex(), lambda text: bytes.fromhex(text).decode()),
    "url": (lambda text: quote(text, safe=""), lambda text: unquote_plus(text, errors="strict")),
    "html": (html.escape, html.unescape),
    "rot13": (_rot13, _rot13),
}


def recognise(query: Query) -> TextCommand | None:
    command = read_command(query.raw)
    return command if command and command.oracle == "encodings" else None


async def answer(question: TextCommand, params: Params, upstream: Upstream) -> InstantAnswer | None:
    _, command, text = question
    name = next(name for name in CODERS if name in command)
    encode, decode = CODERS[name]
    decoding = "decode" in command
    try:
        result = decode(text) if decoding else encode(text)
    except ValueError:
        return None
    if result == text or not "".join(result.split()).isprintable():
        return None
    return InstantAnswer("encodings", result, title=f"“{text}” {'from' if decoding else 'in'} {name}")


ORACLE = Oracle(recognise, answer)
