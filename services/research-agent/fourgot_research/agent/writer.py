"""A run's language model, within the day's budget. When it fails, its profile's fallback takes over."""

from __future__ import annotations

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import json
from prometheus_client import Counter

from fourgot.bus import Bus
from fourgot.config.research import ResearchSettings
from fourgot.errors import OperatorError
from fourgot.messages.notices import Notice, notice, verbatim
from fourgot.messages.research import ResearchRequest
from fourgot.tiers import reaches
from fourgot_research.agent.metaprompt import default_metaprompt, read_metaprompt
from fourgot_research.llm.dialect import recall_dialect, remember_dialect
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Message, Reply
from fourgot_research.llm.session import BYTES_PER_TOKEN, Model, Prompt
from fourgot_research.run.budget import Allowances, Budget, allowances_for
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.sources.sources import Sources

if TYPE_CHECKING:
    from fourgot_research.llm.endpoint import Endpoint

log = logging.getLogger(__name__)

T = TypeVar("T")

TOKENS = Counter("fourgot_research_tokens", "Tokens spent; estimated where the provider reports none")

RATE_LIMIT_SECONDS = 2  # when the provider does not say
# Other errors may quote the prompt, and with it the question.
SAFE_TO_LOG = ("key", "credit", "model", "unreachable", "silent", "budget")
MAY_WORK_NEXT_TIME = ("empty", "loop", "refused", "declined")  # these cost a report one part, not the rest


@dataclass(frozen=True)
class LanguageModels:
    """What all runs share."""

    settings: ResearchSettings
    endpoints: dict[str, Endpoint]  # by profile; one with no provider has none
    budget: Budget
    bus: Bus
    data: Path


