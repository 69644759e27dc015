"""Holding searches, research and links to what the admin has locked."""

from aiohttp import web
from msgspec.structs import replace

from fourgot.config.preferences import LensSettings, locked_sites
from fourgot.messages.search import Lens, SearchRequest
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal


def locked(request: web.Request, search: SearchRequest) -> SearchRequest:
    """The search within the visitor's locks. Apply it last, to whatever has been made of a request."""
    if not (locks := request[VISITOR].locks):
        return search
    lens, params = _locked_lens(request), search.params
    if lens and lens.engines:  # a bang or a parameter could name another
        engines = tuple(name for name in search.engines if name in lens.engines)
        search = replace(
            search, engines=engines, categories=search.categories or (() if engines else ("general",))
        )
    if (safesearch := locked_safesearch(request)) is not None:
        params = replace(params, safesearch=safesearch)
    if (language := locks.get("language", lens and lens.language)) not in (None, "auto"):
        params = replace(params, language=language)
    if lens and lens.time_range:
        params = replace(params, time_range=lens.time_range)
    return replace(search, params=params, lens=_within_locks(request, search.lens))


def refuse_locked_site(request: web.Request, url: str) -> None:
    if request[VISITOR].locks and not _within_locks(request, Lens()).admits(url):
        raise Refusal(403, _("The admin has put that site out of your reach."))


def refuse_locked_bang(request: web.Request, url: str) -> None:
    """Another site's search knows nothing of a locked safe search."""
    if locked_safesearch(request):
        raise Refusal(403, _("Your safe search is locked, so a bang cannot lead to another site."))
    refuse_locked_site(request, url)


def _within_locks(request: web.Request, chosen: Lens) -> Lens:
    """Blocked sites go here and not among the site rules, where a longer pattern would win."""
    held = locked_sites(request[VISITOR].locks, request[SNAPSHOT].config.lens)
    without = tuple(dict.fromkeys(chosen.without_sites + held.without_sites))
    return held if held.name else replace(chosen, without_sites=without)


def locked_safesearch(request: web.Request) -> int | None:
    lens = _locked_lens(request)
    level: int | None = request[VISITOR].locks.get("safesearch", lens.safesearch if lens else None)
    return level


def _locked_lens(request: web.Request) -> LensSettings | None:
    """Always the operator's: the visitor could make one of the same name."""
    if (name := request[VISITOR].locks.get("lens")) is None:
        return None
    if lens := request[SNAPSHOT].config.lens.get(name):
        return lens
    raise Refusal(
        403, _("Your searches are locked to the lens “%(name)s”, which is gone. Tell the admin.", name=name)
    )
