"""The one cache of all workers: what engines and oracles were told, within one budget of bytes.

An entry that is still being fetched holds its fetcher's inbox, so that identical searches share a request.
Each step is one script, because round trips to Redis are much of what a search costs. The scripts run even
when Redis is out of memory: the cache then has no room, and all else that they write is tiny.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Literal, NamedTuple

from msgspec import Struct

from fourgot import keys
from fourgot.bus import Bus, BusError, reaching_redis
from fourgot.bus.wire import decode, encode
from fourgot.config.search import SearchSettings
from fourgot.messages.notices import Notice, notice
from fourgot.messages.search import EngineOutcome, Result

DAY_SECONDS = 24 * 3600
HISTORY_LENGTH = 100
MEMORY_SHARE = 0.75  # the cache shrinks once Redis uses this much of its `maxmemory`
TRIM_SECONDS = 1
INBOX = keys.inbox("")
BUDGET_KEYS = [keys.CACHE_INDEX, keys.CACHE_SIZE]

# KEYS: each question's entry and its two suspensions. One whose fetcher was killed is taken over at once.
LOOK_UP = f"""#!lua flags=allow-oom
local values, found = redis.call('MGET', unpack(KEYS)), {{}}
local function look_up(key, value, suspension)
    if value and value:sub(1, {len(INBOX)}) ~= '{INBOX}' then return {{'cached', value}} end
    if suspension then return {{'suspended', suspension}} end
    if value and redis.call('PUBSUB', 'NUMSUB', value)[2] > 0 then return {{'in flight', ''}} end
    redis.call('SET', key, ARGV[1], 'PX', ARGV[2])
    return {{'ours', ''}}
