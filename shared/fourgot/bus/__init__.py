"""How services reach each other: queues, replies, channels and heartbeats on Redis."""

from fourgot.bus.client import Bus, BusError, Failed, NoReply, Overloaded, Unavailable, reaching_redis

__all__ = ["Bus", "BusError", "Failed", "NoReply", "Overloaded", "Unavailable", "reaching_redis"]
