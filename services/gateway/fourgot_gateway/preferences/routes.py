"""The preferences page, and changing a site's rule from a result."""

from collections.abc import Mapping
from urllib.parse import urlencode

from aiohttp import web
from msgspec import ValidationError
from msgspec.structs import asdict, replace

from fourgot.web.sites import site_pattern
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.preferences import undo
from fourgot_gateway.preferences.cookies import (
    MAX_BYTES,
    CookiesFull,
    Packed,
    Preferences,
    pack,
    read_preferences,
    save_preferences,
    unpack,
)
from fourgot_gateway.preferences.form import MAX_LENSES, LensRow, Typed, chosen, merge
from fourgot_gateway.preferences.sites import RULES
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.search.engines import engines_of

routes = web.RouteTableDef()


@routes.get("/preferences")
async def show(request: web.Request) -> web.Response:
    shown = own = read_preferences(request)
    # A link only fills in the form, so that opening one changes nothing.
    if linked := _packed_in(request, request.query):
        shown = replace(linked, sites=own.sites | linked.sites, lenses=own.lenses | linked.lenses)
    return await _form(request, own, shown, Typed.of(shown), carried=linked is not None)


@routes.post("/preferences")
async def save(request: web.Request) -> web.Response:
    form, current = await fields(request), read_preferences(request)
    engines, defaults = await engines_of(request), request[SNAPSHOT].config.preferences
    opened, typed = _packed_in(request, form, "opened:") or current, Typed.sent(form)
    if "reset" in form:
        choices = Preferences(**asdict(defaults))
        opened = replace(current, sites=opened.sites, lenses=opened.lenses)
    else:
        choices = chosen(form, engines, opened, defaults)
    response = redirect(request, "/preferences?saved")
    try:
        saved = replace(choices, **typed.read(engines, opened))
        save_preferences(request, response, merge(opened, saved, current))
    except (ValueError, ValidationError, CookiesFull) as problem:
        return await _form(request, opened, choices, typed, problem=str(problem))
    return response


@routes.post("/preferences/sites")
async def change_rule(request: web.Request) -> web.Response:
    form = await fields(request)
    action = next((name for name in (*RULES, undo.NO_RULE) if name in form), None)
    if action is None:
        raise Refusal(400, f"Send a site as one of {', '.join(RULES)} or {undo.NO_RULE}.")
    preferences = read_preferences(request)
    response = redirect(request, form.get("back", "/preferences"))
    try:
        site = site_pattern(form[action])
        sites = {other: rule for other, rule in preferences.sites.items() if other != site}
        if action in RULES:
            sites[site] = action
        save_preferences(request, response, replace(preferences, sites=sites))
    except (ValueError, CookiesFull) as problem:
        raise Refusal(400, str(problem)) from None
    before = preferences.sites.get(site, undo.NO_RULE)
    if before == action:  # the second click of a double click: what there is to undo is on the page
        before = next((rule for rule in RULES if site in form.get(f"was:{rule}", "").split()), undo.NO_RULE)
    undo.remember(request, response, undo.Change(site, before, action))
    return response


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
    saved = pack(read_preferences(request), defaults)
    return page(
        request,
        "preferences.html",
        status=400 if problem else 200,
        opened=pack(opened, defaults)._asdict(),
        shown=shown,
        lists=typed.lists,
        lenses=[*typed.lenses, LensRow()][:MAX_LENSES],
        engines=await engines_of(request),
        carried=carried,
        problem=problem,
        link=f"{visitor.origin}{visitor.root}/preferences?{urlencode(saved._asdict(), safe=':')}",
        percent_full=100 * sum(map(len, saved)) // MAX_BYTES,
    )


def mount(app: web.Application) -> None:
    app.add_routes(routes)