end
for at = 1, #KEYS, 3 do
    found[#found + 1] = look_up(KEYS[at], values[at], values[at + 1] or values[at + 2])
end
return found
"""

# `index` lists the entries as "bytes:key" by their time of expiry, and `size` is the sum of their bytes.
BUDGET = f"""#!lua flags=allow-oom
local index, size = KEYS[1], KEYS[2]
local now, seconds, room = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local added = 0
local function keep(key, value)
    local bytes = #value + 3 * #key  -- with an allowance for its key and its place in the index
    if seconds == 0 or bytes > room then return false end
    redis.call('SET', key, value, 'EX', seconds)
    added = added + bytes * redis.call('ZADD', index, now + seconds, bytes .. ':' .. key)
    return true
end
local function evict()
    local total = redis.call('INCRBY', size, added)
    while true do
        local oldest, expiry = unpack(redis.call('ZRANGE', index, 0, 0, 'WITHSCORES'))
        if not oldest then return redis.call('DEL', size) end
        if total <= room and tonumber(expiry) > now then break end
        local bytes, key = oldest:match('(%d+):(.*)')
        if tonumber(expiry) > now then redis.call('DEL', key) end
        redis.call('ZREM', index, oldest)
        total = redis.call('DECRBY', size, bytes)
    end
    redis.call('EXPIRE', index, seconds + {DAY_SECONDS})
    redis.call('EXPIRE', size, seconds + {DAY_SECONDS})
end
"""
PUT = BUDGET + "if keep(KEYS[3], ARGV[4]) then evict() end"
SHARE = f"""{BUDGET}
local cleared = {{}}
for at = 3, #KEYS, 3 do
    local key, history, strikes = unpack(KEYS, at, at + 2)
    local value, event, succeeded = ARGV[at + 1], ARGV[at + 2], ARGV[at + 3] == '1'
    redis.call('PUBLISH', key, value)
    if succeeded then cleared[#cleared + 1] = strikes end
    if not (succeeded and keep(key, value)) then cleared[#cleared + 1] = key end
    if event ~= '' then
        redis.call('LPUSH', history, event)
        redis.call('LTRIM', history, 0, {HISTORY_LENGTH - 1})
        redis.call('EXPIRE', history, {DAY_SECONDS})
    end
end
redis.call('DEL', unpack(cleared))
evict()
"""
TRIM = f"""{BUDGET}
local used, most = redis.call('INFO', 'memory'):match('used_memory:(%d+).*\\nmaxmemory:(%d+)')
local spare = math.floor({MEMORY_SHARE} * most - used)
if most ~= '0' then room = math.min(room, math.max(0, (redis.call('GET', size) or 0) + spare)) end
evict()
return room
"""


class EngineResults(Struct, array_like=True):
    """What came of asking one engine."""

    outcome: EngineOutcome
    detail: Notice | None = None
    results: list[Result] = []
    corrections: list[str] = []
    related: list[str] = []


class HistoryEvent(Struct, array_like=True):
    outcome: EngineOutcome
    detail: Notice | None
    seconds: float
    at: float = 0  # Unix time


class LookUp(NamedTuple):
    """`ours` obliges the caller to `share` the entry."""

    state: Literal["cached", "suspended", "in flight", "ours"]
    found: EngineResults | None = None


class CacheWrite(NamedTuple):
    key: str
    engine: str
    found: EngineResults
    seconds: float | None  # that the engine took, if it was asked


def paused(suspension: bytes) -> Notice:
    return notice("is-paused", reason=decode(suspension, Notice))


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


class Cache:
    def __init__(self, bus: Bus, settings: Callable[[], SearchSettings]) -> None:
        self._bus = bus
        self._settings = settings
        self._room = settings().cache_megabytes * 1024**2  # bytes; `trim` keeps it current

    async def look_up(self, entries: Sequence[tuple[str, str, str]], claim_seconds: float) -> list[LookUp]:
        """Each of `entries` is a key, and the keys of the two suspensions that would stop its fetch."""
        if not entries:
            return []
        names = [name for entry in entries for name in entry]
        inbox = keys.inbox(self._bus.instance)
        replies = await self._bus.script(LOOK_UP, names, inbox, int(1000 * claim_seconds))
        return [_look_up(state, value) for state, value in replies]

    async def share(self, writes: Sequence[CacheWrite]) -> None:
        """Share what each engine said, keep it if it is good, and add the request to the engine's history."""
        names: list[str] = []
        arguments: list[bytes | int] = []
        for key, engine, found, seconds in writes:
            names += [key, keys.history(engine), keys.strikes(engine)]
            event = b""
            if seconds is not None:
                event = encode(HistoryEvent(found.outcome, found.detail, seconds, time.time()))
            arguments += [encode(found), event, int(found.outcome in ("ok", "empty", "unrelated"))]
        await self._write(SHARE, names, arguments)

    @asynccontextmanager
    async def watch(self, key: str) -> AsyncIterator[asyncio.Queue[EngineResults]]:
        """What any worker shares for the entry from now on."""
        shared: asyncio.Queue[EngineResults] = asyncio.Queue()
        async with self._bus.channels.listen(
            key, lambda message: shared.put_nowait(decode(message, EngineResults))
        ):
            yield shared

    async def results(self, names: Sequence[str]) -> list[list[Result]]:
        """The results that are cached under each of `names`, if any."""
        with reaching_redis():
            values = await self._bus.redis.mget(names)
        return [
            decode(value, EngineResults).results if value and not value.startswith(INBOX.encode()) else []
            for value in values
        ]

    async def get(self, key: str) -> bytes | None:
        with reaching_redis():
            value: bytes | None = await self._bus.redis.get(key)
        return value

    async def put(self, key: str, value: bytes, seconds: int | None = None) -> None:
        await self._write(PUT, [key], [value], seconds)

    async def trim(self) -> None:
        """Drop what has expired, and shrink if Redis is short of memory."""
        budget = self._settings().cache_megabytes * 1024**2
        self._room = await self._bus.script(TRIM, BUDGET_KEYS, time.time(), 0, budget)

    async def keep_trimming(self) -> None:
        while True:
            with suppress(BusError):
                await self.trim()
            await asyncio.sleep(TRIM_SECONDS)

    async def _write(
        self, script: str, names: list[str], arguments: list[bytes | int], seconds: int | None = None
    ) -> None:
        seconds = self._settings().cache_seconds if seconds is None else seconds
        with suppress(BusError):  # what was fetched is good without the cache
            await self._bus.script(script, BUDGET_KEYS + names, time.time(), seconds, self._room, *arguments)


def _look_up(state: bytes, value: bytes) -> LookUp:
    match state:
        case b"cached":
            return LookUp("cached", decode(value, EngineResults))
        case b"suspended":
            return LookUp("suspended", EngineResults("suspended", paused(value)))
        case b"in flight":
            return LookUp("in flight")
    return LookUp("ours")
