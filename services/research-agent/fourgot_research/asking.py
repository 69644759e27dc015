"""One reply from the model: within the day's budget, shown as it is written, retried if that helps."""

from __future__ import annotations

import asyncio
import hashlib
import math
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import json
from prometheus_client import Counter
from redis.exceptions import RedisError

from fourgot import keys
from fourgot_research.model.dialect import Dialect
from fourgot_research.model.errors import ModelError
from fourgot_research.model.reply import Message, Reply
from fourgot_research.model.session import BYTES_PER_TOKEN, Model
from fourgot_research.state import Agent, Research

if TYPE_CHECKING:
    from fourgot_research.model.endpoint import Endpoint

REQUESTS = Counter("fourgot_model_requests", "Requests to the language model", ["outcome"])
TOKENS = Counter("fourgot_research_tokens", "Tokens spent; estimated where the provider reports none")

MAX_REPAIRS = 5
RETRIES = {"rate-limit": 2, "unreachable": 1, "broken": 1}
RATE_LIMIT_SECONDS = 2  # when the provider does not say
REMEMBER_SECONDS = 3600

# The messages and tools that fit into so many bytes.
Prompt = Callable[[int], tuple[list[Message], list[Message]]]


async def meet_model(agent: Agent, endpoint: Endpoint) -> Model:
    learned = None
    with suppress(RedisError):
        learned = await agent.bus.redis.get(_dialect_key(agent))
    dialect = json.decode(learned, type=Dialect) if learned else Dialect()
    return Model(endpoint, agent.config.ai_research, await endpoint.abilities(), dialect)


async def ask(research: Research, model: Model, prompt: Prompt, tool_names: Collection[str]) -> Reply:
    """A reply that has text or calls, or ModelError."""
    retries, repairs = dict(RETRIES), MAX_REPAIRS
    while True:
        await _check_budget(research)
        request = model.request(*await asyncio.to_thread(prompt, model.prompt_bytes))
        try:
            reply = await _attempt(research, model, request, tool_names)
        except ModelError as error:
            REQUESTS.labels(error.kind).inc()
            await research.feed.draft("")
            if repairs and model.mend(error, request):
                repairs -= 1
            elif retries.get(error.kind) and await _wait_out(research, error):
                retries[error.kind] -= 1
            else:
                raise
        else:
            REQUESTS.labels("ok").inc()
            await _remember(research.agent, model.dialect)
            return reply


async def _attempt(
    research: Research, model: Model, request: dict[str, Any], tool_names: Collection[str]
) -> Reply:
    reply = model.new_reply()
    try:
        # What is written with no source at hand will not become the answer.
        async with research.feed.drafting(reply.draft if research.library.documents else lambda: ""):
            await model.complete(request, reply)
    finally:
        if reply.started:
            size = len(json.encode([request, reply.content, reply.as_sent()]))
            tokens = reply.tokens or int(size / BYTES_PER_TOKEN)
            research.record.spend(tokens)
            TOKENS.inc(tokens)
    reply.finish(tool_names)
    if not reply.text and not (reply.calls and "tools" in request):
        spent = "; it spent max-output-tokens on thinking" if reply.finish_reason == "length" else ""
        raise ModelError("empty", f"The model wrote no answer{spent}.")
    return reply


async def _check_budget(research: Research) -> None:
    budget = research.agent.config.ai_research.tokens_per_day
    if budget and await research.record.spent_today() >= budget:
        raise ModelError("budget", f"tokens-per-day ({budget:,}) is used up until midnight UTC.")


async def _wait_out(research: Research, error: ModelError) -> bool:
    """False if waiting would leave too little time for the answer."""
    wait = error.wait
    if wait is None:
        wait = RATE_LIMIT_SECONDS if error.kind == "rate-limit" else 0
    if wait > research.seconds_left / 2:
        return False
    if wait >= 1:
        await research.feed.say(f"The model is busy; trying again in {math.ceil(wait)} s.")
        await research.feed.eta(math.ceil(wait), "waiting for the model")
    await asyncio.sleep(wait)
    return True


async def _remember(agent: Agent, dialect: Dialect) -> None:
    # Only what has led to a reply is kept, and use does not extend it: a server may be upgraded.
    if dialect != Dialect():
        with suppress(RedisError):
            key = _dialect_key(agent)
            saving = agent.bus.redis.pipeline().set(key, json.encode(dialect), keepttl=True)
            await saving.expire(key, REMEMBER_SECONDS, nx=True).execute()


def _dialect_key(agent: Agent) -> str:
    settings = agent.config.ai_research
    identity = (
        settings.provider,
        settings.base_url,
        settings.model,
        settings.context_tokens,
        settings.extra_body,
    )
    return keys.model_quirks(hashlib.sha256(json.encode(identity)).hexdigest()[:16])
