"""Signing in with a password, a token or a link, and signing out."""

import secrets
import time
from collections.abc import Mapping

from aiohttp import web

from fourgot.store.credentials import ONE_USE, Credential
from fourgot.store.revocations import digest_of
from fourgot_gateway.accounts.browsers import describe_browser, give_session, sign_in, sign_out
from fourgot_gateway.accounts.passwords import check_password, hash_new_password
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.limits import limit
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal

SECRETS_PER_MINUTE = 20
DOUBLE_CLICK_SECONDS = 30

routes = web.RouteTableDef()


@routes.get("/login")
async def login_form(request: web.Request) -> web.Response:
    if "invitation" not in request.query:
        return login_page(request, request.query)
    # Chat programs fetch a link for its preview, so only the button spends it.
    invitation = await _find_invitation(request, request.query)
    return await _invitation_page(request, invitation, request.query) if invitation else _spent(request)


@routes.post("/login")
async def login(request: web.Request) -> web.Response:
    form = await fields(request)
    try:
        if "invitation" in form:
            return await _accept_invitation(request, form)
        response = redirect(request, form.get("next", "/"))
        await sign_in(
            request, response, *await (_by_token if form.get("token") else _by_password)(request, form)
        )
    except Refusal as refusal:
        return refusal.with_headers(login_page(request, form, refusal.status, refusal.reason))
    return response


@routes.get("/logout")
async def logout_form(request: web.Request) -> web.Response:
    return login_page(request, {})


@routes.post("/logout")
async def logout(request: web.Request) -> web.Response:
    response = redirect(request, "/login")
    proxy, credential = request[SNAPSHOT].config.sign_in.proxy, request[VISITOR].credential
    if proxy and proxy.sign_out_url and credential and credential.kind == "identity":
        response.headers["Location"] = proxy.sign_out_url
    await sign_out(request, response)
    response.headers["Clear-Site-Data"] = '"cache"'  # or Back would show the next person their pages
    return response


def login_page(
    request: web.Request, sent: Mapping[str, str], status: int = 200, problem: str = ""
) -> web.Response:
    return page(request, "accounts/login.html", status=status, problem=problem, sent=sent)


async def _by_password(request: web.Request, form: Mapping[str, str]) -> tuple[str, str | None]:
    if person := await check_password(request, form.get("name", ""), form.get("password", "")):
        return person.id, None
    raise Refusal(401, _("That name and password do not match."))


async def _by_token(request: web.Request, form: Mapping[str, str]) -> tuple[str, str | None]:
    await limit(request, "sign-ins", allowed=SECRETS_PER_MINUTE, per_seconds=60)
    if found := await request.app[GATEWAY].directory.find(digest_of(form["token"].strip()), "token"):
        person, token = found
        return person.id, token.digest
    raise Refusal(401, _("That token is not valid. It may have been revoked."))


async def _find_invitation(request: web.Request, sent: Mapping[str, str]) -> Credential | None:
    await limit(request, "sign-ins", allowed=SECRETS_PER_MINUTE, per_seconds=60)
    return await request.app[GATEWAY].directory.credentials.find(
        digest_of(sent["invitation"].strip()), *ONE_USE
    )


async def _accept_invitation(request: web.Request, form: Mapping[str, str]) -> web.Response:
    gateway = request.app[GATEWAY]
    # A double click sends the form twice, and the browser reads only the second reply. Both name one session.
    session = gateway.signer.sign(
        "invited", f"{form['invitation']}\n{form.get('seed') or secrets.token_hex()}"
    )
    invitation = await _find_invitation(request, form)
    if invitation:
        try:
            chosen = (
                await hash_new_password(form.get("password", "")) if invitation.kind == "invitation" else None
            )
        except Refusal as refusal:
            return await _invitation_page(request, invitation, form, refusal.reason)
        await gateway.directory.credentials.accept(invitation, session, describe_browser(request), chosen)
    found = await gateway.directory.find(digest_of(session), "session")
    if not found or found[1].created < time.time() - DOUBLE_CLICK_SECONDS:
        return _spent(request)
    person = found[0]
    response = redirect(request, "/admin" if person.tier == "admin" and "password" not in form else "/")
    await give_session(request, response, person.id, session)
    return response


async def _invitation_page(
    request: web.Request, invitation: Credential, sent: Mapping[str, str], problem: str = ""
) -> web.Response:
    return page(
        request,
        "accounts/invitation.html",
        status=400 if problem else 200,
        invited=await request.app[GATEWAY].directory.person(invitation.person or ""),
        chooses_password=invitation.kind == "invitation",
        secret=sent["invitation"],
        seed=secrets.token_hex(16),
        problem=problem,
    )


def _spent(request: web.Request) -> web.Response:
    problem = _("That link has been used or replaced, or is over a week old. Sign in, or ask for a new one.")
    return login_page(request, {}, 401, problem)
