"""Signing in and out of a browser."""

from aiohttp import web

from fourgot.store.tokens import digest_of
from fourgot_gateway.access import sign_in, sign_out
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import fields
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import page, redirect

ATTEMPTS_PER_MINUTE = 20

routes = web.RouteTableDef()


@routes.get("/login", allow_head=False)
async def login_form(request: web.Request) -> web.Response:
    if "invitation" not in request.query:
        return page(request, "login.html", problem="", next=request.query.get("next", "/"))
    await limit(request, "sign-ins", allowed=ATTEMPTS_PER_MINUTE, per_seconds=60)
    token = await request.app[GATEWAY].tokens.accept_invitation(request.query["invitation"])
    if token is None:
        problem = (
            "That link has been used or replaced. Sign in with a token, or ask the operator for a new link."
        )
        return page(request, "login.html", status=401, problem=problem, next="/admin")
    response = redirect(request, "/admin")
    sign_in(request, response, token)
    return response


@routes.post("/login")
async def login(request: web.Request) -> web.Response:
    await limit(request, "sign-ins", allowed=ATTEMPTS_PER_MINUTE, per_seconds=60)
    form = await fields(request)
    destination = form.get("next", "/")
    token = await request.app[GATEWAY].tokens.find(digest_of(form.get("token", "").strip()))
    if token is None:
        problem = "That token is not valid. It may have been revoked."
        return page(request, "login.html", status=401, problem=problem, next=destination)
    response = redirect(request, destination)
    sign_in(request, response, token)
    return response


@routes.get("/logout")
async def logout_form(request: web.Request) -> web.Response:
    return page(request, "login.html", problem="", next="/")


@routes.post("/logout")
async def logout(request: web.Request) -> web.Response:
    response = redirect(request, "/login")
    await sign_out(request, response)
    return response
