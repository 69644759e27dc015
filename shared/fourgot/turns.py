"""Rate limits that all processes share: for visitors, engines and plugins alike."""

from typing import NamedTuple

from fourgot.bus import Bus

# The generic cell rate algorithm, on Redis's clock. The key holds when the next turn falls due.
TAKE_TURN = """
local interval, burst, max_wait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local due = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now)
local wait = math.max(0, due - (burst - 1) * interval - now)
if wait > max_wait then return {0, wait} end
redis.call('SET', KEYS[1], due + interval, 'PX', due + interval - now)
return {1, wait}
"""


class Turn(NamedTuple):
    granted: bool
    wait: float  # seconds until the turn, or until one would be free


async def take_turn(bus: Bus, key: str, *, interval: float, burst: int, max_wait: float = 0) -> Turn:
    """Book a turn if one is free within `max_wait` seconds. Turns come `interval` apart, `burst` at once."""
    granted, wait = await bus.script(
        TAKE_TURN, [key], max(1, round(interval * 1000)), burst, int(max_wait * 1000)
    )
    return Turn(bool(granted), wait / 1000)
