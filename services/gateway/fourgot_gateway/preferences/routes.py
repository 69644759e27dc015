"""The preferences page, and changing a site's rule from a result."""

import asyncio
from collections.abc import Mapping
from urllib.parse import urlencode

from aiohttp import web
from msgspec.structs import asdict, replace

from fourgot.web.sites import site_pattern
from fourgot_gateway.access import signed_in
from fourgot_gateway.context import LONGEST_COOKIE_SECONDS, SNAPSHOT, VISITOR, set_cookie
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.preferences import MAX_SAVED_BYTES, api, change_preferences, own_preferences, undo
from fourgot_gateway.preferences.cookies import COOKIES, MAX_BYTES, Packed, pack, read_cookies, unpack
from fourgot_gateway.preferences.form import LensRow, Typed, chosen, merge
from fourgot_gateway.preferences.model import MAX_LENSES, Preferences
from fourgot_gateway.preferences.sites import RULES
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.search.engines import engines_of
from fourgot_gateway.templating import environment

MAX_FORM_BYTES = 4 * MAX_SAVED_BYTES  # it holds them as opened and as typed, percent-encoded
OFFERED_COOKIE = "4got_offered"  # to whom this browser's preferences have been offered

routes = web.RouteTableDef()


@routes.get("/preferences")
async def show(request: web.Request) -> web.Response:
    shown = own = own_preferences(request)
    # A link only fills in the form, so that opening one changes nothing.
    if linked := _packed_in(request, request.query):
        shown = replace(linked, sites=own.sites | linked.sites, lenses=own.lenses | linked.lenses)
    return await _form(request, own, shown, Typed.of(shown), carried=linked is not None)


@routes.post("/preferences")
async def save(request: web.Request) -> web.Response:
    roomy = request.clone(client_max_size=MAX_FORM_BYTES) if request[VISITOR].person else request
    form, current = await fields(roomy), own_preferences(request)
    engines, defaults = await engines_of(request), request[SNAPSHOT].config.preferences
    opened, typed = _packed_in(request, form, "opened:") or current, Typed.sent(form)
    if "reset" in form:
        # What was typed is kept, and only what was chosen goes back.
        choices = replace(Preferences(**asdict(defaults)), instructions=current.instructions)
        opened = replace(current, sites=opened.sites, lenses=opened.lenses)
    else:
        choices = chosen(form, engines, opened, defaults)
    response = redirect(request, "/preferences?saved")
    try:
        saved = replace(choices, **await asyncio.to_thread(typed.read, engines, opened))
        await change_preferences(request, response, lambda own: merge(opened, saved, own))
    except ValueError as problem:
        return await _form(request, opened, choices, typed, problem=str(problem))
    return response


@routes.post("/preferences/sites")
async def change_rule(request: web.Request) -> web.Response:
    form = await fields(request)
    action = next((name for name in (*RULES, undo.NO_RULE) if name in form), None)
    if action is None:
        raise Refusal(400, f"site must be sent as one of {', '.join(RULES)} or {undo.NO_RULE}.")

    def with_rule(own: Preferences) -> Preferences:
        sites = {other: rule for other, rule in own.sites.items() if other != site}
        if action in RULES:
            sites[site] = action
        return replace(own, sites=sites)

    response = redirect(request, form.get("back", "/preferences"))
    try:
        site = site_pattern(form[action])
        await change_preferences(request, response, with_rule)
    except ValueError as problem:
        raise Refusal(400, str(problem)) from None
    before = own_preferences(request).sites.get(site, undo.NO_RULE)  # as when the request came
    if before == action:  # the second click of a double click: what there is to undo is on the page
        before = form["was"] if form.get("was") in RULES else undo.NO_RULE
    undo.remember(request, response, undo.Change(site, before, action))
    return response


@routes.post("/preferences/keep")
async def answer_offer(request: web.Request) -> web.Response:
    """Add this browser's preferences to the account, or decline to."""
    person, form = signed_in(request), await fields(request)
    usual, browsers = Preferences(**asdict(request[SNAPSHOT].config.preferences)), read_cookies(request)
    response = redirect(request, form.get("back", "/"))
    try:
        if "keep" in form:
            await change_preferences(request, response, lambda own: merge(usual, browsers, own))
        elif person.preferences is None:
            await change_preferences(request, response, lambda _own: usual)
    except ValueError as problem:
        raise Refusal(400, str(problem)) from None
    set_cookie(request, response, OFFERED_COOKIE, person.id, LONGEST_COOKIE_SECONDS)
    return response


def _offers_preferences(request: web.Request) -> bool:
    person, cookies = request[VISITOR].person, request.cookies
    return bool(person and cookies.get(OFFERED_COOKIE) != person.id and any(map(cookies.get, COOKIES)))


def _packed_in(request: web.Request, sent: Mapping[str, str], prefix: str = "") -> Preferences | None:
    if not any(prefix + name in sent for name in Packed._fields):
        return None
    packed = Packed(*(sent.get(prefix + name, "") for name in Packed._fields))
    return unpack(packed, request[SNAPSHOT].config.preferences)


async def _form(
    request: web.Request,
    opened: Preferences,
    shown: Preferences,
    typed: Typed,
    *,
    carried: bool = False,
    problem: str = "",
) -> web.Response:
    """`opened` is what was saved when the visitor opened the form."""
    visitor, defaults = request[VISITOR], request[SNAPSHOT].config.preferences
    saved = pack(read_cookies(request), defaults)
    return page(
        request,
        "preferences.html",
        status=400 if problem else 200,
        opened=pack(opened, defaults)._asdict(),
        shown=asdict(shown) | visitor.locks,
        lists=typed.lists,
        lenses=[*typed.lenses, LensRow()][:MAX_LENSES],
        engines=await engines_of(request),
        carried=carried,
        problem=problem,
        link=visitor.url(f"/preferences?{urlencode(saved._asdict(), safe=':')}"),
        percent_full=100 * sum(map(len, saved)) // MAX_BYTES,
    )


def mount(app: web.Application) -> None:
    app.add_routes([*routes, *api.routes])
    environment.globals.update(offers_preferences=_offers_preferences)
