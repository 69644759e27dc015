from aiohttp import web

from fourgot_gateway.pages import templates
from fourgot_gateway.research import api, live_page, saved
from fourgot_gateway.research.boxes import host
from fourgot_gateway.research.double_search import form_salt
from fourgot_gateway.research.event_relay import release_followers


def mount(app: web.Application) -> None:
    templates.globals["form_salt"] = form_salt
    templates.filters["host"] = host
    app.on_shutdown.append(release_followers)
    app.add_routes([*api.routes, *saved.routes, *live_page.routes])
