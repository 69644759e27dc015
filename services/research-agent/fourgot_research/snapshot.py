"""What the agent makes from its settings. A reload replaces it; a run keeps the one that it began with."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot_research.agent.writer import LanguageModels
from fourgot_research.documents.extractors import Extractors
from fourgot_research.inference.service import LocalModels
from fourgot_research.llm.session import open_endpoint
from fourgot_research.run.budget import Budget
from fourgot_research.run.record import Recorder
from fourgot_research.sources.reader import Reader


@dataclass(frozen=True)
class Resources:
    """What lasts as long as the process."""

    data: Path
    bus: Bus
    database: Database
    runs: Runs
    recorder: Recorder
    budget: Budget
    extractors: Extractors
    local_models: LocalModels


@dataclass(frozen=True)
class Agent(Resources):
    config: Config
    reader: Reader
    language_models: LanguageModels

    def warm(self) -> None:
        """Start loading what a run needs, so that it loads while the run searches."""
        if self.config.ai_research.enabled:
            self.reader.warm()
            self.local_models.warm("ranker")
            self.local_models.warm("reader")


@asynccontextmanager
async def build_agent(resources: Resources, config: Config) -> AsyncIterator[Agent]:
    settings = config.ai_research
    async with AsyncExitStack() as stack:
        endpoints = {
            name: await stack.enter_async_context(await open_endpoint(name, profile, config.fetch))
            for name, profile in settings.profiles().items()
            if settings.enabled and profile.provider and not (profile.api_key and profile.api_key.is_lost)
        }
        reader = Reader(config.fetch, resources.extractors, config.search.contact)
        await stack.enter_async_context(reader)
        models = LanguageModels(settings, endpoints, resources.budget, resources.bus, resources.data)
        yield Agent(**vars(resources), config=config, reader=reader, language_models=models)
