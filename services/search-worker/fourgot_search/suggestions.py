"""Completions for the search box, from the upstream that the operator chose."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from msgspec import convert

from fourgot.bus import BusError
from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.search import SuggestRequest
from fourgot.search.text_commands import may_become_command
from fourgot_search.engines import Query, Request, Response, UpstreamError
from fourgot_search.engines._duckduckgo import region
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.upstreams.pacing import Pace, Upstreams

MAX_LENGTH = 200  # of a prefix, and of a suggestion
MAX_SUGGESTIONS = 10
TIMEOUT_SECONDS = 2


def _duckduckgo(query: Query) -> Request:
    params = {"q": query.text, "type": "list", "kl": region(query)}
    return Request("https://duckduckgo.com/ac/", params, browser=True)


def _wikipedia(query: Query) -> Request:
    params = {"action": "opensearch", "search": query.text, "limit": str(MAX_SUGGESTIONS), "namespace": "0"}
    return Request(f"https://{query.language or 'en'}.wikipedia.org/w/api.php", params)


class Provider(NamedTuple):
    request: Callable[[Query], Request]
    upstream: str


PROVIDERS = {
    # DuckDuckGo limits its suggestions apart from its searches.
    "duckduckgo": Provider(_duckduckgo, "duckduckgo-suggestions"),
    "wikipedia": Provider(_wikipedia, "wikimedia"),
}


class Suggestions:
    def __init__(self, config: Config, upstreams: Upstreams) -> None:
        name = config.search.suggester
        self._provider = provider = PROVIDERS.get(name)
        if provider:
            # What someone types takes the same route as what they search for.
            engine = config.engine.get(name, EngineSettings())
            route = EngineSettings(base_url=engine.base_url, proxy=engine.proxy)
            upstream = upstreams.connect(
                provider.upstream, f"suggestions:{name}", route, Pace(), TIMEOUT_SECONDS
            )
            self._upstream = Upstream(replace(upstream, spare_only=True))

    async def suggest(self, asked: SuggestRequest) -> list[str]:
        """Never raises: a search box has no place for an error."""
        prefix = asked.prefix.lstrip()
        if not self._provider or not 0 < len(prefix) <= MAX_LENGTH or may_become_command(prefix):
            return []
        locale = re.fullmatch(r"([a-z]{2})(?:-([A-Z]{2}))?", asked.language)
        language, country = locale.groups("") if locale else ("", "")
        request = self._provider.request(Query(prefix, language=language, region=country))
        try:
            offered = await self._upstream.read(request, _offered, keep_seconds=0)
        except (UpstreamError, BusError):
            return []
        usable = (text for text in offered if isinstance(text, str) and text.isprintable())
        return list(dict.fromkeys(text for text in usable if 0 < len(text) <= MAX_LENGTH))[:MAX_SUGGESTIONS]


def _offered(response: Response) -> list[object]:
    return convert(response.json[1], list[object])  # both speak OpenSearch: [prefix, [...]]
