"""What `4got doctor` says about the local models. It runs those that are there, and fetches none."""

from collections.abc import AsyncIterator
from pathlib import Path

from fourgot.config import Config
from fourgot.service.diagnostics import Diagnostic
from fourgot_research.inference.service import LocalModels


async def check(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    async with LocalModels(lambda: config, data) as models:
        for found in await models.try_out():
            yield found
