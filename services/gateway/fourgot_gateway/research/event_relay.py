"""Relaying a run: every event once and in order, whatever pub/sub loses, and always an end."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from msgspec import json
from prometheus_client import Counter, Gauge

from fourgot import keys
from fourgot.bus import BusError
from fourgot.messages.notices import Notice, notice
from fourgot.messages.research import LAST_EVENTS, Event
from fourgot.research.runlog import RunLog, decode_event
from fourgot.store import StoreError
from fourgot.store.credentials import Credential
from fourgot_gateway.context import GATEWAY, VISITOR, Gateway
from fourgot_gateway.research.boxes import load_box
from fourgot_gateway.research.wording import worded_event

BACKLOG = 64  # events held for one client; the replay log has the others
QUIET_SECONDS = 3
RETRY_SECONDS = 2  # after Redis has failed once; a second failure ends the stream
WRITE_SECONDS = 10
CHECK_SECONDS = 0.5
STREAM_HEADERS = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}

UNLOGGED = -1  # the sequence number of an event that the gateway makes, and that is in no log


def _error(why: Notice) -> Event:
    return Event(UNLOGGED, "error", json.encode(why).decode())


UNKNOWN = _error(notice("research-unknown"))
UNREACHABLE = _error(notice("research-lost"))
REVOKED = _error(notice("access-revoked"))

OPEN_STREAMS = Gauge("fourgot_research_open_streams", "Clients that are following a run")
REFILLS = Counter("fourgot_research_replayed_events", "Events that a client got from the replay log")

_followers: set["Follower"] = set()
OPEN_STREAMS.set_function(lambda: len(_followers))


class Follower:
    def __init__(self, gateway: Gateway, run: str, after: int, credential: Credential | None) -> None:
        self.credential = credential
        self.revoked = False
        self._gateway = gateway
        self._run = run
        self._log = RunLog(gateway.bus, run)
        self._sent = after
        self._heard: deque[bytes] = deque(maxlen=BACKLOG)
        self.wake = asyncio.Event()

    def hear(self, message: bytes) -> None:
        self._heard.append(message)
        self.wake.set()

    async def batches(self) -> AsyncIterator[list[Event]]:
        """Events up to the last one, or until the gateway stops. An empty batch says that time has passed."""
        wait, failed = 0, False  # seconds for pub/sub, before the log is asked
        while not self._gateway.stopping.is_set():
            events = await self._live_events(wait)
            if self.revoked:
                events = [REVOKED]
            elif events:
                wait, failed = QUIET_SECONDS, False
            else:
                try:
                    events, wait = await self._logged_events()
                    failed = False
                except BusError:
                    events, wait, failed = [UNREACHABLE] if failed else [], RETRY_SECONDS, True
            self._sent += len(events)
            yield [worded_event(event) for event in events]
            if events and events[-1].name in LAST_EVENTS:
                return

    async def _live_events(self, wait: float) -> list[Event]:
        """What pub/sub brings that continues the stream. Nothing, after a silence or at a gap."""
        events: list[Event] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                await self.wake.wait()
        self.wake.clear()
        while self._heard:
            event = decode_event(self._heard.popleft())
            if event.sequence > self._sent + len(events) + 1:
                return []
            if event.sequence > self._sent:
                events.append(event)
        return events

    async def _logged_events(self) -> tuple[list[Event], int]:
        """What the log has beyond the events sent, and how long to wait before asking it again."""
        # The lease first: a run that ends in between has its last event in the log.
        lease = await self._log.lease_left()
        if events := await self._log.read(self._sent, BACKLOG):
            REFILLS.inc(len(events))
            return events, 0
        if lease:
            return [], lease
        return await self._ending()

    async def _ending(self) -> tuple[list[Event], int]:
        """Of a run that has no lease, and no last event in its log."""
        if (box := await load_box(self._gateway, self._run)) is None:
            return [UNKNOWN], 0
        if box.running:  # a deep report that an agent will take up again
            return [], QUIET_SECONDS
        if box.answer:  # its log has expired
            answer = json.encode(box.answer).decode()
            return [Event(UNLOGGED, "answer", answer), Event(UNLOGGED, "done", answer)], 0
        assert box.failure
        await self._log.fail(box.failure)
        return await self._log.read(self._sent, BACKLOG) or [_error(box.failure)], 0


@asynccontextmanager
async def follow(request: web.Request, run: str, after: int = 0) -> AsyncIterator[AsyncIterator[list[Event]]]:
    """Give a run's events in batches, as `Follower.batches` does, while the caller is signed in."""
    gateway = request.app[GATEWAY]
    follower = Follower(gateway, run, after, request[VISITOR].credential)
    _followers.add(follower)
    try:
        async with gateway.bus.channels.listen(keys.run_events(run), follower.hear):
            yield follower.batches()
    finally:
        _followers.remove(follower)


async def relay(
    request: web.Request,
    response: web.StreamResponse,
    run: str,
    after: int,
    encode: Callable[[list[Event]], str],
) -> None:
    """Write a run's events to a prepared response."""
    async with follow(request, run, after) as batches:
        async for events in batches:
            await write(request, response, encode(events).encode())


async def write(request: web.Request, response: web.StreamResponse, data: bytes) -> None:
    """A client that has stopped reading is dropped."""
    try:
        async with asyncio.timeout(WRITE_SECONDS):
            await response.write(data)
    except TimeoutError:
        if request.transport:
            request.transport.abort()  # closing would wait for the client to read what is buffered
        raise ConnectionAbortedError from None


async def watch_tokens(app: web.Application) -> AsyncIterator[None]:
    """Ends the streams of those who have been signed out or removed."""
    directory = app[GATEWAY].directory

    async def watch() -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            with suppress(StoreError):
                for follower in list(_followers):
                    if (held := follower.credential) and not await directory.find(held.digest, held.kind):
                        follower.revoked = True
                        follower.wake.set()

    task = asyncio.create_task(watch())
    yield
    task.cancel()


async def release_followers(_: web.Application) -> None:
    """On shutdown, so that their clients resume on another gateway."""
    for follower in _followers:
        follower.wake.set()
