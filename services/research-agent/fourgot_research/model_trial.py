"""Trying a model before it is saved, for `4got setup` and the admin panel."""

from pathlib import Path

from msgspec.structs import replace

from fourgot.errors import OperatorError
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.logs import redact
from fourgot.setup.files import SettingsFiles
from fourgot.setup.model import ModelChoice, set_model
from fourgot_research.doctor import check


async def try_model(data: Path, choice: ModelChoice) -> list[Diagnostic]:
    try:
        set_model(files := SettingsFiles(data), choice)
        config = files.load()
        alone = replace(config.ai_research, enabled=True, profile={}, fallback=None)
        found = [each async for each in check(replace(config, ai_research=alone), data)]
    except OperatorError as error:
        found = [Diagnostic("failure", "model", str(error))]
    return [each._replace(detail=redact(each.detail)) for each in found if each.subject.startswith("model")]
