"""From an engine's response to clean results, or to the reason why there are none."""

import re
from itertools import islice

from msgspec import convert, to_builtins

from fourgot.messages.search import Result
from fourgot_search.engines import Engine, Query, Response
from fourgot_search.exchange import UpstreamError

MAX_RESULTS = 200  # from one response
MAX_TITLE_LENGTH = 300
MAX_SNIPPET_LENGTH = 1000
MAX_URL_LENGTH = 4096
MAX_AUTHORS = 20

WEB_LINK = re.compile(r"https?://[^\s/\\?#]+(?:[/?#][^\x00-\x20\x7f]*)?", re.IGNORECASE)
# Controls, and the overrides that make text read backwards.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def read_results(engine: Engine, query: Query, response: Response) -> list[Result]:
    """Raises UpstreamError unless there are results, or the response says that there are none."""
    refuse_if_failed(engine, response)
    try:
        items = list(islice(engine.items(response), MAX_RESULTS))
    except UpstreamError:
        raise
    except Exception:
        raise unreadable(engine, response) from None

    results, malformed = [], 0
    for item in items:
        try:
            if result := engine.result(item, query):
                results.append(tidy(result))
        except Exception:
            malformed += 1
    if results:
        return results
    says_so = items or not engine.empty_page or _shows(response, engine.empty_page)
    if malformed or not says_so or _shows(response, engine.block_page):
        raise unreadable(engine, response)
    return []


def refuse_if_failed(engine: Engine, response: Response) -> None:
    # A 429 stays a rate limit even with a challenge in it, since it may say when to come back.
    if response.status >= 300 and response.status != 429 and _shows(response, engine.block_page):
        raise unreadable(engine, response)
    response.raise_for_status()


def unreadable(engine: Engine, response: Response) -> UpstreamError:
    if _shows(response, engine.block_page):
        return UpstreamError("blocked", "asked for a CAPTCHA")
    return UpstreamError("unparsable", "sent a page that 4got cannot read")


def tidy(result: Result) -> Result:
    """Make `result` keep the promises of its type, or raise."""
    result.url = _link(result.url)
    result.title = _line(result.title, MAX_TITLE_LENGTH)
    result.snippet = _line(result.snippet or "", MAX_SNIPPET_LENGTH)
    if not result.url or not result.title:
        raise ValueError("a result needs a link and a title")
    if result == Result(result.url, result.title, result.snippet):
        return result
    # Upstreams send null for what they lack, and numbers as text.
    result = convert({k: v for k, v in to_builtins(result).items() if v}, Result, strict=False)
    for name in ("thumbnail", "image", "embed", "pdf"):
        setattr(result, name, _link(getattr(result, name)))
    for name in ("published", "source", "doi"):
        setattr(result, name, _line(getattr(result, name), MAX_TITLE_LENGTH))
    for name in ("width", "height", "duration"):
        setattr(result, name, min(max(getattr(result, name), 0), 2**31))
    result.authors = tuple(_line(author, MAX_TITLE_LENGTH) for author in result.authors[:MAX_AUTHORS])
    return result


def _shows(response: Response, selector: str) -> bool:
    return bool(selector) and response.html.css_first(selector) is not None


def _link(url: str) -> str:
    url = url.strip().replace(" ", "%20")
    return url if len(url) <= MAX_URL_LENGTH and WEB_LINK.fullmatch(url) and url.isprintable() else ""


def _line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    if not text.isprintable():
        text = UNPRINTABLE.sub("", text)
    return text if len(text) <= limit else text[: limit - 1] + "…"
