"""The models as runs use them. Where a model cannot help, the result is None, and words have to do."""

import asyncio
import logging
import math
import os
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from fourgot.config import Config
from fourgot.service.children import tethered
from fourgot.service.diagnostics import Diagnostic
from fourgot_research.inference.cache import (
    LocalModel,
    configured_model,
    hub_environment,
    missing_library,
    needed_models,
)
from fourgot_research.inference.process import ModelProcess
from fourgot_research.inference.protocol import Logits, Pair, Request, Role

log = logging.getLogger(__name__)

PAIRS_A_REQUEST = 8  # between requests, other runs get their turn
MAX_CHARACTERS = 4000  # of each text: more than a model reads
TRIAL_SECONDS = 30
WATCH_SECONDS = 2.0
RETRY_SECONDS = 900.0
FETCH_SECONDS = 4 * 3600
PREPARE = (sys.executable, "-P", "-m", "fourgot_research.inference.prepare")
PLATFORM_FIX = "they need 64-bit Linux with glibc, or macOS 14 on Apple silicon; elsewhere, use the image"
MEANWHILE: dict[Role, str] = {
    "ranker": "passages are chosen by their words",
    "multilingual-ranker": "passages in other languages are chosen by their words",
    "reader": "no words of a quote are highlighted",
    "checker": "claims are checked by their words",
}


class AnswerSpan(NamedTuple):
    """The characters of a passage that best answer a question. A margin above 0 beats "no answer"."""

    start: int
    end: int
    margin: float


class Entailment(NamedTuple):
    """How likely it is that a passage supports a claim, and that it contradicts it."""

    supports: float
    contradicts: float


