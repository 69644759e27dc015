"""What the agent makes from its settings. A reload replaces it; a run keeps the one that it began with."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.config.research import ProfileSettings
from fourgot.errors import OperatorError
from fourgot.store.runs import Runs
from fourgot.store.threads import Threads
from fourgot_research.agent.metaprompt import read_metaprompt
from fourgot_research.documents.extractors import Extractors
from fourgot_research.inference import LocalModels
from fourgot_research.run.budget import Budget
from fourgot_research.run.record import Recorder
from fourgot_research.sources.reader import Reader

if TYPE_CHECKING:
    from fourgot_research.llm.endpoint import Endpoint


@dataclass(frozen=True)
class Resources:
    """What lasts as long as the process."""

    data: Path
    bus: Bus
    runs: Runs
    threads: Threads
    recorder: Recorder
    budget: Budget
    extractors: Extractors
    local_models: LocalModels


@dataclass(frozen=True)
class Agent(Resources):
    config: Config
    reader: Reader
    endpoints: dict[str, Endpoint]  # by profile; one with no provider has none


@asynccontextmanager
async def build_agent(resources: Resources, config: Config) -> AsyncIterator[Agent]:
    settings = config.ai_research
    async with AsyncExitStack() as stack:
        endpoints = {
            name: await stack.enter_async_context(await open_endpoint(name, profile))
            for name, profile in settings.profiles().items()
            if settings.enabled and profile.provider
        }
        if endpoints:
            read_metaprompt(resources.data)  # a faulty one is better reported now than at the first run
        reader = Reader(config.fetch, resources.extractors, config.search.contact)
        await stack.enter_async_context(reader)
        yield Agent(**vars(resources), config=config, reader=reader, endpoints=endpoints)


async def open_endpoint(name: str, profile: ProfileSettings) -> Endpoint:
    # `openai` is large and slow to load: only an instance with a model does, and not on the event loop.
    await asyncio.to_thread(importlib.import_module, "fourgot_research.llm.endpoint")
    from fourgot_research.llm.endpoint import Endpoint

    assert profile.provider
    try:
        return Endpoint(profile.provider, profile)
    except OperatorError as error:
        raise OperatorError(f'{error} (profile "{name}")') from None
