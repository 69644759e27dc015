"""All plugins in their order, and how each hook passes through them."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self, get_args

from msgspec import Meta, json

from fourgot.config.load import Config
from fourgot.config.plugins import PluginSettings
from fourgot.guarded import GuardedClient
from fourgot.messages.plugins import Batch, Hook, OnRender, OnSearch, PluginInfo
from fourgot.messages.search import MAX_QUERY_LENGTH, Result
from fourgot.results import tidy
from fourgot_plugins.fetching import PluginFetcher, RateLimit
from fourgot_plugins.plugin import Plugin

# What each hook may return.
QUERIES = json.Decoder(list[Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] | None])
VERDICTS = json.Decoder(list[bool | Result])
PAGES = json.Decoder(list[str | None])


async def _unlimited(*_: object) -> bool:
    return True


class Chain:
    """Each hook takes the time by which it must end, and raises TimeoutError past it."""

    def __init__(
        self,
        client: GuardedClient,
        rate: RateLimit = _unlimited,
        on_failure: Callable[[Plugin, str], None] = lambda *_: None,
    ) -> None:
        self._client = client
        self._rate = rate
        self._on_failure = on_failure
        self.plugins: dict[str, Plugin] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(plugin.remove() for plugin in self.plugins.values()))

    async def load(self, files: Mapping[str, Path], config: Config) -> None:
        """Load `files` in place of what is loaded. Hooks go on running meanwhile."""
        plugins = {id: self.plugins.get(id) or Plugin(id, self._on_failure) for id in files}

        async def load_one(id: str) -> None:
            settings = config.plugin.get(id, PluginSettings())
            fetcher = PluginFetcher(
                self._client, id, settings, config.plugins.http_timeout_seconds, self._rate
            )
            await plugins[id].load(files[id], config.plugins, settings, fetcher)

        await asyncio.gather(*map(load_one, plugins))
        gone = [plugin for id, plugin in self.plugins.items() if id not in plugins]
        self.plugins = plugins  # a new dictionary: hooks that are under way keep the old one
        await asyncio.gather(*(plugin.remove() for plugin in gone))

    def describe(self) -> list[PluginInfo]:
        return [plugin.info for plugin in self.plugins.values()]

    def hooks(self) -> frozenset[Hook]:
        return frozenset(
            hook for hook in get_args(Hook) if any(p.defines(hook) for p in self.plugins.values())
        )

    async def on_search(self, request: OnSearch, until: float) -> str:
        columns = [request.query], [request.category], [request.params]
        for plugin in self.plugins.values():
            match await plugin.call("on_search", columns, QUERIES, until):
                case [str(query)]:
                    return " ".join(query.split()) or request.query
        return request.query

    async def on_result(self, batch: Batch, until: float) -> Batch:
        """The results of those engines for which a plugin changed or dropped any."""
        changed: Batch = {}
        for plugin in self.plugins.values():
            before = batch | changed
            found = [(result, engine) for engine, results in before.items() for result in results]
            if not found:
                break
            verdicts = await plugin.call("on_result", list(zip(*found, strict=True)), VERDICTS, until)
            if verdicts and verdicts.count(True) < len(found):
                kept = _apply(verdicts, found)
                plugin.count_drops(len(found) - sum(map(len, kept.values())))
                changed |= {engine: results for engine, results in kept.items() if results != before[engine]}
        return changed

    async def on_render(self, request: OnRender, until: float) -> str:
        html = request.html
        for plugin in self.plugins.values():
            columns = [html], [request.query], [request.category]
            match await plugin.call("on_render", columns, PAGES, until):
                case [str(changed)]:
                    html = changed
        return html


def _apply(verdicts: list[bool | Result], found: list[tuple[Result, str]]) -> Batch:
    """A verdict keeps, drops or replaces its result. A replacement must pass the check that engines do."""
    kept: Batch = {engine: [] for _, engine in found}
    for verdict, (result, engine) in zip(verdicts, found, strict=True):
        if verdict is True:
            kept[engine].append(result)
        elif verdict:
            with suppress(ValueError):
                kept[engine].append(tidy(verdict))
    return kept
