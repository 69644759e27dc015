"""Completions for the search box, from the upstream that the operator chose."""

import asyncio
import re
import time

from msgspec import DecodeError, convert

from fourgot.config import Config
from fourgot.config.engines import EngineSettings
from fourgot.messages.search import SuggestRequest
from fourgot_search.engines import Query
from fourgot_search.engines._duckduckgo import region
from fourgot_search.exchange import Request, UpstreamError
from fourgot_search.http_client import Client, proxy_url

MAX_LENGTH = 200  # of a prefix, and of a suggestion
MAX_SUGGESTIONS = 10
TIMEOUT_SECONDS = 2
PAUSE_SECONDS = 60  # after a refusal that does not say when to come back
LONGEST_PAUSE_SECONDS = 3600


def _duckduckgo(query: Query) -> Request:
    params = {"q": query.text, "type": "list", "kl": region(query)}
    return Request("https://duckduckgo.com/ac/", params, browser=True)


def _wikipedia(query: Query) -> Request:
    params = {"action": "opensearch", "search": query.text, "limit": str(MAX_SUGGESTIONS), "namespace": "0"}
    return Request(f"https://{query.language or 'en'}.wikipedia.org/w/api.php", params)


UPSTREAMS = {"duckduckgo": _duckduckgo, "wikipedia": _wikipedia}


class Suggestions:
    def __init__(self, config: Config, client: Client) -> None:
        chosen = config.search.autocomplete or ("duckduckgo" if config.search.default_engines else "off")
        # What someone types takes the same route as what they search for.
        engine = config.engine.get(chosen, EngineSettings())
        self._base_url, self._proxy = engine.base_url, proxy_url(engine.proxy)
        self._request = UPSTREAMS.get(chosen)
        self._client = client
        self._paused_until = 0.0

    async def suggest(self, asked: SuggestRequest) -> list[str]:
        """Never raises: a search box has no place for an error."""
        prefix = asked.prefix.lstrip()
        if not self._request or not 0 < len(prefix) <= MAX_LENGTH or time.monotonic() < self._paused_until:
            return []
        locale = re.fullmatch(r"([a-z]{2})(?:-([A-Z]{2}))?", asked.language)
        language, country = locale.groups("") if locale else ("", "")
        request = self._request(Query(prefix, language=language, region=country))
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                response = await self._client.send(request, base_url=self._base_url, proxy=self._proxy)
            response.raise_for_status()
            offered = convert(response.json[1], list[object])  # both speak OpenSearch: [prefix, [...]]
        except UpstreamError as error:
            if error.outcome in ("rate-limited", "blocked"):
                pause = min(error.retry_after or PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
                self._paused_until = time.monotonic() + pause
            return []
        except (TimeoutError, DecodeError, LookupError, TypeError, RecursionError):
            return []
        usable = (text for text in offered if isinstance(text, str) and text.isprintable())
        return list(dict.fromkeys(text for text in usable if 0 < len(text) <= MAX_LENGTH))[:MAX_SUGGESTIONS]
