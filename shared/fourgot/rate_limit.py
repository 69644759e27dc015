"""Rate limits that all processes share: for visitors, upstreams and plugins alike."""

from typing import NamedTuple

from fourgot.bus import Bus

# The generic cell rate algorithm, on Redis's clock. The key holds when the next slot falls due.
RESERVE = """
local interval, burst, max_wait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local due = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now)
local wait = math.max(0, due - (burst - 1) * interval - now)
if wait > max_wait then return {0, wait} end
redis.call('SET', KEYS[1], due + interval, 'PX', due + interval - now)
return {1, wait}
"""
REFUND = "if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('DECRBY', KEYS[1], ARGV[1]) end"


class Slot(NamedTuple):
    granted: bool
    wait: float  # seconds until the slot, or until one would be free


async def reserve(bus: Bus, key: str, *, interval: float, burst: int, max_wait: float = 0) -> Slot:
    """Book a slot if one is free within `max_wait` seconds. Slots come `interval` apart, `burst` at once."""
    granted, wait = await bus.script(RESERVE, [key], _milliseconds(interval), burst, int(max_wait * 1000))
    return Slot(bool(granted), wait / 1000)


async def refund(bus: Bus, key: str, *, interval: float) -> None:
    """Give back a slot that was booked and not used."""
    await bus.script(REFUND, [key], _milliseconds(interval))


def _milliseconds(interval: float) -> int:
    return max(1, round(interval * 1000))
