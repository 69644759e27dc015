"""What workers share about each question to an engine: its answer, or who is fetching it.

Each step is one script, because round trips to Redis are much of what a search costs.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Literal, NamedTuple

from msgspec import Struct

from fourgot import keys
from fourgot.bus import Bus
from fourgot.bus.wire import decode, encode
from fourgot.config.search import SearchSettings
from fourgot.messages.search import Outcome, Result
from fourgot_search import health

# KEYS: each question's answer, suspension and flight. A flight holds its owner's inbox, so one whose
# owner was killed is taken over at once.
LOOK_UP = """
local function look_up(answer_key, suspension_key, flight_key)
    local answer = redis.call('GET', answer_key)
    if answer then return {'cached', answer} end
    local suspension = redis.call('GET', suspension_key)
    if suspension then return {'suspended', suspension} end
    local owner = redis.call('GET', flight_key)
    if owner and redis.call('PUBSUB', 'NUMSUB', owner)[2] > 0 then return {'in flight', ''} end
    redis.call('SET', flight_key, ARGV[1], 'PX', ARGV[2])
    return {'ours', ''}
end
local found = {}
for at = 1, #KEYS, 3 do found[#found + 1] = look_up(KEYS[at], KEYS[at + 1], KEYS[at + 2]) end
return found
"""

# `cached` lists the engine's entries as "bytes:key", oldest first, and `cached_bytes` is their sum.
SETTLE = f"""
local seconds, room = tonumber(ARGV[1]), tonumber(ARGV[2])
local function settle(answer, event, succeeded, flight, entry, cached, cached_bytes, history, strikes)
    redis.call('DEL', flight)
    redis.call('PUBLISH', flight, answer)
    if event ~= '' then
        redis.call('LPUSH', history, event)
        redis.call('LTRIM', history, 0, {health.HISTORY_LENGTH - 1})
        redis.call('EXPIRE', history, {health.MEMORY_SECONDS})
    end
    if succeeded == '0' then return end
    redis.call('DEL', strikes)

    local size = #answer + 3 * #entry  -- with an allowance for its key and its place in the list
    if seconds == 0 or size > room then return end
    local total = redis.call('INCRBY', cached_bytes, size)
    while true do
        local oldest_size, oldest = string.match(redis.call('LINDEX', cached, 0) or '', '(%d+):(.*)')
        if not oldest or (total <= room and redis.call('EXISTS', oldest) == 1) then break end
        redis.call('DEL', oldest)
        redis.call('LPOP', cached)
        total = redis.call('DECRBY', cached_bytes, oldest_size)
    end
    redis.call('SET', entry, answer, 'EX', seconds)
    redis.call('RPUSH', cached, size .. ':' .. entry)
    redis.call('EXPIRE', cached, seconds)
    redis.call('EXPIRE', cached_bytes, seconds)
end
for n = 1, #KEYS / 6 do
    settle(ARGV[3 * n], ARGV[3 * n + 1], ARGV[3 * n + 2], unpack(KEYS, 6 * n - 5, 6 * n))
end
"""
STATE_PARTS = ("cached", "cached-bytes", "history", "strikes")


class Answer(Struct, array_like=True):
    outcome: Outcome
    detail: str = ""
    results: list[Result] = []


class Key(NamedTuple):
    engine: str
    digest: str


class Found(NamedTuple):
    """`ours` obliges the caller to `settle` the question."""

    state: Literal["cached", "suspended", "in flight", "ours"]
    answer: Answer | None


class Settlement(NamedTuple):
    key: Key
    answer: Answer
    seconds: float | None  # that the engine took, if it was asked


class Cache:
    def __init__(self, bus: Bus, settings: SearchSettings, engines: int) -> None:
        self._bus = bus
        self._seconds = settings.cache_seconds
        self._bytes_each = settings.cache_megabytes * 1024**2 // max(1, engines)
        self._flight_ms = int(2000 * settings.timeout_seconds)  # to wait for a turn, and then for the engine

    async def look_up(self, questions: Sequence[Key]) -> list[Found]:
        names = [
            name
            for key in questions
            for name in (
                keys.engine_answer(*key),
                keys.engine_state(key.engine, "suspended"),
                keys.engine_flight(*key),
            )
        ]
        replies = await self._bus.script(LOOK_UP, names, keys.inbox(self._bus.instance), self._flight_ms)
        return [_found(state, value) for state, value in replies]

    async def settle(self, settlements: Sequence[Settlement]) -> None:
        """Share each answer, keep it if it is good and, if the engine was asked, add it to its history."""
        names: list[str] = []
        arguments: list[bytes | int] = [self._seconds, self._bytes_each]
        for key, answer, seconds in settlements:
            names += [keys.engine_flight(*key), keys.engine_answer(*key)]
            names += [keys.engine_state(key.engine, part) for part in STATE_PARTS]
            event = b"" if seconds is None else encode(health.Event(answer.outcome, answer.detail, seconds))
            arguments += [encode(answer), event, int(answer.outcome in ("ok", "empty", "unrelated"))]
        await self._bus.script(SETTLE, names, *arguments)

    @asynccontextmanager
    async def watch(self, key: Key) -> AsyncIterator[asyncio.Queue[Answer]]:
        """The answers that any worker settles the question with from now on."""
        answers: asyncio.Queue[Answer] = asyncio.Queue()
        async with self._bus.channels.listen(
            keys.engine_flight(*key), lambda message: answers.put_nowait(decode(message, Answer))
        ):
            yield answers


def _found(state: bytes, value: bytes) -> Found:
    match state:
        case b"cached":
            return Found("cached", decode(value, Answer))
        case b"suspended":
            return Found("suspended", Answer("suspended", f"is paused because it {value.decode()}"))
        case b"in flight":
            return Found("in flight", None)
    return Found("ours", None)
