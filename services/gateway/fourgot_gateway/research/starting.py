"""Starting a run, which can cost the operator money, and every reason not to."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from aiohttp import web
from msgspec.structs import replace

from fourgot.bus import BusError, Unavailable
from fourgot.messages.research import RESEARCH, Exchange, ResearchRequest
from fourgot.research.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog
from fourgot.store import StoreError
from fourgot.tiers import Tier
from fourgot_gateway.access import is_cross_site, require
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.limits import allowance, client_of, daily_run
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.owners import program_owner
from fourgot_gateway.research.questions import read_question
from fourgot_gateway.research.uploads import Upload

BUSY_SECONDS = 10


async def start_run(
    request: web.Request,
    sent: Mapping[str, str],
    uploads: Sequence[Upload] = (),
    earlier: Sequence[Exchange] = (),
) -> ResearchRequest:
    """Start the run that a program asks for with the API's parameters, or raise Refusal."""
    admit(request)
    asked = await read_question(request, sent, uploads, program_owner(request), for_program=True)
    asked = replace(asked, earlier=tuple(earlier))
    await start(request, asked, uploads)
    return asked


def is_prefetch(request: web.Request) -> bool:
    return any("prefetch" in request.headers.get(name, "") for name in ("Sec-Purpose", "Purpose", "X-Moz"))


def admit(request: web.Request) -> None:
    """Refuse a caller who may not start research at all."""
    settings = request[SNAPSHOT].config.ai_research
    if not settings.enabled:
        raise Refusal(403, "Research is turned off on this instance.")
    if is_cross_site(request) or is_prefetch(request):
        raise Refusal(403, "Another site or a prefetch cannot start research. Use the Research button.")
    _require(request, settings.require, "Research")


async def start(request: web.Request, asked: ResearchRequest, uploads: Sequence[Upload] = ()) -> None:
    """Queue a run for a caller who has been admitted. One that is not queued costs them nothing."""
    gateway, token = request.app[GATEWAY], request[VISITOR].token
    _admit_choices(request, asked)
    name, allowed = (token.name, token.tokens_per_day) if token else (None, None)
    asked = replace(asked, tier=request[VISITOR].tier, token=name, tokens_per_day=allowed)
    log, per_hour = RunLog(gateway.bus, asked.run), request[SNAPSHOT].config.server.research_per_hour
    try:
        async with (
            allowance(request, "research runs", allowed=per_hour, per_seconds=3600),
            daily_run(request),
        ):
            await _queue(request, asked, uploads)
    except Unavailable as error:
        reason = f"Research could not start: {error}. Try again, or tell the operator."
        if not await log.append("error", reason):
            raise
    except (BusError, Refusal):
        await log.forget()
        if uploads:
            with suppress(StoreError):  # they expire anyway
                await gateway.threads.drop_uploads(asked.run)
        raise


def _admit_choices(request: web.Request, asked: ResearchRequest) -> None:
    settings = request[SNAPSHOT].config.ai_research
    profiles = settings.profiles()
    if asked.profile not in profiles:
        raise Refusal(400, f"profile must be one of: {', '.join(profiles)}.")
    _require(request, profiles[asked.profile].require, f"The model “{asked.profile}”")
    if asked.depth == "deep":
        if not settings.deep.enabled:
            raise Refusal(403, "Deep reports are turned off on this instance.")
        _require(request, settings.deep.require, "A deep report")


def _require(request: web.Request, tier: Tier | None, what: str) -> None:
    try:
        require(request, tier)
    except Refusal as refusal:
        refusal.on_page = f"{what} on this instance needs a token of tier {tier}."
        raise


async def _queue(request: web.Request, asked: ResearchRequest, uploads: Sequence[Upload]) -> None:
    gateway, most = request.app[GATEWAY], request[SNAPSHOT].config.ai_research.max_concurrent_runs
    for position, upload in enumerate(uploads):  # first, because the lease is short
        content = await asyncio.to_thread(upload.file.read)
        await gateway.threads.add_upload(asked.run, position, upload.name, content)
    if not await RunLog(gateway.bus, asked.run).start(asked, most, client_of(request)):
        raise Refusal(503, "Too much research is under way. Try again in a moment.", retry_after=BUSY_SECONDS)
    # An agent must take the job while there is still time to renew the lease.
    await gateway.bus.send(RESEARCH, asked, timeout=LEASE_SECONDS - RENEW_SECONDS)
