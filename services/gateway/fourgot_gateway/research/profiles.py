"""The model profile that a browser has chosen, which a cookie remembers."""

from urllib.parse import quote, unquote

from aiohttp import web

from fourgot.config.research import DEFAULT_PROFILE
from fourgot.tiers import reaches
from fourgot_gateway.context import LONGEST_COOKIE_SECONDS, SNAPSHOT, VISITOR, set_cookie

COOKIE = "4got_profile"


def may_use(request: web.Request, name: str) -> bool:
    settings = request[SNAPSHOT].config.ai_research
    profile = settings.profile.get(name)
    return name == DEFAULT_PROFILE or (
        profile is not None and reaches(request[VISITOR].tier, profile.require)
    )


def chosen_profile(request: web.Request) -> str:
    """The search form's, else the remembered one. The default, if that is gone or out of reach."""
    name = request.query.get("profile") or unquote(request.cookies.get(COOKIE, ""))
    return name if may_use(request, name) else DEFAULT_PROFILE


def remember_profile(request: web.Request, response: web.StreamResponse, name: str) -> None:
    if request[SNAPSHOT].config.ai_research.profile:
        set_cookie(request, response, COOKIE, quote(name), LONGEST_COOKIE_SECONDS)
