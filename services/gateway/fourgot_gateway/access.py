"""What a caller may do."""

from aiohttp import web

from fourgot.store.people import Person
from fourgot.tiers import Requirement, reaches
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal


def require(request: web.Request, tier: Requirement | None) -> None:
    """Refuse a caller below `tier`."""
    own = request[VISITOR].tier
    if reaches(own, tier):
        return
    if own is None:
        raise _not_signed_in(tier)
    raise Refusal(
        403, _("This needs tier %(tier)s, and you have tier %(own)s. Ask the admin.", tier=tier, own=own)
    )


def signed_in(request: web.Request) -> Person:
    """Refuse a guest."""
    if person := request[VISITOR].person:
        return person
    raise _not_signed_in("user")


def may_spend(request: web.Request, profile: str) -> bool:
    """Whether the caller may use a profile's model and the operator's tools. Others get quotes."""
    visitor, config = request[VISITOR], request[SNAPSHOT].config
    if visitor.tier or visitor.is_local:
        return True
    # The innermost `require` decides, so that one free model can be open beside a paid one.
    blocks = (config.ai_research.profile.get(profile), config.ai_research, config.server)
    written: list[Requirement] = [block.require for block in blocks if block and block.require]
    return written[:1] == ["anyone"]


def is_cross_site(request: web.Request) -> bool:
    """Whether a browser says that another site's page made this request. Programs say nothing."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Browsers send Sec-Fetch-Site over HTTPS and to localhost only.
    source = request.headers.get("Origin") or request.headers.get("Referer")
    hosts = (request[VISITOR].origin.partition("://")[2], request.headers.get("Host"))
    return source is not None and source.partition("://")[2].partition("/")[0] not in hosts


def _not_signed_in(tier: Requirement | None) -> Refusal:
    reason = f"This needs a valid token of tier {tier}. Sign in, or send one as a Bearer token."
    return Refusal(401, reason, on_page=_("This page is only for people who have signed in."))