class Writer:
    def __init__(
        self,
        shared: LanguageModels,
        request: ResearchRequest,
        sources: Sources,
        record: Record,
        feed: Feed,
        deadline: Deadline,
    ) -> None:
        self.may_see_private = True  # until a fallback takes over that the operator has not cleared for it
        self._shared = shared
        self._settings = shared.settings
        self._request = request
        self._sources = sources
        self._record = record
        self._feed = feed
        self._deadline = deadline
        self._models: dict[str, Model] = {}  # by profile
        self._profile: str | None = None  # whose model is asked next
        if not request.quotes_only:
            self._use(request.profile)
        elif request.profile in shared.endpoints:
            record.remark(notice("sign-in-for-more"))

    @property
    def available(self) -> bool:
        return self._profile is not None

    def metaprompt(self) -> str:
        try:
            return read_metaprompt(self._shared.data)
        except OperatorError as error:
            log.error("using the default metaprompt", extra={"reason": str(error)})
            self._record.add_cause(notice("default-metaprompt-used", error=str(error)))
            return default_metaprompt()

    async def prepare(self) -> Model | None:
        """The model to ask, once its server has said what it can do."""
        if (name := self._profile) is None:
            return None
        if name not in self._models:
            endpoint, profile = self._shared.endpoints[name], self._settings.profiles()[name]
            dialect = await recall_dialect(self._shared.bus, profile)
            self._models.setdefault(name, Model(endpoint, profile, await endpoint.abilities(), dialect))
        return self._models[name]

    async def with_fallback(self, task: Callable[[Model], Awaitable[T]]) -> T | None:
        """What `task` makes of the first model that does not fail it. None when no model is left."""
        while True:
            async with self._deadline.timeout():
                model = await self.prepare()
            if model is None:
                return None
            try:
                return await task(model)
            except ModelError as error:
                if self._profile == self._profile_of(model):  # or a parallel request has handed over
                    await self._hand_over(model, error)

    async def ask(self, model: Model, prompt: Prompt, tool_names: Collection[str] = ()) -> Reply:
        """A reply that has text or calls, or ModelError."""
        reply = await model.ask(prompt, tool_names, self)
        await remember_dialect(self._shared.bus, model.settings, model.dialect)
        return reply

    async def complete(self, messages: Callable[[int], list[Message]]) -> Reply | None:
        """One plain request of a deep report. `messages` gets the bytes that there is room for."""
        if self.available and self._record.run.tokens >= (limit := self._settings.deep.max_tokens):
            self._profile = None
            cause = notice("limit-was-reached", setting="max-tokens", value=f"{limit:,}")
            self._record.step_down(notice("report-out-of-tokens"), cause)

        async def write(model: Model) -> Reply | None:
            try:
                return await self.ask(model, lambda room: (messages(room), []))
            except ModelError as error:
                if error.kind not in MAY_WORK_NEXT_TIME or self._fallback_of(model):
                    raise
                self._record.step_down(notice("report-part-failed"), verbatim(str(error)))
                return None

        return await self.with_fallback(write)

    def step_down(self, error: ModelError) -> Notice:
        """What the provider said goes to the admin alone."""
        self._record.step_down(reason := notice("model-failed", kind=error.kind), verbatim(str(error)))
        cause = {"cause": str(error)} if error.kind in SAFE_TO_LOG else {}
        log.warning("research stepped down", extra={"reason": error.kind, **cause})
        return reason

    def report_cut_off(self, reply: Reply) -> None:
        if reply.finish_reason == "length":
            self._record.remark(notice("cut-off-at-output-limit"))
            self._record.add_cause(notice("output-limit-was-reached"))
        elif reply.finish_reason == "content_filter":
            self._record.remark(cut_off := notice("cut-off-by-filter"))
            self._record.add_cause(cut_off)

    @asynccontextmanager
    async def attempt(self, model: Model, request: dict[str, Any], reply: Reply) -> AsyncIterator[None]:
        allowances = allowances_for(self._settings, self._profile_of(model), self._request)
        await self._shared.budget.check(allowances)
        # What is written with no source at hand, or for one part of a report, is not yet the answer.
        is_shown = self._sources.all and self._request.depth != "deep"
        try:
            async with (
                self._feed.drafting(reply.draft if is_shown else lambda: ""),
                model.silence.limit(reply),
            ):
                yield
            _require_content(request, reply)
        except ModelError:
            await self._feed.draft("")
            raise
        finally:
            if reply.started:
                size = len(json.encode([request, reply.content, reply.as_sent()]))
                self._spend(allowances, reply.tokens or int(size / BYTES_PER_TOKEN))

    async def wait_to_retry(self, error: ModelError) -> bool:
        """False if waiting would leave too little time for the answer."""
        wait = error.wait
        if wait is None:
            wait = RATE_LIMIT_SECONDS if error.kind == "rate-limit" else 0
        if wait > self._deadline.seconds_left / 2:
            return False
        if wait >= 1:
            await self._feed.say(notice("model-is-busy", seconds=math.ceil(wait)))
            await self._feed.eta(math.ceil(wait), notice("job-waiting-for-the-model"))
        await asyncio.sleep(wait)
        return True

    def _use(self, profile: str | None) -> None:
        self._profile = profile if profile in self._shared.endpoints else None
        if self._profile:
            self._record.run.details.model = self._shared.endpoints[self._profile].model

    def _profile_of(self, model: Model) -> str:
        return next(name for name, known in self._models.items() if known is model)

    async def _hand_over(self, failed: Model, error: ModelError) -> None:
        record = self._record
        reason = self.step_down(error)
        record.run.stepped_down = True
        if fallback := self._fallback_of(failed):
            self.may_see_private &= self._may_share(failed, fallback)
        self._use(fallback)
        record.save_soon()
        await self._feed.draft("")
        if self.available:
            fallback = record.run.details.model
            record.reasons = [
                notice("fallback-took-over", reason=reason, fallback=fallback, model=failed.name)
            ]
            await self._feed.say(*record.reasons)

    def _fallback_of(self, failed: Model) -> str | None:
        """The next profile that the visitor may use, and that may see what the run has read."""
        _, *fallbacks = self._settings.fallback_chain(self._profile_of(failed))
        for name in fallbacks:
            is_allowed = reaches(self._request.tier, self._settings.profiles()[name].require)
            if name not in self._shared.endpoints or name in self._request.barred_profiles or not is_allowed:
                continue
            if not self._sources.private_origins or self._may_share(failed, name):
                return name
            self._record.add_cause(notice("fallback-gets-no-private-data", profile=name))
        return None

    def _may_share(self, failed: Model, fallback: str) -> bool:
        is_same_server = self._shared.endpoints[fallback].url == failed.endpoint.url
        return is_same_server or failed.settings.fallback_private_data

    def _spend(self, allowances: Allowances, tokens: int) -> None:
        TOKENS.inc(tokens)
        self._shared.budget.spend(allowances, tokens)
        self._record.run.tokens += tokens
        self._record.save_soon()


def _require_content(request: dict[str, Any], reply: Reply) -> None:
    if reply.text or (reply.calls and "tools" in request):
        return
    if reply.finish_reason == "content_filter":
        raise ModelError("refused", "The provider's content filter withheld the whole answer.")
    spent = "; it spent max-output-tokens on thinking" if reply.finish_reason == "length" else ""
    raise ModelError("empty", f"The model wrote no answer{spent}.")
