"""The results page: sent piece by piece as the search goes on, or whole if a plugin wants to see it."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web
from markupsafe import Markup
from msgspec.structs import replace

from fourgot.bus import BusError
from fourgot.messages.notices import Notice
from fourgot.messages.plugins import ON_RENDER, OnRender
from fourgot.messages.search import SEARCH, EngineReport, SearchUpdate
from fourgot.search.hooks import Hooks
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.images import proxied
from fourgot_gateway.library import search as library
from fourgot_gateway.notices import word
from fourgot_gateway.pages import render
from fourgot_gateway.preferences import undo
from fourgot_gateway.preferences.locks import locked_safesearch
from fourgot_gateway.research.pages import above_results
from fourgot_gateway.search.cards import Cards
from fourgot_gateway.search.jobs import FIRST_RESULTS, longest_seconds
from fourgot_gateway.search.view import View

SLOT = "<!--results-->"
# These stand for what is the visitor's own, until plugins have seen the page.
RESEARCH = '<template id="own-research"></template>'
LIBRARY = '<template id="own-library"></template>'
ANSWERED = ("ok", "empty")
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    # Unlike no-store, this lets Back show the page as it was, without searching again.
    "Cache-Control": "private, no-cache",
    "X-Accel-Buffering": "no",  # nginx would hold the top of the page back
}

NextUpdate = Callable[[], Awaitable[SearchUpdate]]


async def results_page(request: web.Request, view: View, hooks: Hooks) -> web.StreamResponse:
    search = replace(view.search, streamed=view.is_local or not hooks.defines(ON_RENDER), keep_order=True)
    bus = request.app[GATEWAY].bus
    # Queued before anything is sent, so that a full queue can still be a 503.
    async with bus.stream(SEARCH, search, timeout=longest_seconds(request, search)) as next_update:
        with library.OwnMatches(request, search) as own:
            page = ResultsPage(request, view, hooks, own)
            return await (page.stream(next_update) if search.streamed else page.whole(next_update))


class ResultsPage:
    def __init__(self, request: web.Request, view: View, hooks: Hooks, own: library.OwnMatches) -> None:
        self._own = own
        self._request = request
        self._view = view
        self._hooks = hooks
        self._cards = Cards(request, view.search.query, view.engines)
        self._started = time.perf_counter()
        self._reports: list[EngineReport] = []
        self._notices: list[Notice] = []
        self._related: list[str] = []
        self._shown = 0
        self._blocked = 0
        self._filtered = 0

    async def stream(self, next_update: NextUpdate) -> web.StreamResponse:
        response = web.StreamResponse(headers=HEADERS)
        top, panel, bottom = await self._frame(response)
        await response.prepare(self._request)
        await response.write(top.replace(RESEARCH, panel, 1).encode())
        failure = rest = ""
        try:
            while True:
                update, shown = await next_update(), self._shown
                if LIBRARY in (rest := self._piece(update)):
                    rest = await self._with_library(rest, response)
                if self._shown and not shown:
                    FIRST_RESULTS.labels("streamed").observe(time.perf_counter() - self._started)
                if update.last:
                    break
                await response.write(rest.encode())
        except BusError as error:
            failure, rest = str(error), ""
        if self._own.are_due:
            await response.write(rest.encode())
            rest = ""
        rest += await self._own.finish()
        await response.write_eof(rest.encode() + (self._summary(failure) + bottom).encode())
        return response

    async def whole(self, next_update: NextUpdate) -> web.Response:
        response, hooks = web.Response(headers=HEADERS), self._hooks
        top, panel, bottom = await self._frame(response)
        rest = self._piece(await next_update()) + self._summary() + bottom
        page = OnRender(top + rest, self._view.search.query, self._view.category)
        html = await hooks.run(ON_RENDER, page, page.html)
        if hooks.notice and hooks.notice not in self._notices:
            html = top + self._piece(SearchUpdate(notices=[hooks.notice])) + rest
        response.body = (
            html.replace(RESEARCH, panel, 1).replace(LIBRARY, await self._own.when_ready(), 1).encode()
        )
        if self._shown:
            FIRST_RESULTS.labels("whole").observe(time.perf_counter() - self._started)
        return response

    async def _with_library(self, piece: str, response: web.StreamResponse) -> str:
        """What is left to send of the first results. They never wait for the library."""
        matches = self._own.if_ready()
        if not self._own.are_due:
            return piece.replace(LIBRARY, matches, 1)
        await response.write(piece.replace(LIBRARY, library.OPEN_SLOT, 1).encode())
        self._own.send_when_ready(response)
        return ""

    async def _frame(self, response: web.StreamResponse) -> tuple[str, str, str]:
        """The page before the results, its research panel, and the page after them."""
        change = undo.take(self._request, response)
        panel = ""
        if not self._view.is_local:
            panel = await above_results.panel(self._request, response, self._view.search)
        html = render(
            self._request, "search/results.html", view=self._view, panel=Markup(RESEARCH), change=change
        )
        top, _, bottom = html.rpartition(SLOT)
        return top, panel, bottom

    def _piece(self, update: SearchUpdate) -> str:
        if update.last and self._hooks.notice and self._hooks.notice not in update.notices:
            update.notices.append(self._hooks.notice)
        cards = self._cards.of(update.hits, first_place=self._shown + 1)
        pinned = next((card for card in cards if card.rule == "pin"), None)
        html = render(
            self._request,
            "search/update.html",
            update=update,
            cards=cards,
            view=self._view,
            late=self._shown > 0,
            pinned_below=pinned if pinned and pinned.place > 1 else None,
            left_out=self._left_out(update),
            proxied=partial(proxied, self._request),
        )
        if not self._shown and (cards or update.last):
            html += LIBRARY
        if cards:
            html += render(self._request, "search/cards.html", cards=cards, category=self._view.category)
        self._reports += update.reports
        self._notices += update.notices
        self._related += update.related
        self._shown += len(cards)
        self._blocked += update.blocked
        self._filtered += update.filtered
        return html

    def _left_out(self, update: SearchUpdate) -> dict[str, list[str]]:
        """The names of the engines that cannot take this search, by the reason. Safe search is no news."""
        names = defaultdict(list)
        for report in update.reports:
            if (
                report.outcome == "unsupported"
                and report.detail
                and report.detail.code != "has-no-safe-search"
            ):
                names[word(report.detail)].append(self._view.engines.name(report.engine))
        return names

    def _summary(self, failure: str = "") -> str:
        answered = [report for report in self._reports if report.outcome in ANSWERED]
        return render(
            self._request,
            "search/summary.html",
            view=self._view,
            shown=self._shown,
            blocked=self._blocked,
            filtered=self._filtered,
            answered=answered,
            missing=[report for report in self._reports if report not in answered],
            failed=[report for report in self._reports if report.outcome not in (*ANSWERED, "unsupported")],
            related=self._related,
            has_next=self._view.has_next([report.engine for report in answered if report.results]),
            failure=failure,
            may_leave=not locked_safesearch(self._request),
        )
