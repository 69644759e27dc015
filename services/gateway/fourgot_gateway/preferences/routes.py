"""The preferences page, and changing a site's rule from a result."""

from collections.abc import Mapping
from urllib.parse import urlencode

from aiohttp import web
from msgspec.structs import replace

from fourgot.messages.search import SiteRule
from fourgot_gateway.context import VISITOR
from fourgot_gateway.directory import DIRECTORY, Engines
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.preferences import undo
from fourgot_gateway.preferences.cookies import (
    DEFAULTS,
    MAX_BYTES,
    SWITCHES,
    CookiesFull,
    Preferences,
    pack,
    preferences_from,
    read_preferences,
    save_preferences,
    unpack,
)
from fourgot_gateway.preferences.sites import RULES, as_list, listed_sites, site_name
from fourgot_gateway.refusals import Refusal

routes = web.RouteTableDef()


@routes.get("/preferences")
async def show(request: web.Request) -> web.Response:
    shown, query = read_preferences(request), request.query
    # A link only fills in the form, so that opening one changes nothing.
    if carried := "settings" in query or "sites" in query:
        linked = unpack(query.get("settings", ""), query.get("sites", ""))
        shown = replace(linked, sites=shown.sites | linked.sites)
    lists = {rule: as_list(shown.sites, rule) for rule in RULES}
    return await _form(request, shown, lists, carried=carried)


@routes.post("/preferences")
async def save(request: web.Request) -> web.Response:
    form = await fields(request)
    engines = await request.app[DIRECTORY].last_known()
    chosen = DEFAULTS if "reset" in form else _chosen(form, engines, read_preferences(request))
    lists = {rule: form.get(rule, "") for rule in RULES}
    response = redirect(request, "/preferences?saved")
    try:
        save_preferences(request, response, replace(chosen, sites=_site_rules(lists)))
    except (ValueError, CookiesFull) as problem:
        return await _form(request, chosen, lists, problem=str(problem))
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
        site = site_name(form[action])
        sites = {other: rule for other, rule in preferences.sites.items() if other != site}
        if action in RULES:
            sites[site] = action
        save_preferences(request, response, replace(preferences, sites=sites))
    except (ValueError, CookiesFull) as problem:
        raise Refusal(400, str(problem)) from None
    undo.remember(request, response, undo.Change(site, preferences.sites.get(site, undo.NO_RULE), action))
    return response


def _chosen(form: Mapping[str, str], engines: Engines, before: Preferences) -> Preferences:
    # A browser sends nothing for a box that is not ticked, so the form also says which engines it showed.
    shown = {name: info for name, info in engines.by_id.items() if f"shown:{name}" in form}
    ticked = {name for name in shown if f"engine:{name}" in form}
    on = [name for name in shown if name in ticked and not shown[name].default]
    off = [name for name in shown if name not in ticked and shown[name].default]
    return preferences_from(
        {**form, **{name: "true" if name in form else "false" for name in SWITCHES}},
        engines_on=on + [name for name in before.engines_on if name not in shown],
        engines_off=off + [name for name in before.engines_off if name not in shown],
    )


def _site_rules(lists: Mapping[SiteRule, str]) -> dict[str, SiteRule]:
    if sum(map(len, lists.values())) > 10 * MAX_BYTES:
        raise CookiesFull
    rules: dict[str, SiteRule] = {}
    for rule, text in lists.items():
        for site in listed_sites(text):
            if rules.setdefault(site, rule) != rule:
                raise ValueError(f"{site} is under both {rules[site].title()} and {rule.title()}. Keep one.")
    return rules


async def _form(
    request: web.Request,
    shown: Preferences,
    lists: Mapping[SiteRule, str],
    *,
    carried: bool = False,
    problem: str = "",
) -> web.Response:
    settings, sites = pack(read_preferences(request))
    visitor, carrying = request[VISITOR], urlencode({"settings": settings, "sites": sites}, safe=":")
    return page(
        request,
        "preferences.html",
        status=400 if problem else 200,
        shown=shown,
        lists=lists,
        engines=await request.app[DIRECTORY].last_known(),
        carried=carried,
        problem=problem,
        link=f"{visitor.origin}{visitor.root}/preferences?{carrying}",
        percent_full=100 * len(settings + sites) // MAX_BYTES,
    )


def mount(app: web.Application) -> None:
    app.add_routes(routes)
