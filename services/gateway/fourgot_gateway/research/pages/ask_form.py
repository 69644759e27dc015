"""Asking from a browser: the forms that start a run, and Stop."""

from io import BytesIO
from urllib.parse import urlencode

from aiohttp import web
from msgspec.structs import replace

from fourgot.research.runlog import RunLog
from fourgot.store.uploads import Uploads
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.boxes import STOPPED, Box, require_box
from fourgot_gateway.research.owners import enrol
from fourgot_gateway.research.pages.recent import start_once
from fourgot_gateway.research.profiles import remember_profile
from fourgot_gateway.research.questions import Thanks, new_run_id, read_question
from fourgot_gateway.research.starting import admit, refusal_for
from fourgot_gateway.research.uploads import Upload, read_body

routes = web.RouteTableDef()


@routes.get("/research/new")
async def new_question(request: web.Request) -> web.Response:
    """The form with every choice. The search form, or a result's menu, fills it."""
    refusal = refusal_for(request)
    return page(request, "research/new.html", sent=request.query, refusal=refusal, back=request.raw_path)


@routes.post("/research")
async def ask(request: web.Request) -> web.Response:
    response, sent = web.Response(status=303), dict[str, str]()
    try:
        if request.content_type == "multipart/form-data":
            admit(request)  # before any upload is read
        async with read_body(request, sent) as uploads:
            admit(request)
            owner = enrol(request, response, sent.get("seed", ""))
            if "again" in sent:
                box = await _try_again(request, await require_box(request, sent["again"]))
            else:
                asked = await read_question(request, sent, uploads, owner, for_program=False)
                box = await start_once(request, asked, uploads)
    except Thanks:
        return redirect(request, f"/research/{sent['parent'].strip()}")
    except Refusal as refusal:
        return _refused(request, refusal, sent)
    if "profile" in sent:
        remember_profile(request, response, box.asked.profile)
    response.headers["Location"] = f"{request[VISITOR].root}/research/{box.run}"
    return response


@routes.post("/research/{run}/stop")
async def stop(request: web.Request) -> web.Response:
    """A deep report ends with what it has."""
    box = await require_box(request, request.match_info["run"])
    if box.running:
        log = RunLog(request.app[GATEWAY].bus, box.run)
        await log.ask_to_stop()
        if not box.deep:
            await log.fail(STOPPED)  # at once, even if it is still queued or its agent hangs
    return redirect(request, f"/research/{box.run}")


async def _try_again(request: web.Request, failed: Box) -> Box:
    """The same question in the same thread, with the same filters, choices and files."""
    saved = await Uploads(request.app[GATEWAY].database).files(failed.run) if failed.asked.uploads else []
    if len(saved) < len(failed.asked.uploads):
        raise Refusal(
            409, _("The files of this question are no longer here. Ask it anew, and add them again.")
        )
    asked = replace(failed.asked, run=new_run_id(), thread=failed.thread)
    return await start_once(request, asked, [Upload(name, BytesIO(content)) for name, content in saved])


def _refused(request: web.Request, refusal: Refusal, sent: dict[str, str]) -> web.Response:
    """The refusal, where a results page's script can take it from, above a form with what was typed."""
    back = f"/search?{urlencode({'q': sent.get('q', '')})}"
    shown = page(request, "research/new.html", sent=sent, refusal=refusal, back=back)
    response = refusal.response(request)
    response.body, response.content_type = shown.body, shown.content_type
    return response
