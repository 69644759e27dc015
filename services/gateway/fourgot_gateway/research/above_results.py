"""The oracle box on a results page: a run that this search starts, or one that it started earlier."""

from contextlib import suppress
from urllib.parse import urlencode

from aiohttp import web
from markupsafe import Markup

from fourgot import keys
from fourgot.bus import BusError, reaching_redis
from fourgot.messages.search import SearchRequest
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.pages import render
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import Box, find_box
from fourgot_gateway.research.double_search import Repeat, note_search, subject
from fourgot_gateway.research.owners import enrol, identities
from fourgot_gateway.research.starting import admit, start

REMEMBER_SECONDS = 3600


async def panel(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Markup:
    """Call it before the response is prepared. Whatever befalls research, the search goes on."""
    if not request.app[GATEWAY].config.ai_research.enabled:
        return Markup()
    repeat, box, refusal = Repeat.NO, None, None
    if read_preferences(request).double_search:
        repeat = await note_search(request, response, search)
    with suppress(BusError):
        box = await earlier_box(request, search) if search.params.page == 1 else None
        if repeat is not Repeat.NO and (box is None or box.error):
            try:
                admit(request)
                if repeat is Repeat.YES:
                    box = await start_remembered(request, response, search)
            except Refusal as refused:
                box, refusal = None, refused
    if box:
        response.headers["Cache-Control"] = "no-store"  # a deleted answer must not come back with Back
    unless_back = repeat is Repeat.UNLESS_BACK and not refusal and (box is None or box.error)
    back = f"/search?{urlencode({'q': search.query})}"
    return Markup(
        render(request, "research/slot.html", box=box, refusal=refusal, back=back, unless_back=unless_back)
    )


async def earlier_box(request: web.Request, search: SearchRequest) -> Box | None:
    """The run that this visitor lately started for this search."""
    if not (names := [_key(request, owner, search) for owner in identities(request)]):
        return None
    with reaching_redis():
        run = next(filter(None, await request.app[GATEWAY].bus.redis.mget(names)), None)
    return await find_box(request, run.decode()) if run else None


async def start_remembered(request: web.Request, response: web.StreamResponse, search: SearchRequest) -> Box:
    """Start a run that its owner will find above these results when they come back."""
    owner = enrol(request, response)
    run = await start(request, owner, search)
    with reaching_redis():
        await request.app[GATEWAY].bus.redis.set(_key(request, owner, search), run, ex=REMEMBER_SECONDS)
    return Box(run, owner, search.query)


def _key(request: web.Request, owner: str, search: SearchRequest) -> str:
    return keys.visitor_run(request.app[GATEWAY].signer.sign("visitor-run", owner + subject(search)))
