"""An instance's HTTP API."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import ExitStack, aclosing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import anyio
import httpx2
import msgspec

from fourgot import __version__
from fourgot.messages.reading import PageChunk
from fourgot.messages.research import LAST_EVENTS
from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot.search.listing import Results

CONNECT_SECONDS = 10
SILENCE_SECONDS = 30  # a research stream sends a keep-alive every few seconds
RESUME_PAUSES = (0.2, 0.5, 1, 1, 1, 2, 2, 3, 5, 5, 10)  # before each try to get a lost stream back
STOP_SECONDS = 2
MAX_EVENT_BYTES = 4 * 1024 * 1024
RESEARCH = "api/v1/research"
AS_JSON = {"Accept": "application/json"}
NO_SUCH_PAGE = "There is no such page."  # which means a wrong path in the address
WHERE = "Give its address with --url or FOURGOT_URL."


class InstanceError(Exception):
    """The text says what went wrong and what to do next. It may quote the instance."""


class Unreachable(InstanceError):
    """Trying again may help."""


class ResearchFailed(InstanceError):
    """A run has ended with no answer."""


class Instance:
    def __init__(self, url: str, token: str) -> None:
        url, token = url.strip(), token.strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise InstanceError("That is not a token. Use the line that `4got token add` printed.")
        try:
            base = httpx2.URL(url if "://" in url else f"http://{url}")
        except httpx2.InvalidURL:
            base = httpx2.URL()
        if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
            raise InstanceError(
                "The address must look like http://127.0.0.1:8080 or https://example.org/4got."
            )
        self._shown = base.copy_with(userinfo=b"", query=None)
        self.http = httpx2.AsyncClient(
            base_url=base.copy_with(query=None),
            # X-API-Key leaves Authorization free for a proxy whose password is in the URL.
            headers={"User-Agent": f"4got/{__version__}", **({"X-API-Key": token} if token else {})},
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        )

    async def search(
        self, query: str, limit: int | None, **filters: str | int | None
    ) -> tuple[Results, dict[str, Any]]:
        """What was found, and the whole response. `filters` are the route's parameters."""
        given = {name: str(value) for name, value in filters.items() if value is not None}
        form = {"q": _checked(query), **given}  # in a body, the query stays out of a proxy's log
        with self._reaching():
            whole = await self._json("POST", "search", params={"format": "json"}, data=form)
            found = msgspec.convert(whole, Results)
        if found.empty and found.unresponsive_engines:
            raise InstanceError(f"Nothing was found. {found.failures}")
        found.results, whole["results"] = found.results[:limit], whole["results"][:limit]
        return found, whole

    async def read(self, url: str, chunk: int = 1, **options: str) -> PageChunk:
        params = {"url": url.encode(errors="replace").decode(), "chunk": chunk, **options}
        with self._reaching():
            return msgspec.convert(await self._json("GET", "api/v1/read", params=params), PageChunk)

    async def research(
        self, fields: dict[str, str], files: Sequence[Path]
    ) -> AsyncGenerator[httpx2.ServerSentEvent]:
        """Every event of a new run once, up to `done` or `error`."""
        form = {**fields, "q": _checked(fields["q"]) if fields["q"] or not files else ""}
        with ExitStack() as stack:
            parts = [("file", (path.name, stack.enter_context(_open(path)))) for path in files]
            start = {"method": "POST", "data": form, "files": parts}  # as with a search, not in the URL
            async with aclosing(self._events(start)) as events:
                async for event in events:
                    yield event

    def events(self, run: str) -> AsyncGenerator[httpx2.ServerSentEvent]:
        """The same for a run that has been started, from its beginning."""
        return self._events({"headers": {"Last-Event-ID": f"{run}:0"}})

    async def _events(self, request: dict[str, Any]) -> AsyncGenerator[httpx2.ServerSentEvent]:
        """A stream that drops is resumed."""
        pauses: Iterator[float] = iter(())
        while True:
            try:
                with self._reaching():
                    async with self.http.sse(RESEARCH, max_event_size=MAX_EVENT_BYTES, **request) as events:
                        await self._require(events.response, "text/event-stream")
                        async for event in events:
                            # Without the question, no later request can start a second run.
                            request, pauses = {"headers": {"Last-Event-ID": event.id}}, iter(RESUME_PAUSES)
                            yield event
                            if event.event in LAST_EVENTS:
                                return
                raise Unreachable("The connection ended before the answer came. Try again.")
            except Unreachable:
                if (pause := next(pauses, None)) is None:
                    raise
            await asyncio.sleep(pause)

    async def stop(self, run: str) -> None:
        """End a run that nobody waits for, so that it spends no more. Failing that, it has a time limit."""
        with anyio.move_on_after(STOP_SECONDS, shield=True), suppress(httpx2.RequestError):
            await self.http.post(f"research/{run}/stop")

    async def threads(self, words: str, page: int) -> dict[str, Any]:
        with self._reaching():
            return await self._json("GET", "research", params={"q": words, "page": page})

    async def export(self, run: str) -> str:
        with self._reaching():
            response = await self.http.get(f"research/{run_id(run)}/export?thread=true", headers=AS_JSON)
            await self._require(response, "text/markdown")
        return response.text

    async def share(self, run: str) -> str:
        with self._reaching():
            return str((await self._json("POST", f"research/{run_id(run)}/share"))["url"])

    async def change(self, run: str, action: str, **fields: str) -> None:
        with self._reaching():
            response = await self.http.post(f"research/{run_id(run)}/{action}", data=fields, headers=AS_JSON)
            if not (response.status_code == 303 and "X-Request-Id" in response.headers):  # a proxy's is not
                await self._require(response, "application/json")

    def page_of(self, run: str) -> str:
        return f"{str(self._shown).rstrip('/')}/research/{run}"

    async def _json(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        response = await self.http.request(method, path, headers=AS_JSON, **options)
        await self._require(response, "application/json")
        return msgspec.json.decode(response.content, type=dict[str, Any])

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except msgspec.DecodeError:
            raise InstanceError(f"{self._shown} does not answer as 4got does. {WHERE}") from None
        except httpx2.SSEError as error:
            raise InstanceError(f"{self._shown} sent a stream that cannot be read: {error}") from None
        except httpx2.RequestError as error:
            reason = "no answer in time" if isinstance(error, httpx2.TimeoutException) else str(error)
            raise Unreachable(
                f"Cannot reach 4got at {self._shown} ({reason.rstrip('.') or 'the connection broke'}). "
                "Start it with `4got serve`, or give its address with --url or FOURGOT_URL."
            ) from None

    async def _require(self, response: httpx2.Response, content_type: str) -> None:
        status = response.status_code
        if status == 200 and response.headers.get("Content-Type", "").startswith(content_type):
            return
        if response.has_redirect_location:  # following it would take the token along
            raise InstanceError(f"{self._shown} redirects to {response.headers['Location']}")
        reason = f"{self._shown} does not answer as 4got does (HTTP {status}). {WHERE}"
        if status >= 500:
            reason = f"{self._shown} answered HTTP {status}. Try again, or tell its operator."
        with suppress(ValueError, LookupError, TypeError):
            given = str(msgspec.json.decode(await response.aread())["error"])
            reason = reason if given == NO_SUCH_PAGE else given
        if status == 401:
            reason += " Give a token with --token or FOURGOT_TOKEN."
        raise (Unreachable if status >= 500 else InstanceError)(reason)


def run_id(given: str) -> str:
    """From an id, or from the address of a run's page."""
    if found := re.search(r"(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])", given.lower()):
        return found[0]
    raise InstanceError("That is not the id of a run. `4got threads list` shows yours.")


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise InstanceError(f"Cannot read {path}: {error.strerror}.") from None


def _checked(text: str) -> str:
    if not text.strip():
        raise InstanceError("There is nothing to look for. Give a few words.")
    if len(text) > MAX_QUERY_LENGTH:
        raise InstanceError(f"That is over the limit of {MAX_QUERY_LENGTH} characters. Shorten it.")
    return text.encode(errors="replace").decode()
