"""How this instance describes itself: to browsers in OpenSearch, and to SearXNG's clients in `/config`."""

from aiohttp import web

from fourgot import __version__
from fourgot.messages.search import CATEGORIES
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.directory import DIRECTORY
from fourgot_gateway.languages import LANGUAGES
from fourgot_gateway.pages import render
from fourgot_gateway.preferences.cookies import DEFAULTS

routes = web.RouteTableDef()


@routes.get("/opensearch.xml")
async def opensearch(request: web.Request) -> web.Response:
    text = render(request, "search/opensearch.xml")
    return web.Response(text=text, content_type="application/opensearchdescription+xml")


@routes.get("/config")
async def describe(request: web.Request) -> web.Response:
    config, engines = request.app[GATEWAY].config, await request.app[DIRECTORY].engines()
    described = [
        {
            "name": info.id,
            "categories": [info.category],
            "shortcut": info.shortcut,
            "enabled": info.default,
            "disabled": not info.default,  # what mcp-searxng looks for
            "paging": info.paging,
            "language_support": info.language,
            "languages": [],
            "regions": [],
            "safesearch": info.safesearch,
            "time_range_support": info.time_range,
            "timeout": config.search.timeout_seconds,
        }
        for info in engines.by_id.values()
    ]
    completer = config.search.autocomplete or ("duckduckgo" if config.search.default_engines else "off")
    return web.json_response(
        {
            "instance_name": config.server.name,
            "version": __version__,
            "categories": [category for category in CATEGORIES if category in engines.categories],
            "engines": described,
            "plugins": [],  # SearXNG's are switches for a visitor; ours are the operator's business
            "locales": LANGUAGES,
            "default_locale": "",
            "default_theme": DEFAULTS.theme,
            "autocomplete": "" if completer == "off" else completer,
            "safe_search": DEFAULTS.safesearch,
        }
    )
