"""Rate limits that all processes share: for visitors, upstreams and plugins alike."""

from typing import NamedTuple

from fourgot.bus import Bus

GRACE_REQUESTS = 3  # how far beyond the burst a client may get ahead of the pace before it must leave room

# The generic cell rate algorithm, on Redis's clock: `pace` holds when the next slot falls due, and `demand`
# the same for all that one client has asked for. What it writes is tiny, so it runs on a full Redis too.
RESERVE = f"""#!lua flags=allow-oom
local pace, demand = KEYS[1], KEYS[2]
local interval, burst, max_wait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local spare_only = ARGV[4] == '1'
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if demand and not spare_only then
    local ahead = math.max(0, tonumber(redis.call('GET', demand) or 0) - now)
    local allowed = (burst + {GRACE_REQUESTS} - 1) * interval
    spare_only = ahead > allowed
    ahead = math.min(ahead + interval, allowed + 2 * interval)
    redis.call('SET', demand, now + ahead, 'PX', ahead)
end
if spare_only then burst, max_wait = math.floor(burst / 2), 0 end
local due = tonumber(redis.call('GET', pace) or 0)
local wait = math.max(0, due - (burst - 1) * interval - now)
if wait > max_wait then return {{0, wait}} end
due = math.max(due, now) + interval
redis.call('SET', pace, due, 'PX', due + interval - now)
return {{1, wait}}
"""
REFUND = "if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('DECRBY', KEYS[1], ARGV[1]) end"


class Slot(NamedTuple):
    granted: bool
    wait: float  # seconds until the slot, or until one would be free


async def reserve(
    bus: Bus,
    key: str,
    *,
    interval: float,
    burst: int,
    max_wait: float = 0,
    spare_only: bool = False,
    demand: str | None = None,
) -> Slot:
    """Book a slot if one is free within `max_wait` seconds. Slots come `interval` apart, `burst` at once.

    A spare slot is one that leaves half of the burst for others. Where clients share `key`, `demand` is
    this client's own key: one that keeps asking faster than the pace gets only spare slots.
    """
    arguments = _milliseconds(interval), burst, int(max_wait * 1000), int(spare_only)
    granted, wait = await bus.script(RESERVE, [key, demand] if demand else [key], *arguments)
    return Slot(bool(granted), wait / 1000)


async def refund(bus: Bus, key: str, *, interval: float) -> None:
    """Give back a slot that was booked and not used."""
    await bus.script(REFUND, [key], _milliseconds(interval))


def _milliseconds(interval: float) -> int:
    return max(1, round(interval * 1000))