class LocalModels:
    def __init__(self, config: Callable[[], Config], data: Path) -> None:
        """`config` gives the current settings, so that one instance outlasts every reload."""
        self._config = config
        self._data = data
        self._process = ModelProcess()
        self._tasks: list[asyncio.Task[None]] = []
        self._failures: dict[LocalModel, str] = {}
        self._met_other_language = False
        self._is_fetching = False

    async def __aenter__(self) -> Self:
        self._tasks.append(asyncio.create_task(self._process.run()))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def fetch_in_background(self) -> None:
        self._is_fetching = True
        self._tasks.append(asyncio.create_task(self._keep_fetched()))

    def warm(self, role: Role) -> None:
        """Have the model load now, while there is something else to wait for."""
        if model := self._usable(role, "en"):
            self._process.ask(Request(role, str(model.folder), []))

    async def rank(
        self, question: str, passages: Sequence[str], seconds: float = 30, *, language: str
    ) -> list[float] | None:
        """How well each passage answers the question, in log-odds. Each ranker has its own scale."""
        pairs = [(question, passage) for passage in passages]
        model = self._usable("ranker", language)
        if not model and language != "en":
            self._met_other_language = True
            model = self._usable("multilingual-ranker", language)
        scored = await self._run(model, pairs, seconds)
        return None if scored is None else [logits[-1] - sum(logits[:-1]) for logits in scored]

    async def read(
        self, question: str, passages: Sequence[str], seconds: float = 30, *, language: str
    ) -> list[AnswerSpan] | None:
        pairs = [(question, passage) for passage in passages]
        spans = await self._run(self._usable("reader", language), pairs, seconds)
        return None if spans is None else [AnswerSpan(int(a), int(b), margin) for a, b, margin in spans]

    async def compare(
        self, pairs: Sequence[Pair], seconds: float = 30, *, language: str
    ) -> list[Entailment] | None:
        """What each passage says of its claim. A pair is the passage, then the claim."""
        scored = await self._run(self._usable("checker", language), pairs, seconds)
        return None if scored is None else [Entailment(*_softmax(logits)[:2]) for logits in scored]

    def status(self) -> list[Diagnostic]:
        if self._config().local_models.enabled and (library := missing_library()):
            detail = f"{library} is not installed, so text is matched by its words"
            return [Diagnostic("warning", "local models", detail, PLATFORM_FIX)]
        off = Diagnostic("ok", "local models", "off in the settings, so text is matched by its words")
        return [self._status(model) for model in self._needed()] or [off]

    async def try_out(self) -> list[Diagnostic]:
        """The status, after giving each model something to score."""
        for model in self._needed():
            if model.manifest():
                await self._run(model, [("Is this a test?", "It is a test.")], TRIAL_SECONDS)
        return self.status()

    def _needed(self) -> list[LocalModel]:
        config = self._config()
        is_fetched = bool(configured_model("multilingual-ranker", config, self._data).manifest())
        return needed_models(config, self._data, other_languages=is_fetched or self._met_other_language)

    def _status(self, model: LocalModel) -> Diagnostic:
        subject, meanwhile = f"local {model.role}", MEANWHILE[model.role]
        failure = self._failures.get(model) if model.manifest() else model.last_failure()
        if failure:
            fix = f"check local-models {{ {model.role} }}, then run `4got local-models fetch`"
            return Diagnostic("warning", subject, f"{model.name}: {failure}; for now {meanwhile}", fix)
        if not model.manifest() and self._is_fetching:
            return Diagnostic("ok", subject, f"{model.name} is being fetched; until then {meanwhile}")
        if not model.manifest():
            fix = "`4got serve` fetches it in the background; `4got local-models fetch` does so now"
            return Diagnostic("warning", subject, f"{model.name} is not fetched yet, so {meanwhile}", fix)
        return Diagnostic("ok", subject, f"{model.name} is ready")

    def _usable(self, role: Role, language: str) -> LocalModel | None:
        config = self._config()
        model = configured_model(role, config, self._data)
        manifest = model.manifest() if config.local_models.enabled and not missing_library() else None
        return model if manifest and (manifest.multilingual or language == "en") else None

    async def _run(
        self, model: LocalModel | None, pairs: Sequence[Pair], seconds: float
    ) -> list[Logits] | None:
        if model is None:
            return None
        pairs = [(_sendable(first), _sendable(second)) for first, second in pairs]
        scored: list[Logits] = []
        try:
            async with asyncio.timeout(seconds):
                for at in range(0, len(pairs), PAIRS_A_REQUEST):
                    request = Request(model.role, str(model.folder), pairs[at : at + PAIRS_A_REQUEST])
                    reply = await self._process.ask(request)
                    if isinstance(reply, str):
                        self._fail(model, reply)
                        return None
                    scored += reply
                    self._failures.pop(model, None)
        except TimeoutError:
            self._fail(model, "it was too slow for the last run")
            return None
        return scored

    def _fail(self, model: LocalModel, reason: str) -> None:
        if self._failures.get(model) != reason:
            log.warning(f"The {model.role} {model.name} is not used: {reason}")
        self._failures[model] = reason

    async def _keep_fetched(self) -> None:
        retry_at: dict[Path, float] = {}
        while True:
            for model in self._needed():
                if not model.manifest() and time.monotonic() >= retry_at.get(model.folder, 0):
                    had_its_try = await self._fetch_while_needed(model)
                    retry_at[model.folder] = time.monotonic() + RETRY_SECONDS * had_its_try
            await asyncio.sleep(WATCH_SECONDS)

    async def _fetch_while_needed(self, model: LocalModel) -> bool:
        """False if a reload did away with the model first."""
        async with asyncio.TaskGroup() as group:
            fetching = group.create_task(self._fetch(model))
            while not fetching.done() and model in self._needed():
                await asyncio.wait([fetching], timeout=WATCH_SECONDS)
            return not fetching.cancel()

    async def _fetch(self, model: LocalModel) -> None:
        environment = os.environ | hub_environment(self._config()) | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        command = ("nice", *PREPARE, model.role, model.name)
        try:
            async with (
                asyncio.timeout(FETCH_SECONDS),
                tethered(*command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, env=environment) as process,
            ):
                assert process.stdout
                async for line in process.stdout:
                    log.info(line.decode().strip())
        except (OSError, TimeoutError) as error:
            log.warning(f"Fetching the {model.role} ended early ({type(error).__name__})")
        if not model.manifest():
            reason = model.last_failure() or f"it could not be prepared in {model.folder.parent}"
            log.warning(f"The {model.role} {model.name} is not used: {reason}")


def _sendable(text: str) -> str:
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def _softmax(logits: Logits) -> list[float]:
    weights = [math.exp(logit - max(logits)) for logit in logits]
    return [weight / sum(weights) for weight in weights]
