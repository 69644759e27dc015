import logging
from collections.abc import Awaitable, Callable
from functools import partial

from fourgot import keys
from fourgot.bus.server import Limits
from fourgot.config.load import database_url
from fourgot.messages import Reply, Request
from fourgot.messages.library import READ_BOOKMARKS, SAVE
from fourgot.messages.operations import DIAGNOSTICS
from fourgot.messages.reading import READ_PAGE, NotRead, PageChunk, ReadRequest
from fourgot.messages.research import DEEP_REPORT, RESEARCH, ResearchRequest
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.lifecycle import Service
from fourgot.service.snapshots import Snapshots
from fourgot.setup.model import TRY_MODEL
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot.store.usage import Usage
from fourgot_research import job, library
from fourgot_research.doctor import warnings
from fourgot_research.documents.extractors import Extractors
from fourgot_research.idle import MemoryTrimmer, Warmer
from fourgot_research.inference.service import LocalModels
from fourgot_research.model_trial import try_model
from fourgot_research.run.budget import Budget
from fourgot_research.run.deadline import UPLOAD_SECONDS
from fourgot_research.run.record import Recorder
from fourgot_research.snapshot import Agent, Resources, build_agent
from fourgot_research.sources.chunks import read_chunk
from fourgot_research.upkeep import tidy

log = logging.getLogger(__name__)

TIDY_SECONDS = 30
BOOKMARK_TRIES = 100  # each goes on where the last one ended
RECORDING_SECONDS = 60  # beyond its deadline, for a run that waits on a slow database or Redis


async def main(service: Service) -> None:
    bus = service.bus
    async with (
        Database(database_url(service.config, service.data)) as database,
        Recorder(runs := Runs(database)) as recorder,
        Extractors() as extractors,
        LocalModels(lambda: service.config, service.data) as models,
    ):
        budget = Budget(bus, Usage(database))
        resources = Resources(service.data, bus, database, runs, recorder, budget, extractors, models)
        async with service.snapshots(partial(build_agent, resources), _log_warnings) as snapshots:
            warmer = Warmer(lambda: snapshots.current.warm())
            _register(service, snapshots, warmer)
            models.fetch_in_background()
            async with bus.channels.listen(keys.QUESTION_LIKELY, warmer.hear_search):
                await service.serve()


def _register(service: Service, snapshots: Snapshots[Agent], warmer: Warmer) -> None:
    trimmer = MemoryTrimmer()

    async def with_agent(handler: Callable[[Agent, Request], Awaitable[Reply]], request: Request) -> Reply:
        try:
            with snapshots.hold() as agent:
                return await handler(agent, request)
        finally:
            trimmer.trim_when_idle()

    async def research(request: ResearchRequest, _: object) -> None:
        warmer.hear_question()
        await with_agent(job.start, request)

    async def diagnostics(_: None) -> list[Diagnostic]:
        return [*snapshots.current.local_models.status(), *warnings(service.config, service.data)]

    def limits() -> Limits:
        settings = service.config.ai_research
        longest = max(profile.max_runtime_seconds for profile in settings.profiles().values())
        return Limits(settings.max_concurrent_runs, longest + UPLOAD_SECONDS + RECORDING_SECONDS)

    service.work(RESEARCH, research, limits=limits)
    service.durable.work(DEEP_REPORT, partial(with_agent, job.continue_report), tries=job.MAX_TRIES)
    service.durable.every(TIDY_SECONDS, "tidy", lambda: tidy(snapshots.current))
    service.answer(READ_PAGE, partial(with_agent, _read_page))
    service.answer(SAVE, partial(with_agent, library.save))
    service.durable.work(READ_BOOKMARKS, partial(with_agent, library.read_bookmarks), tries=BOOKMARK_TRIES)
    service.answer(TRY_MODEL, partial(try_model, service.data))
    service.answer(DIAGNOSTICS, diagnostics)


async def _read_page(agent: Agent, request: ReadRequest) -> PageChunk | NotRead:
    if request.person:
        return await library.read_item(agent.database, request)
    return await read_chunk(agent.reader, request)


def _log_warnings(agent: Agent) -> None:
    for warning in warnings(agent.config, agent.data):
        log.warning(f"{warning.detail}; {warning.fix}")
