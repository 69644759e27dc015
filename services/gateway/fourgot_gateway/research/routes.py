from aiohttp import web

from fourgot_gateway.research import api
from fourgot_gateway.research.following import release_followers


def mount(app: web.Application) -> None:
    app.on_shutdown.append(release_followers)
    app.add_routes(
        [
            web.get("/api/v1/research", api.research, allow_head=False),
            web.get("/api/v1/research/{run}/events", api.events, allow_head=False),
        ]
    )
