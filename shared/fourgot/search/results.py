"""The check that every result passes, whether an engine or a plugin made it."""

import re

from msgspec import convert, to_builtins

from fourgot.messages.search import Result

MAX_TITLE_LENGTH = 300
MAX_SNIPPET_LENGTH = 1000
MAX_URL_LENGTH = 4096
MAX_AUTHORS = 20

WEB_LINK = re.compile(r"https?://[^\s/\\?#<>^|]+(?:[/?#][^\x00-\x20\x7f]*)?", re.IGNORECASE)
# Controls, and the overrides that make text read backwards.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def tidy(result: Result) -> Result:
    """Make `result` keep the promises of its type, or raise."""
    result.url = web_link(result.url)
    result.title = one_line(result.title, MAX_TITLE_LENGTH)
    result.snippet = one_line(result.snippet or "", MAX_SNIPPET_LENGTH)
    if not result.url or not result.title:
        raise ValueError("a result needs a link and a title")
    if result == Result(result.url, result.title, result.snippet):
        return result
    # Upstreams send null for what they lack, and numbers as text.
    result = convert({k: v for k, v in to_builtins(result).items() if v}, Result, strict=False)
    for name in ("thumbnail", "image", "embed", "pdf"):
        setattr(result, name, web_link(getattr(result, name)))
    for name in ("published", "source", "doi"):
        setattr(result, name, one_line(getattr(result, name), MAX_TITLE_LENGTH))
    for name in ("width", "height", "duration"):
        setattr(result, name, min(max(getattr(result, name), 0), 2**31))
    result.authors = tuple(one_line(author, MAX_TITLE_LENGTH) for author in result.authors[:MAX_AUTHORS])
    return result


def web_link(url: str) -> str:
    url = url.strip().replace(" ", "%20")
    return url if len(url) <= MAX_URL_LENGTH and WEB_LINK.fullmatch(url) and url.isprintable() else ""


def one_line(text: str, limit: int) -> str:
    if not text.isprintable():  # which any white space but the space is not, either
        text = UNPRINTABLE.sub("", " ".join(text.split()))
    text = " ".join(text.split()) if "  " in text else text.strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"
