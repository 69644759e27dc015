"""One search of an HTTP engine: its one or two requests, and the cookies that they need."""

import logging
import time
from collections.abc import Awaitable, Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.cookiejar import parse_ns_headers  # type: ignore[attr-defined]

from fourgot.messages.notices import notice
from fourgot_search.catalogue.parsing import Findings, read_findings, refuse_if_failed, unreadable
from fourgot_search.engines import Engine, KeptCookies, NoResults, Query, Request, Response, UpstreamError

log = logging.getLogger(__name__)

Send = Callable[[Request], Awaitable[Response]]

MAX_COOKIES = 50
FALLBACK_SECONDS = 3600  # before an engine that was blocked is tried the usual way again


class Fetcher:
    """Make one for each engine and proxy, since cookies must not pass from one address to another."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._jar = CookieJar(engine.cookies) if engine.cookies else None
        self._under_way = 0
        self._fallback = Fetcher(engine.fallback) if engine.fallback else None
        self._fall_back_until = 0.0

    async def fetch(self, query: Query, send: Send) -> Findings:
        """Raises only UpstreamError. The caller sets the time limit."""
        if self._fallback and time.time() < self._fall_back_until:
            return await self._fallback.fetch(query, send)
        try:
            return await self._fetch(query, send)
        except UpstreamError as failure:
            if failure.outcome == "blocked" and self._fallback:
                with suppress(UpstreamError):
                    if (found := await self._fallback.fetch(query, send)).results:
                        self._fall_back_until = time.time() + FALLBACK_SECONDS
                        return found
            raise

    async def _fetch(self, query: Query, send: Send) -> Findings:
        try:
            with self._turn():
                response = await self._send(self._engine.request(query), query, send)
                if second := self._follow(query, response):
                    response = await self._send(second, query, send)
            return read_findings(self._engine, query, response)
        except NoResults:
            return Findings()
        except UpstreamError as failure:
            if failure.outcome == "blocked":
                self.forget_cookies()
            raise
        except Exception:
            log.exception("an engine failed", extra={"engine": self._engine.name})
            raise UpstreamError(
                "error", notice("could-not-be-asked-this-query"), query_at_fault=True
            ) from None

    def forget_cookies(self) -> None:
        if self._jar:
            self._jar.clear()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if self._engine.one_at_a_time and self._under_way:
            raise UpstreamError("paced", notice("is-busy-with-another-search"))
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    async def _send(self, request: Request, query: Query, send: Send) -> Response:
        response = await (self._jar.send(request, send) if self._jar else send(request))
        if response.status == 404 and query.page > 1:  # past its last page
            raise NoResults
        refuse_if_failed(self._engine, response)
        return response

    def _follow(self, query: Query, response: Response) -> Request | None:
        try:
            return self._engine.follow(query, response)
        except UpstreamError:
            raise
        except Exception:
            raise unreadable(self._engine, response) from None


class CookieJar:
    def __init__(self, kept: KeptCookies) -> None:
        self._kept = kept
        self._cookies: dict[str, tuple[str, float]] = {}  # each with the time when it expires
        self._next_visit = 0.0  # to the home page

    def clear(self) -> None:
        self._cookies.clear()
        self._next_visit = 0

    async def send(self, request: Request, send: Send) -> Response:
        response = await self._send_once(request, send)
        if response.status == self._kept.stale_status:
            self.clear()
            response = await self._send_once(request, send)
        return response

    async def _send_once(self, request: Request, send: Send) -> Response:
        if self._kept.home_page and time.time() >= self._next_visit:
            home = await send(Request(self._kept.home_page, browser=request.browser))
            self._cookies.clear()
            self._store(home)
            self._next_visit = time.time() + self._kept.seconds
        fresh = {name: value for name, (value, expiry) in self._cookies.items() if expiry > time.time()}
        response = await send(replace(request, cookies={**fresh, **request.cookies}))
        self._store(response, only=self._kept.names)
        return response

    def _store(self, response: Response, only: Container[str] | None = None) -> None:
        now = time.time()
        for (name, value), *rest in parse_ns_headers(response.set_cookies[:MAX_COOKIES]):
            if value is None or (only is not None and name not in only):
                continue
            attributes = dict(rest)
            max_age = attributes.get("max-age") or ""
            expiry = now + float(max_age) if max_age.isdecimal() else attributes.get("expires")
            latest = now + self._kept.seconds
            self._cookies[name] = (value, latest if expiry is None else min(expiry, latest))
