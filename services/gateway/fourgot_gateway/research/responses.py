"""What the routes that serve both people and programs share."""

from aiohttp import web

from fourgot_gateway.context import VISITOR


def wants_json(request: web.Request) -> bool:
    accepted = request.headers.get("Accept", "").lower()
    return "application/json" in accepted and "text/event-stream" not in accepted


def page_url(request: web.Request, path: str) -> str:
    visitor = request[VISITOR]
    return f"{visitor.origin}{visitor.root}{path}"
