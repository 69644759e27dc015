"""A research run's events: published live, and kept for a while for clients that missed some.

A run is live while it holds a lease. The gateway takes it, the agent renews it, and the last event
gives it up. A lease that lapses means that the agent is gone.
"""

from msgspec import json, msgpack

from fourgot import keys
from fourgot.bus import Bus, reaching_redis
from fourgot.messages.answers import Answer
from fourgot.messages.notices import Notice
from fourgot.messages.research import LAST_EVENTS, Event, EventName, ResearchRequest

LEASE_SECONDS = 6
RENEW_SECONDS = 2
KEEP_SECONDS = 15 * 60
ASSURED_RUNS = 4  # past these, a client may hold only as many runs as it leaves free
# Past either cap only the answer and the last event are taken, so the log never has a gap.
MAX_EVENTS = 10_000
MAX_BYTES = 1024 * 1024

decode_event = msgpack.Decoder(Event).decode

NOW = "local now = tonumber(redis.call('TIME')[1])"

START = f"""{NOW}
local live, state, held = KEYS[1], KEYS[2], KEYS[3]
redis.call('ZREMRANGEBYSCORE', live, '-inf', '(' .. now)
local free = ARGV[3] - redis.call('ZCARD', live)
local holds = redis.call('ZINTERSTORE', held, 2, held, live)
if free <= 0 or (holds >= {ASSURED_RUNS} and holds >= free) then return 0 end
redis.call('ZADD', live, now + {LEASE_SECONDS}, ARGV[1])
redis.call('ZADD', held, 0, ARGV[1])
redis.call('HSET', state, 'request', ARGV[2])
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {KEEP_SECONDS}) end
return 1
"""

RESUME = f"""{NOW}
local live, state = KEYS[1], KEYS[2]
if redis.call('HEXISTS', state, 'ended') == 1 then return 0 end
if tonumber(redis.call('ZSCORE', live, ARGV[1]) or 0) >= now then return 0 end
redis.call('ZADD', live, now + {LEASE_SECONDS}, ARGV[1])
redis.call('HSET', state, 'request', ARGV[2])
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {KEEP_SECONDS}) end
return 1
"""

RENEW = f"""{NOW}
if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
redis.call('ZADD', KEYS[1], now + {LEASE_SECONDS}, ARGV[1])
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {KEEP_SECONDS}) end
return 1
"""

LEASE_LEFT = f"""{NOW}
return math.max(0, (redis.call('ZSCORE', KEYS[1], ARGV[1]) or 0) + 1 - now)
"""

APPEND = f"""
local run, channel, name, data, last = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1'
local ended, bytes = unpack(redis.call('HMGET', KEYS[2], 'ended', 'bytes'))
if ended or redis.call('HEXISTS', KEYS[2], 'request') == 0 then return 0 end
local sequence = redis.call('LLEN', KEYS[3]) + 1
local full = sequence > {MAX_EVENTS} or (bytes or 0) + #data > {MAX_BYTES}
if full and not last and name ~= 'answer' then return 0 end
local event = cmsgpack.pack({{sequence, name, data}})
redis.call('RPUSH', KEYS[3], event)
redis.call('HINCRBY', KEYS[2], 'bytes', #data)
if last then
    redis.call('HSET', KEYS[2], 'ended', 1)
    redis.call('ZREM', KEYS[1], run)
end
redis.call('EXPIRE', KEYS[2], {KEEP_SECONDS})
redis.call('EXPIRE', KEYS[3], {KEEP_SECONDS})
redis.call('PUBLISH', channel, event)
return sequence
"""


class RunLog:
    def __init__(self, bus: Bus, run: str) -> None:
        self._bus = bus
        self._run = run
        self._keys = [keys.LIVE_RUNS, keys.run_state(run), keys.run_log(run)]

    async def start(self, request: ResearchRequest, max_live_runs: int, client: str) -> bool:
        """Take the lease. False if too many runs are live, or if `client` has its share of them."""
        names = [keys.LIVE_RUNS, keys.run_state(self._run), f"{keys.LIVE_RUNS}:{client}"]
        arguments = self._run, msgpack.encode(request), max_live_runs
        return bool(await self._bus.script(START, names, *arguments))

    async def resume(self, request: ResearchRequest) -> bool:
        """Take the lease of a run that has lost its agent, even if Redis has forgotten the run since."""
        return bool(await self._bus.script(RESUME, self._keys, self._run, msgpack.encode(request)))

    async def ask_to_stop(self) -> None:
        """The agent hears it now, or finds it with `stopping` when it takes the run up."""
        state = keys.run_state(self._run)
        with reaching_redis():
            pipeline = self._bus.redis.pipeline().hset(state, "stopping", 1).expire(state, KEEP_SECONDS)
            await pipeline.publish(keys.STOP_RUN, self._run).execute()

    async def stopping(self) -> bool:
        with reaching_redis():
            return bool(await self._bus.redis.hexists(keys.run_state(self._run), "stopping"))

    async def request(self) -> ResearchRequest | None:
        """None for a run that is unknown or has expired."""
        with reaching_redis():
            found = await self._bus.redis.hget(keys.run_state(self._run), "request")
        return msgpack.decode(found, type=ResearchRequest) if found else None

    async def renew(self) -> bool:
        """False if the run has ended, or Redis has forgotten it."""
        return bool(await self._bus.script(RENEW, self._keys, self._run))

    async def is_live(self) -> bool:
        return await self.lease_left() > 0

    async def lease_left(self) -> int:
        """Seconds until the lease lapses unless it is renewed. 0 for a run that is not live."""
        return int(await self._bus.script(LEASE_LEFT, self._keys, self._run))

    async def append(self, name: EventName, data: str) -> bool:
        """Number, keep and publish an event. False once the run has ended: it ends exactly once."""
        channel, text = keys.run_events(self._run), data.encode(errors="replace")
        last = int(name in LAST_EVENTS)
        return bool(await self._bus.script(APPEND, self._keys, self._run, channel, name, text, last))

    async def fail(self, why: Notice) -> bool:
        return await self.append("error", json.encode(why).decode())

    async def ending(self) -> Answer | Notice | None:
        """The answer, or why there is none. None if the log does not have the run's end."""
        with reaching_redis():
            last = await self._bus.redis.lindex(keys.run_log(self._run), -1)
        event = decode_event(last) if last else None
        if event is None or event.name not in LAST_EVENTS:
            return None
        if event.name == "done":
            return json.decode(event.data, type=Answer)
        return json.decode(event.data, type=Notice)

    async def read(self, after: int = 0, limit: int | None = None) -> list[Event]:
        last = -1 if limit is None else after + limit - 1
        with reaching_redis():
            events = await self._bus.redis.lrange(keys.run_log(self._run), after, last)
        return [decode_event(event) for event in events]

    async def forget(self) -> None:
        with reaching_redis():
            await self._bus.redis.pipeline().zrem(keys.LIVE_RUNS, self._run).delete(*self._keys[1:]).execute()
