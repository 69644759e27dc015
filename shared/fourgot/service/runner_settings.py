"""Settings for a plugin runner that may not see the settings files, because they can hold keys.

A search worker reads the files and passes on only the blocks that a runner needs.
"""

from pathlib import Path
from types import NoneType

from msgspec import Struct

from fourgot.bus import Bus, BusError
from fourgot.config import Config
from fourgot.config.decode import Entry, decode_section
from fourgot.config.syntax import parse_nodes, read_nodes
from fourgot.errors import OperatorError
from fourgot.messages import Endpoint

BLOCKS = ("fetch", "plugins", "plugin")
ASK_SECONDS = 5


class Excerpt(Struct):
    kdl: str = ""
    error: str = ""


RUNNER_SETTINGS = Endpoint("search-worker", "runner_settings", NoneType, Excerpt)


def excerpt(data: Path) -> Excerpt:
    try:
        nodes = read_nodes(data / "4got.kdl")
    except OperatorError as error:
        return Excerpt(error=str(error))
    return Excerpt("\n".join(str(node) for node in nodes if node.name.lower() in BLOCKS))


async def settings_from_worker(data: Path, bus: Bus) -> Config:
    try:
        reply = await bus.call(RUNNER_SETTINGS, None, timeout=ASK_SECONDS)
    except BusError as error:
        raise OperatorError(f"the plugin runner cannot get its settings: {error}") from None
    if reply.error:
        raise OperatorError(reply.error)
    file = data / "4got.kdl"
    return decode_section(Config, [Entry(node, file, node.name) for node in parse_nodes(reply.kdl, file)])
