"""Handing a search to a worker."""

import time
from contextlib import AbstractAsyncContextManager

from aiohttp import web
from msgspec.structs import replace
from prometheus_client import Histogram

from fourgot.messages.search import LIBRARY, SEARCH, SearchRequest, SearchUpdate
from fourgot_gateway.context import GATEWAY, SNAPSHOT
from fourgot_gateway.library import search as library
from fourgot_gateway.limits import allowance
from fourgot_gateway.search.engines import KNOWN_ENGINES

QUEUE_SECONDS = 1

FIRST_RESULTS = Histogram(
    "fourgot_first_results_seconds",
    "From the start of a search to its first results",
    ["delivery"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5),
)


def search_allowance(request: web.Request) -> AbstractAsyncContextManager[None]:
    allowed = request[SNAPSHOT].config.server.searches_per_minute
    return allowance(request, "searches", allowed=allowed, per_seconds=60)


def longest_seconds(request: web.Request, search: SearchRequest) -> float:
    """How long a search may take: its slowest engine, with a hook before and after."""
    config, engines = request[SNAPSHOT].config, request.app[KNOWN_ENGINES].by_tier[search.tier]
    slowest = max([config.search.timeout_seconds, *(info.timeout for info in engines.chosen(search))])
    return QUEUE_SECONDS + slowest + 2 * config.plugins.wait_seconds


def is_only_library(search: SearchRequest) -> bool:
    return search.categories == (LIBRARY,) and not search.engines


async def whole_search(request: web.Request, search: SearchRequest) -> SearchUpdate:
    """All of a search at once. Call it within `search_allowance`."""
    if LIBRARY not in search.categories:
        return await _from_engines(request, search)
    own = await library.as_update(request, search)
    if is_only_library(search):
        return own
    update = await _from_engines(request, search)
    return replace(update, hits=own.hits + update.hits, reports=own.reports + update.reports)


async def _from_engines(request: web.Request, search: SearchRequest) -> SearchUpdate:
    started = time.perf_counter()
    update = await request.app[GATEWAY].bus.call(SEARCH, search, timeout=longest_seconds(request, search))
    if update.hits:
        FIRST_RESULTS.labels("json").observe(time.perf_counter() - started)
    return update
