"""How this instance describes itself: to browsers in OpenSearch, and to SearXNG's clients in `/config`."""

from aiohttp import web

from fourgot import __version__
from fourgot_gateway.context import SNAPSHOT
from fourgot_gateway.labels import language_names
from fourgot_gateway.pages import render
from fourgot_gateway.search.engines import KNOWN_ENGINES, engines_of

routes = web.RouteTableDef()


@routes.get("/opensearch.xml")
async def opensearch(request: web.Request) -> web.Response:
    text = render(request, "search/opensearch.xml")
    return web.Response(text=text, content_type="application/opensearchdescription+xml")


@routes.get("/config")
async def describe(request: web.Request) -> web.Response:
    await request.app[KNOWN_ENGINES].refresh()  # without a worker, a 503 says more than an empty list
    config, engines = request[SNAPSHOT].config, await engines_of(request)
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
            "timeout": info.timeout,
        }
        for info in engines.by_id.values()
    ]
    completer = config.search.suggester
    return web.json_response(
        {
            "instance_name": config.server.name,
            "version": __version__,
            "categories": engines.categories,
            "engines": described,
            "plugins": [],  # SearXNG's are switches for a visitor; ours are the operator's business
            "locales": language_names(),
            "default_locale": "",
            "default_theme": config.preferences.theme,
            "autocomplete": "" if completer == "off" else completer,
            "safe_search": config.preferences.safesearch,
        }
    )
