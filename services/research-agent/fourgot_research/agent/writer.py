"""A run's language model, within the day's budget. When it fails, its profile's fallback takes over."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from msgspec import json
from prometheus_client import Counter

from fourgot.messages.research import ResearchRequest
from fourgot.tiers import reaches
from fourgot_research.agent.reasons import REASONS
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.memory import recall_dialect, remember_dialect
from fourgot_research.llm.reply import Message, Reply
from fourgot_research.llm.session import BYTES_PER_TOKEN, Model, Prompt
from fourgot_research.run.budget import Allowances, allowances_for
from fourgot_research.run.deadline import Deadline
from fourgot_research.run.feed import Feed
from fourgot_research.run.record import Record
from fourgot_research.snapshot import Agent
from fourgot_research.sources.sources import Sources

log = logging.getLogger(__name__)

T = TypeVar("T")

TOKENS = Counter("fourgot_research_tokens", "Tokens spent; estimated where the provider reports none")

RATE_LIMIT_SECONDS = 2  # when the provider does not say
# Other errors may quote the prompt, and with it the question.
SAFE_TO_LOG = ("key", "credit", "model", "unreachable", "silent", "budget")
MAY_WORK_NEXT_TIME = ("empty", "loop", "refused")  # these cost a report one part, not the rest


class Writer:
    def __init__(
        self,
        agent: Agent,
        request: ResearchRequest,
        record: Record,
        feed: Feed,
        sources: Sources,
        deadline: Deadline,
    ) -> None:
        self._agent = agent
        self._settings = agent.config.ai_research
        self._request = request
        self._record = record
        self._feed = feed
        self._sources = sources
        self._deadline = deadline
        self._models: dict[str, Model] = {}  # by profile
        self._profile: str | None = None  # whose model is asked next
        self._use(request.profile)
        self.is_configured = self.available
        self.may_see_private = True  # until a fallback takes over that the operator has not cleared for it

    @property
    def available(self) -> bool:
        return self._profile is not None

    async def prepare(self) -> Model | None:
        """The model to ask, once its server has said what it can do."""
        if (name := self._profile) is None:
            return None
        if name not in self._models:
            endpoint, profile = self._agent.endpoints[name], self._settings.profiles()[name]
            dialect = await recall_dialect(self._agent.bus, profile)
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
        await remember_dialect(self._agent.bus, model.settings, model.dialect)
        return reply

    async def complete(self, messages: Callable[[int], list[Message]]) -> Reply | None:
        """One plain request of a deep report. `messages` gets the bytes that there is room for."""
        if self.available and self._record.run.tokens >= (limit := self._settings.deep.max_tokens):
            self._profile = None
            self._record.step_down(
                "The report reached its limit of tokens.", f"It spent max-tokens ({limit:,})."
            )

        async def write(model: Model) -> Reply | None:
            try:
                return await self.ask(model, lambda room: (messages(room), []))
            except ModelError as error:
                if error.kind not in MAY_WORK_NEXT_TIME or self._fallback_of(model):
                    raise
                self._record.step_down("The model failed at a part of the report.", str(error))
                return None

        return await self.with_fallback(write)

    def step_down(self, error: ModelError) -> None:
        self._record.step_down(REASONS[error.kind], str(error))
        cause = {"cause": str(error)} if error.kind in SAFE_TO_LOG else {}
        log.warning("research stepped down", extra={"reason": error.kind, **cause})

    @asynccontextmanager
    async def attempt(self, model: Model, request: dict[str, Any], reply: Reply) -> AsyncIterator[None]:
        allowances = allowances_for(self._settings, self._profile_of(model), self._request)
        await self._agent.budget.check(allowances)
        # What is written with no source at hand, or for one part of a report, is not yet the answer.
        is_shown = self._sources.documents and self._request.depth != "deep"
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
            await self._feed.say(f"The model is busy; trying again in {math.ceil(wait)} s.")
            await self._feed.eta(math.ceil(wait), "waiting for the model")
        await asyncio.sleep(wait)
        return True

    def _use(self, profile: str | None) -> None:
        self._profile = profile if profile in self._agent.endpoints else None
        if self._profile:
            self._record.run.details.model = self._agent.endpoints[self._profile].model

    def _profile_of(self, model: Model) -> str:
        return next(name for name, known in self._models.items() if known is model)

    async def _hand_over(self, failed: Model, error: ModelError) -> None:
        record = self._record
        self.step_down(error)
        record.run.stepped_down = True
        if fallback := self._fallback_of(failed):
            self.may_see_private &= self._may_share(failed, fallback)
        self._use(fallback)
        record.save_soon()
        await self._feed.draft("")
        if self.available:
            record.note += f" The fallback, {record.run.details.model}, took over from {failed.name}."
            await self._feed.say(record.note)

    def _fallback_of(self, failed: Model) -> str | None:
        """The next profile that the visitor may use, and that may see what the run has read."""
        _, *fallbacks = self._settings.fallback_chain(self._profile_of(failed))
        for name in fallbacks:
            is_allowed = reaches(self._request.tier, self._settings.profiles()[name].require)
            if name not in self._agent.endpoints or not is_allowed:
                continue
            if not self._sources.private or self._may_share(failed, name):
                return name
            self._record.add_cause(f'Profile "{name}" gets no private data without fallback-private-data.')
        return None

    def _may_share(self, failed: Model, fallback: str) -> bool:
        is_same_server = self._agent.endpoints[fallback].url == failed.endpoint.url
        return is_same_server or failed.settings.fallback_private_data

    def _spend(self, allowances: Allowances, tokens: int) -> None:
        TOKENS.inc(tokens)
        self._agent.budget.spend(allowances, tokens)
        self._record.run.tokens += tokens
        self._record.save_soon()


def _require_content(request: dict[str, Any], reply: Reply) -> None:
    if reply.text or (reply.calls and "tools" in request):
        return
    if reply.finish_reason == "content_filter":
        raise ModelError("refused", "The provider's content filter withheld the whole answer.")
    spent = "; it spent max-output-tokens on thinking" if reply.finish_reason == "length" else ""
    raise ModelError("empty", f"The model wrote no answer{spent}.")
