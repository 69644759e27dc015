"""The model as one run sees it: how much fits, what to send, and what to do about an error."""

from __future__ import annotations

import asyncio
import importlib
import re
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Protocol

from prometheus_client import Counter

from fourgot.config.fetch import FetchSettings
from fourgot.config.research import ProfileSettings
from fourgot.errors import OperatorError
from fourgot_research.llm.dialect import Dialect
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.probing import Abilities
from fourgot_research.llm.reply import Message, Reply
from fourgot_research.llm.thinking import thinks_unannounced

if TYPE_CHECKING:
    from fourgot_research.llm.endpoint import Endpoint

BYTES_PER_TOKEN = 3.5  # English takes about 4.3; an overflow corrects the estimate for denser text
LISTED_MODELS = 20
THINKS_UNANNOUNCED = re.compile(r"\br1\b|qwq|thinking", re.I)  # their templates open <think> themselves
MAX_REPAIRS = 5
RETRIES = {"rate-limit": 2, "unreachable": 1, "broken": 1}

REQUESTS = Counter("fourgot_model_requests", "Requests to the language model", ["outcome"])

# The messages and tools that fit into so many bytes.
Prompt = Callable[[int], tuple[list[Message], list[Message]]]


async def open_endpoint(name: str, profile: ProfileSettings, fetch: FetchSettings) -> Endpoint:
    # `openai` is large and slow to load: only an instance with a model does, and not on the event loop.
    await asyncio.to_thread(importlib.import_module, "fourgot_research.llm.endpoint")
    from fourgot_research.llm.endpoint import Endpoint

    assert profile.provider
    try:
        return Endpoint(profile.provider, profile, fetch)
    except OperatorError as error:
        raise OperatorError(f'{error} (profile "{name}")') from None


class Caller(Protocol):
    def attempt(
        self, model: Model, request: dict[str, Any], reply: Reply
    ) -> AbstractAsyncContextManager[object]:
        """Surrounds each request, while `reply` is filled."""

    async def wait_to_retry(self, error: ModelError) -> bool:
        """False to give up instead."""


class Silence:
    """Ends the requests to a model that sends nothing for too long, be it at the start or half way.

    A home server takes requests in turn, so output for one of a run's requests counts for all of them.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._timeouts: set[asyncio.Timeout] = set()

    @asynccontextmanager
    async def limit(self, reply: Reply) -> AsyncIterator[None]:
        reply.on_output = self._start_again
        self._timeouts.add(timeout := asyncio.timeout(self._seconds))
        try:
            async with timeout:
                yield
        except TimeoutError:
            said = f"The model sent nothing for max-silence-seconds ({self._seconds:g})."
            raise ModelError("silent", said) from None
        finally:
            self._timeouts.remove(timeout)

    def _start_again(self) -> None:
        for timeout in self._timeouts:
            if not timeout.expired():
                timeout.reschedule(asyncio.get_running_loop().time() + self._seconds)


class Model:
    def __init__(
        self, endpoint: Endpoint, settings: ProfileSettings, abilities: Abilities, dialect: Dialect
    ) -> None:
        self.name = endpoint.model
        self.endpoint = endpoint
        self.dialect = dialect
        self.settings = settings
        self.abilities = abilities
        self.silence = Silence(settings.max_silence_seconds or settings.max_runtime_seconds / 2)

    @property
    def window(self) -> int:
        stated = self.settings.context_tokens or self.abilities.context_tokens
        stated = stated or self.endpoint.defaults.context_tokens
        return min(stated, self.dialect.context_tokens or stated)

    @property
    def output_tokens(self) -> int:
        return min(self.settings.max_output_tokens, self.window // 4)

    @property
    def prompt_bytes(self) -> int:
        return int((self.window - self.output_tokens) * BYTES_PER_TOKEN)

    @property
    def calls_tools(self) -> bool:
        return self.abilities.tools and self.dialect.tools

    async def ask(self, prompt: Prompt, tool_names: Collection[str], caller: Caller) -> Reply:
        """A finished reply, or ModelError once repairing the request and trying again have not helped."""
        retries, repairs = dict(RETRIES), MAX_REPAIRS
        while True:
            request = self._request(*await asyncio.to_thread(prompt, self.prompt_bytes))
            reply = Reply(self.dialect.thinks_unannounced or bool(THINKS_UNANNOUNCED.search(self.name)))
            try:
                async with caller.attempt(self, request, reply):
                    await self._complete(request, reply)
                    reply.finish(tool_names)
                    if reply.declined:
                        raise ModelError("declined", "The model declined to answer.")
            except ModelError as error:
                if error.kind != "budget":  # then no request was made
                    REQUESTS.labels(error.kind).inc()
                if repairs and self._repair(error, request):
                    repairs -= 1
                elif retries.get(error.kind) and await caller.wait_to_retry(error):
                    retries[error.kind] -= 1
                else:
                    raise
            else:
                REQUESTS.labels("ok").inc()
                return reply

    def _request(self, messages: list[Message], tools: list[Message]) -> dict[str, Any]:
        defaults = self.endpoint.defaults
        optional = {defaults.output_cap: self.output_tokens, **defaults.body, **self.settings.extra_fields()}
        essential = {"model": self.name, "messages": messages, "stream": True}
        return self.dialect.reword(optional | essential | ({"tools": tools} if tools else {}))

    async def _complete(self, request: dict[str, Any], reply: Reply) -> None:
        try:
            await self.endpoint.complete(request, reply)
        except ModelError as error:
            if error.kind == "model":
                raise ModelError("model", f"{await self._offered_models()} ({error})") from None
            if error.kind == "no-tools":
                self.dialect.tools = False
            raise
        self.dialect.thinks_unannounced |= thinks_unannounced(reply.content)

    def _repair(self, error: ModelError, request: dict[str, Any]) -> bool:
        """Whether `error` has taught something that makes the request worth another try."""
        if error.kind == "overflow":
            return self.dialect.shrink(error, self.window)
        return error.kind == "refused" and self.dialect.repair(error, request)

    async def _offered_models(self) -> str:
        wanted = self.name
        if not (offered := await self.endpoint.models()):
            return f'The provider has no model "{wanted}" and lists none; check base-url.'
        nearest = get_close_matches(wanted, offered, LISTED_MODELS, cutoff=0)
        more = f" and {len(offered) - len(nearest)} more" if len(offered) > len(nearest) else ""
        return f'The provider has no model "{wanted}". It offers {", ".join(nearest)}{more}.'
