"""Starting a run, which can cost the operator money, and every reason not to."""

import secrets

from aiohttp import web

from fourgot.bus import BusError
from fourgot.messages.research import RESEARCH, ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.runlog import LEASE_SECONDS, RENEW_SECONDS, RunLog, live_runs
from fourgot_gateway.access import is_cross_site, require
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.limits import limit
from fourgot_gateway.refusals import Refusal

RUN_ID = r"[0-9a-f]{32}"
BUSY_SECONDS = 10


def is_prefetch(request: web.Request) -> bool:
    return any("prefetch" in request.headers.get(name, "") for name in ("Sec-Purpose", "Purpose", "X-Moz"))


def admit(request: web.Request) -> None:
    """Refuse a caller who may not start research at all."""
    settings = request.app[GATEWAY].config.ai_research
    if not settings.enabled:
        raise Refusal(403, "Research is turned off on this instance.")
    if is_cross_site(request) or is_prefetch(request):
        raise Refusal(403, "Another site or a prefetch cannot start research. Use the Research button.")
    require(request, settings.require)


async def start(request: web.Request, owner: str, search: SearchRequest, parent: str | None = None) -> str:
    """Queue a run for a caller who has been admitted, and give its id."""
    gateway, question = request.app[GATEWAY], search.query
    most = gateway.config.ai_research.max_concurrent_runs
    busy = Refusal(503, "Too much research is under way. Try again in a moment.", retry_after=BUSY_SECONDS)
    if await live_runs(gateway.bus) >= most:  # first, so that trying again does not use up the hour's runs
        raise busy
    await limit(request, "research runs", allowed=gateway.config.server.research_per_hour, per_seconds=3600)
    run = secrets.token_hex(16)
    log = RunLog(gateway.bus, run)
    if not await log.open(owner, most, question, parent):
        raise busy
    try:
        # An agent must take the job while there is still time to renew the lease.
        job = ResearchRequest(run, owner, question, search, parent)
        await gateway.bus.send(RESEARCH, job, timeout=LEASE_SECONDS - RENEW_SECONDS)
    except BusError as error:
        await log.append("error", f"Research could not start: {error}. Try again, or tell the operator.")
    return run
