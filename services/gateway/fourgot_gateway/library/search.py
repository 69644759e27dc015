"""The library as an engine. The gateway asks it, so no worker, plugin or cache sees its query or results."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, Self

from aiohttp import web
from markupsafe import Markup

from fourgot.messages.library import Item
from fourgot.messages.search import LIBRARY, EngineReport, Hit, Result, SearchRequest, SearchUpdate
from fourgot.store import StoreError, full_text
from fourgot.text.words import fold
from fourgot_gateway.access import signed_in
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.library.saving import SEEN_EMPTY, library_of
from fourgot_gateway.pages import render
from fourgot_gateway.research.pages.above_results import panel
from fourgot_gateway.search.highlight import Highlighter
from fourgot_gateway.search.view import View

PAGE_SIZE = 10
ABOVE_RESULTS = 3
EXCERPT_CHARACTERS = 260
SLOT_SECONDS = 0.1  # after that, someone may be reaching for a result, which must not move
LATE_SECONDS = 0.5
EMPTY_SECONDS = 60  # another gateway may have saved something since
SENTENCE = re.compile(r"[^\n]+?(?:[.!?](?= )|[。！？]|$)", re.MULTILINE)
# Results from the cache are sent before the library has answered. A slot lets the browser show above them
# what is sent after them, with no script.
OPEN_SLOT = '<div><template shadowrootmode="open"><slot name="own"></slot><slot></slot></template>'
CLOSE_SLOT = "</div>"

Place = Literal["here", "slot", "late"]


class Excerpt(NamedTuple):
    item: Item
    text: str


async def find(request: web.Request, search: SearchRequest) -> tuple[list[Excerpt], bool]:
    """One page of what holds all the words, and whether there is another."""
    found = await full_text.search(
        request.app[GATEWAY].database, signed_in(request).id, search.query, every_word=True
    )
    end = search.params.page * PAGE_SIZE
    return await _excerpts(request, found[end - PAGE_SIZE : end], search.query), len(found) > end


async def results_page(request: web.Request, view: View) -> web.Response:
    excerpts, has_next = await find(request, view.search)
    response = web.Response(content_type="text/html")
    box, mark = await panel(request, response, view.search), marker(view.search.query)
    response.text = render(
        request,
        "library/results.html",
        view=view,
        panel=box,
        excerpts=excerpts,
        mark=mark,
        has_next=has_next,
    )
    return response


async def as_update(request: web.Request, search: SearchRequest) -> SearchUpdate:
    """For programs. A result leads to the text that is kept, which is there when its page has gone."""
    excerpts, _ = await find(request, search)
    home = request[VISITOR].url("/library")
    hits = [
        Hit(Result(f"{home}/{item.id}", item.title, text, source=item.url), LIBRARY, [LIBRARY], [at], 1 / at)
        for at, (item, text) in enumerate(excerpts, 1)
    ]
    report = EngineReport(LIBRARY, "ok" if hits else "empty", results=len(hits))
    return SearchUpdate(hits=hits, reports=[report], last=True)


class OwnMatches:
    """Looks in the visitor's library while the engines are asked."""

    def __init__(self, request: web.Request, search: SearchRequest) -> None:
        self._request = request
        self._query = search.query
        self._looking: asyncio.Task[list[Excerpt]] | None = None
        self._sending: asyncio.Task[None] | None = None
        is_first_page = "general" in search.categories and search.params.page == 1
        is_empty = time.monotonic() < request.app[SEEN_EMPTY].get(search.person, -math.inf) + EMPTY_SECONDS
        if search.person and is_first_page and not is_empty:
            self._looking = asyncio.create_task(_good_matches(request, search))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for task in (self._looking, self._sending):
            if task:
                task.cancel()

    @property
    def are_due(self) -> bool:
        return self._looking is not None

    def if_ready(self, place: Place = "here") -> str:
        """Their HTML, once. It never waits."""
        if not (self._looking and self._looking.done()):
            return ""
        excerpts, self._looking = self._looking.result(), None
        values = {"excerpts": excerpts, "mark": marker(self._query), "place": place}
        return render(self._request, "library/own.html", **values) if excerpts else ""

    async def when_ready(self) -> str:
        if self._looking:
            await asyncio.wait([self._looking], timeout=LATE_SECONDS)
        return self.if_ready()

    def send_when_ready(self, response: web.StreamResponse) -> None:
        """For a page whose first results have gone out, after OPEN_SLOT."""
        self._sending = asyncio.create_task(self._send(response))

    async def finish(self) -> str:
        """What must follow the last results."""
        if not self._sending:
            return await self.when_ready()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sending, LATE_SECONDS)
        return CLOSE_SLOT

    async def _send(self, response: web.StreamResponse) -> None:
        assert self._looking
        in_time, _ = await asyncio.wait([self._looking], timeout=SLOT_SECONDS)
        await asyncio.wait([self._looking])
        with suppress(ConnectionError):  # the visitor has left
            await response.write(self.if_ready("slot" if in_time else "late").encode())


def marker(query: str) -> Callable[[str], Markup]:
    highlighter = Highlighter(query)
    return lambda text: Markup(highlighter.mark(text))


async def _good_matches(request: web.Request, search: SearchRequest) -> list[Excerpt]:
    database = request.app[GATEWAY].database
    with suppress(StoreError):
        found = await full_text.search(database, search.person, search.query, every_word=True)
        if not found and await library_of(request).is_empty():
            request.app[SEEN_EMPTY][search.person] = time.monotonic()
        good = [each for each in found if each.is_prominent]
        return await _excerpts(request, good[:ABOVE_RESULTS], search.query)
    return []


async def _excerpts(request: web.Request, found: list[full_text.Found], query: str) -> list[Excerpt]:
    # A word's beginning stands in for its stem.
    starts = [word[: max(4, len(word) - 3)] for word in full_text.query_words(query)]
    matched = await library_of(request).with_texts(found) if found else []
    return [Excerpt(item, _excerpt(text, starts)) for item, text in matched]


def _excerpt(text: str, starts: list[str]) -> str:
    """From the sentence that has most of the words."""

    def held(sentence: re.Match[str]) -> tuple[int, bool]:
        folded = fold(sentence[0])
        return sum(start in folded for start in starts), len(folded) > EXCERPT_CHARACTERS / 5

    if not (best := max(SENTENCE.finditer(text), key=held, default=None)):
        return ""
    first = min((at for start in starts if (at := fold(best[0]).find(start)) >= 0), default=0)
    skipped = max(0, first - EXCERPT_CHARACTERS // 2)
    rest = " ".join(text[best.start() + skipped :][: 2 * EXCERPT_CHARACTERS].split())
    shown = rest[:EXCERPT_CHARACTERS]
    if len(rest) > len(shown):
        shown = f"{shown.rpartition(' ')[0] or shown} …"
    return f"… {shown.partition(' ')[2] or shown}" if skipped else shown
