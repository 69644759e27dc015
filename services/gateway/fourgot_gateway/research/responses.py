"""What the routes that serve both people and programs share."""

from aiohttp import web

from fourgot_gateway.context import VISITOR
from fourgot_gateway.refusals import WANTS_JSON


def wants_json(request: web.Request) -> bool:
    """Once this has said so, refusals are JSON too."""
    accepted = request.headers.get("Accept", "").lower()
    request[WANTS_JSON] = "application/json" in accepted and "text/event-stream" not in accepted
    return request[WANTS_JSON]


def page_url(request: web.Request, path: str) -> str:
    visitor = request[VISITOR]
    return f"{visitor.origin}{visitor.root}{path}"
