"""Talking to search workers as the gateway does, and upstreams for them to ask."""

import asyncio
from dataclasses import dataclass

from aiohttp.web import json_response

from fourgot.messages.search import ENGINE_HEALTH, SEARCH, SearchRequest, SearchUpdate
from fourgot_search.catalogue.entries import build_catalogue, http_engines
from fourgot_search.oracles import Oracles, built_in_oracles
from fourgot_search.upstreams.cache import Cache
from fourgot_search.upstreams.pacing import Network, Upstreams


def network_of(config, bus=None, client=None):
    return Network(bus, Cache(bus, lambda: config.search), client)


def catalogue_of(config, bus=None, client=None):
    return build_catalogue(http_engines(config), config, Upstreams(network_of(config, bus, client), config))


def oracles_of(config, bus=None, client=None):
    return Oracles(built_in_oracles(config), config, Upstreams(network_of(config, bus, client), config))


@dataclass
class Page:
    updates: list[SearchUpdate]

    def _all(self, part):
        return [item for update in self.updates for item in getattr(update, part)]

    @property
    def hits(self):
        return self._all("hits")

    @property
    def urls(self):
        return [hit.result.url for hit in self.hits]

    @property
    def notices(self):
        return self._all("notices")

    @property
    def reports(self):
        return {report.engine: report for report in self._all("reports")}

    @property
    def outcomes(self):
        return {engine: report.outcome for engine, report in self.reports.items()}


async def search(bus, query, *engines, **options):
    """A search of just these engines, read to its end."""
    request = SearchRequest(query, **{"categories": (), "engines": engines, **options})
    async with bus.stream(SEARCH, request, timeout=60) as next_update:
        return await rest(next_update)


async def rest(next_update):
    updates = [await next_update()]
    while not updates[-1].last:
        updates.append(await next_update())
    return Page(updates)


async def health(bus, engine):
    return next(one for one in await bus.call(ENGINE_HEALTH, None, timeout=30) if one.engine == engine)


def found(*sites, content=""):
    return {"results": [{"url": f"https://{site}/", "title": site, "content": content} for site in sites]}


class Gate:
    """An upstream that answers only once the test lets it."""

    def __init__(self, web, path, body):
        self.is_open = False
        self._body = body
        web.handle(path, self._answer)

    async def _answer(self, _):
        while not self.is_open:
            await asyncio.sleep(0.01)
        return json_response(self._body)
