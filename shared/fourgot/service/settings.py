"""Where a service gets its settings, and the last ones that worked, for when it has to start again."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from kdl.types import Node
from msgspec import DecodeError, Struct, json

from fourgot.bus import Bus, BusError
from fourgot.config.edit import quoted
from fourgot.config.load import (
    MAIN_FILE,
    Config,
    Texts,
    decode_config,
    decode_despite_lost_secrets,
    read_texts,
)
from fourgot.config.syntax import NumberedNode, parse_nodes
from fourgot.errors import OperatorError
from fourgot.files import write_at_once
from fourgot.messages import Endpoint, ServiceName

log = logging.getLogger(__name__)

KEPT = "state/last-settings"
RUNNER_BLOCKS = ("fetch", "plugins", "plugin")
ASK_SECONDS = 5


class Settings(NamedTuple):
    config: Config
    texts: Texts


class Source(Protocol):
    """Reading raises OperatorError."""

    @property
    def data(self) -> Path: ...

    async def read(self) -> Settings: ...

    async def last_working(self) -> Settings | None: ...

    def remember(self, settings: Settings | None) -> None: ...


@dataclass(frozen=True)
class Files:
    """The data folder. What worked is kept there, and not in Redis, because it can hold keys."""

    data: Path
    service: ServiceName

    async def read(self) -> Settings:
        return _decoded(self.data, read_texts(self.data))

    async def last_working(self) -> Settings | None:
        with suppress(OSError, DecodeError, OperatorError):
            return _decoded_again(self.data, json.decode(self._copy.read_bytes(), type=Texts))
        return None

    def remember(self, settings: Settings | None) -> None:
        try:
            if not settings:
                return self._copy.unlink(missing_ok=True)
            for folder in (self._copy.parent.parent, self._copy.parent):
                folder.mkdir(mode=0o700, exist_ok=True)
            # A process that waited for the disk here would miss its heartbeats, and be taken for dead.
            write_at_once(self._copy, json.encode(settings.texts), 0o600, durable=False)
        except OSError as error:
            with suppress(OSError):
                self._copy.unlink()  # older settings may allow what these forbid
            if settings:
                log.warning("cannot keep a copy of the settings in %s: %s", self.data / KEPT, error.strerror)

    @property
    def _copy(self) -> Path:
        return self.data / KEPT / f"{self.service}.json"


class Excerpt(Struct):
    kdl: str = ""
    error: str = ""


# True: the settings that the worker runs on. False: those in its files.
RUNNER_SETTINGS = Endpoint("search-worker", "runner_settings", bool, Excerpt)


@dataclass(frozen=True)
class FromWorker:
    """For a plugin runner that may not see the files, which can hold keys. It is sent only what it needs."""

    data: Path
    bus: Bus

    async def read(self) -> Settings:
        return await self._ask(running=False)

    async def last_working(self) -> Settings:
        return await self._ask(running=True)

    def remember(self, settings: Settings | None) -> None:
        """The worker does."""

    async def _ask(self, running: bool) -> Settings:
        try:
            reply = await self.bus.call(RUNNER_SETTINGS, running, timeout=ASK_SECONDS)
        except BusError as error:
            raise OperatorError(f"the plugin runner cannot get its settings: {error}") from None
        if reply.error:
            raise OperatorError(reply.error)
        return (_decoded_again if running else _decoded)(self.data, {MAIN_FILE: reply.kdl})


def runner_blocks(settings: Settings) -> str:
    nodes = parse_nodes(settings.texts[MAIN_FILE], Path(MAIN_FILE))
    blocks = [
        replace(node, nodes=[child for child in node.nodes if child.name.lower() != "proxy"])
        for node in nodes
        if node.name.lower() in RUNNER_BLOCKS
    ]
    # The proxy may stand in `search`, or in a variable that the runner lacks.
    proxy = settings.config.fetch.proxy
    return _on_their_lines(blocks, "") + (f"\nfetch {{ proxy {quoted(proxy.reveal())}; }}" if proxy else "")


def _on_their_lines(nodes: list[Node], text: str) -> str:
    """Adds the nodes without their comments, yet so that a mistake in one is reported at the right line."""
    for node in nodes:
        assert isinstance(node, NumberedNode)
        text += "\n" * (node.line - 1 - text.count("\n")) + str(replace(node, nodes=[])).strip()
        text = _on_their_lines(node.nodes, text + " { ") + " };" if node.nodes else text + "; "
    return text


def _decoded(data: Path, texts: Texts) -> Settings:
    return Settings(decode_config(data, texts), texts)


def _decoded_again(data: Path, texts: Texts) -> Settings:
    """No copy of a secret's file is kept, so one may have been lost since these worked."""
    return Settings(decode_despite_lost_secrets(data, texts), texts)
