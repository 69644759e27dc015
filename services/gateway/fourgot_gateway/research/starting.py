"""Starting a run, which can cost the operator money, and every reason not to."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from aiohttp import web
from msgspec.structs import replace

from fourgot.bus import BusError, Unavailable
from fourgot.config.preferences import locked_sites
from fourgot.messages.notices import notice
from fourgot.messages.research import RESEARCH, Exchange, ResearchRequest
from fourgot.messages.search import LIBRARY
from fourgot.research.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog
from fourgot.store import StoreError
from fourgot.store.uploads import Uploads
from fourgot.text.remarks import is_thanks
from fourgot.tiers import Requirement
from fourgot_gateway.access import is_cross_site, may_spend, require, signed_in
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.i18n import N_, _
from fourgot_gateway.limits import allowance, client_of, daily_run
from fourgot_gateway.preferences import read_preferences
from fourgot_gateway.preferences.locks import locked
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.owners import program_owner
from fourgot_gateway.research.questions import Thanks, read_question
from fourgot_gateway.research.uploads import Upload

BUSY_SECONDS = 10


async def start_run(
    request: web.Request,
    sent: Mapping[str, str],
    uploads: Sequence[Upload] = (),
    earlier: Sequence[Exchange] = (),
    *,
    context: str = "",
) -> ResearchRequest:
    """Start the run that a program asks for with the API's parameters, or raise Refusal."""
    admit(request)
    if earlier and not (uploads or context) and is_thanks(sent.get("q", "")):
        raise Thanks
    asked = await read_question(request, sent, uploads, program_owner(request), for_program=True)
    asked = replace(asked, earlier=tuple(earlier), context=context)
    await start(request, asked, uploads)
    return asked


def is_prefetch(request: web.Request) -> bool:
    return any("prefetch" in request.headers.get(name, "") for name in ("Sec-Purpose", "Purpose", "X-Moz"))


def admit(request: web.Request) -> None:
    """Refuse a caller who may not start research at all."""
    if is_cross_site(request) or is_prefetch(request):
        raise Refusal(403, _("Another site or a prefetch cannot start research. Use the Research button."))
    if refusal := refusal_for(request):
        raise refusal


def refusal_for(request: web.Request, deep: bool = False) -> Refusal | None:
    """Why the caller may not research, or may not have a deep report. A form can say so beforehand."""
    settings = request[SNAPSHOT].config.ai_research
    if not settings.enabled:
        return Refusal(403, _("Research is turned off on this instance."))
    needs = N_("Research on this instance needs a sign-in of tier %(tier)s.")
    if (refusal := _short_of(request, settings.require, needs)) or not deep:
        return refusal
    if not settings.deep.enabled:
        return Refusal(403, _("Deep reports are turned off on this instance."))
    needs = N_("A deep report on this instance needs a sign-in of tier %(tier)s.")
    return _short_of(request, settings.deep.require, needs)


async def start(request: web.Request, asked: ResearchRequest, uploads: Sequence[Upload] = ()) -> None:
    """Queue a run for a caller who has been admitted. One that is not queued costs them nothing."""
    gateway = request.app[GATEWAY]
    _admit_choices(request, asked)
    asked = _for_caller(request, asked)
    log, per_hour = RunLog(gateway.bus, asked.run), request[SNAPSHOT].config.server.research_per_hour
    try:
        async with (
            allowance(request, "research runs", allowed=per_hour, per_seconds=3600),
            daily_run(request),
        ):
            await _queue(request, asked, uploads)
    except Unavailable as error:
        if not await log.fail(notice("research-not-started", reason=str(error))):
            raise
    except (BusError, Refusal, StoreError):
        await log.forget()
        if uploads:
            with suppress(StoreError):  # they expire anyway
                await Uploads(gateway.database).drop(asked.run)
        raise


def _for_caller(request: web.Request, asked: ResearchRequest) -> ResearchRequest:
    """With their rights, their allowance and their wishes for written answers."""
    visitor, preferences = request[VISITOR], read_preferences(request)
    barred = [
        name for name in request[SNAPSHOT].config.ai_research.profiles() if not may_spend(request, name)
    ]
    # A follow-up may have its parent's lens, and a second attempt has the whole search of the first.
    person = visitor.person.id if visitor.person else ""
    search = replace(asked.search, tier=visitor.tier, person=person, client=client_of(request))
    return replace(
        asked,
        tier=visitor.tier,
        locked_sites=locked_sites(visitor.locks, request[SNAPSHOT].config.lens),
        search=locked(request, search),
        token=person or None,
        tokens_per_day=visitor.person.tokens_per_day if visitor.person else None,
        quotes_only=asked.profile in barred,
        barred_profiles=tuple(barred),
        answer_language=None if preferences.answer_language == "auto" else preferences.answer_language,
        instructions=preferences.instructions,
    )


def _admit_choices(request: web.Request, asked: ResearchRequest) -> None:
    if LIBRARY in asked.search.categories and asked.owner != signed_in(request).id:
        reason = _("A guest began this thread and can still open it. Ask your library in a new one.")
        raise Refusal(403, reason)
    profiles = request[SNAPSHOT].config.ai_research.profiles()
    if asked.profile not in profiles:
        raise Refusal(400, f"profile must be one of: {', '.join(profiles)}.")
    needs = N_("The model “%(name)s” on this instance needs a sign-in of tier %(tier)s.")
    refusal = _short_of(request, profiles[asked.profile].require, needs, name=asked.profile)
    if refusal := refusal or refusal_for(request, deep=asked.depth == "deep"):
        raise refusal


def _short_of(request: web.Request, tier: Requirement | None, message: str, **values: str) -> Refusal | None:
    try:
        require(request, tier)
    except Refusal as refusal:
        refusal.on_page = _(message, tier=tier, **values)
        return refusal
    return None


async def _queue(request: web.Request, asked: ResearchRequest, uploads: Sequence[Upload]) -> None:
    gateway, most = request.app[GATEWAY], request[SNAPSHOT].config.ai_research.max_concurrent_runs
    megabytes = request[SNAPSHOT].config.ai_research.stored_upload_megabytes
    for position, upload in enumerate(uploads):  # first, because the lease is short
        file = upload.name, await asyncio.to_thread(upload.file.read)
        if not await Uploads(gateway.database).add(
            asked.run, position, file, client_of(request), megabytes * 1024**2
        ):
            reason = N_("Your stored files would take more than %(most)s MB. Delete a thread that has files.")
            raise Refusal(413, _(reason, most=megabytes))
    if not await RunLog(gateway.bus, asked.run).start(asked, most, client_of(request)):
        raise Refusal(
            503, _("Too much research is under way. Try again in a moment."), retry_after=BUSY_SECONDS
        )
    # An agent must take the job while there is still time to renew the lease.
    await gateway.bus.send(RESEARCH, asked, timeout=LEASE_SECONDS - RENEW_SECONDS)
