"""From an engine's response to clean results, or to the reason why there are none."""

from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct

from fourgot.messages.notices import notice
from fourgot.messages.search import Result
from fourgot.search.results import tidy
from fourgot_search.engines import CAPTCHA, Engine, Query, Response, UpstreamError

MAX_RESULTS = 200  # from one response
MAX_SUGGESTIONS = 8  # corrections, and related searches
MAX_SUGGESTION_LENGTH = 200


class Findings(Struct):
    results: list[Result] = []
    corrections: list[str] = []
    related: list[str] = []


def read_findings(engine: Engine, query: Query, response: Response) -> Findings:
    return Findings(
        read_results(engine, query, response),
        _suggestions(engine.corrections, query, response),
        _suggestions(engine.related, query, response),
    )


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
    engine.check(response)
    response.raise_for_status()


def unreadable(engine: Engine, response: Response) -> UpstreamError:
    if _shows(response, engine.block_page):
        return UpstreamError("blocked", CAPTCHA)
    return UpstreamError("unparsable", notice("sent-something-unreadable"))


def _suggestions(read: Callable[[Response], Iterable[str]], query: Query, response: Response) -> list[str]:
    try:
        lines = dict.fromkeys(" ".join(text.split()) for text in islice(read(response), MAX_RESULTS))
    except Exception:  # the results are good without them
        return []
    usable = (line for line in lines if 0 < len(line) <= MAX_SUGGESTION_LENGTH and line.isprintable())
    return [line for line in usable if line.casefold() != query.text.casefold()][:MAX_SUGGESTIONS]


def _shows(response: Response, selector: str) -> bool:
    return bool(selector) and response.html.css_first(selector) is not None
