"""The oracle box on a results page: a run that this search starts, or one that it started earlier."""

from contextlib import suppress
from urllib.parse import urlencode

from aiohttp import web
from markupsafe import Markup

from fourgot.bus import BusError
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot_gateway.context import SNAPSHOT
from fourgot_gateway.pages import render
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box
from fourgot_gateway.research.hint import HINT
from fourgot_gateway.research.owners import enrol
from fourgot_gateway.research.pages.double_search import WantsResearch, note_search
from fourgot_gateway.research.pages.recent import recent_box, start_once
from fourgot_gateway.research.profiles import chosen_profile, remember_profile
from fourgot_gateway.research.questions import new_run_id
from fourgot_gateway.research.starting import admit


async def panel(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Markup:
    """Call it before the response is prepared. Whatever befalls research, the search goes on."""
    if not request[SNAPSHOT].config.ai_research.enabled:
        return Markup()
    wants, box, refusal = await note_search(request, response, search), None, None
    with suppress(BusError):
        await request.app[HINT].give(request)
        box = await recent_box(request, search) if search.params.page == 1 else None
        if wants is not WantsResearch.NO and _is_vacant(box):
            try:
                admit(request)
                if wants is WantsResearch.YES:
                    box = await _start(request, response, search)
            except Refusal as refused:
                box, refusal = None, refused
    if box:
        response.headers["Cache-Control"] = "no-store"  # a deleted answer must not come back with Back
    unless_back = wants is WantsResearch.UNLESS_BACK and not refusal and _is_vacant(box)
    back = f"/search?{urlencode({'q': search.query})}"
    return Markup(
        render(request, "research/slot.html", box=box, refusal=refusal, back=back, unless_back=unless_back)
    )


def _is_vacant(box: Box | None) -> bool:
    """A thread that has an answer, or may yet have one, is not replaced by another."""
    return box is None or (box.failure is not None and not box.asked.parent)


async def _start(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Box:
    owner, profile = enrol(request, response), chosen_profile(request)
    remember_profile(request, response, profile)
    return await start_once(
        request, ResearchRequest(new_run_id(), owner, search.query, search, profile=profile)
    )
