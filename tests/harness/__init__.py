"""Real processes for the tests to talk to, and stand-ins for the outside web."""

from tests.harness.processes import Cluster, Instance, RedisServer, fourgot
from tests.harness.support import eventually, eventually_async, free_port, program, reference
from tests.harness.web import Web

__all__ = [
    "Cluster",
    "Instance",
    "RedisServer",
    "Web",
    "eventually",
    "eventually_async",
    "fourgot",
    "free_port",
    "program",
    "reference",
]
