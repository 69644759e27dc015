import asyncio
import logging
from contextlib import AsyncExitStack

from fourgot.config.load import database_url
from fourgot.messages.research import RESEARCH
from fourgot.service import Service
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot_research.doctor import warnings
from fourgot_research.job import run_job
from fourgot_research.metaprompt import read_metaprompt
from fourgot_research.reading import Reader
from fourgot_research.record import logging_failure
from fourgot_research.state import Agent

log = logging.getLogger(__name__)

TIDY_SECONDS = 30
RECORDING_SECONDS = 60  # beyond its deadline, for a run that waits on a slow database


async def main(service: Service) -> None:
    config, settings = service.config, service.config.ai_research
    for warning in warnings(config):
        log.warning(f"{warning.detail}; {warning.fix}")
    async with AsyncExitStack() as stack:
        endpoint = None
        if settings.enabled and settings.provider:
            from fourgot_research.model.endpoint import Endpoint  # only now is `openai` worth loading

            read_metaprompt(service.data)  # a faulty one is better reported now than at the first run
            endpoint = await stack.enter_async_context(Endpoint(settings.provider, settings))
        runs = Runs(await stack.enter_async_context(Database(database_url(config, service.data))))
        reader = await stack.enter_async_context(Reader(config.fetch))
        agent = Agent(config, service.data, service.bus, runs, reader, endpoint)
        service.work(
            RESEARCH,
            lambda request, _: run_job(agent, request),
            concurrency=settings.max_concurrent_runs,
            timeout=settings.max_runtime_seconds + RECORDING_SECONDS,
        )
        stack.callback(asyncio.create_task(_keep_tidy(runs, settings.keep_days)).cancel)
        await service.serve()


async def _keep_tidy(runs: Runs, keep_days: int) -> None:
    while True:
        await logging_failure(runs.tidy(keep_days))
        await asyncio.sleep(TIDY_SECONDS)
