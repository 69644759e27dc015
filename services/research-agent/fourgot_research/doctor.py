"""What `4got doctor` and start-up say about research."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from fourgot.config import Config
from fourgot.config.fetch import FetchSettings
from fourgot.config.research import DEFAULT_PROFILE, ProfileSettings
from fourgot.errors import OperatorError
from fourgot.service.diagnostics import Diagnostic
from fourgot.web.addresses import parse_address
from fourgot_research.agent.metaprompt import metaprompt_is_empty
from fourgot_research.inference.service import LocalModels
from fourgot_research.llm.dialect import Dialect
from fourgot_research.llm.errors import Kind, ModelError
from fourgot_research.llm.reply import Message, Reply
from fourgot_research.llm.session import Model, open_endpoint
from fourgot_research.tools import BUILT_IN

COMFORTABLE_WINDOW = 8000
TRIAL: list[Message] = [{"role": "user", "content": 'Call the send tool with the text "hello".'}]

FIXES: dict[Kind, str] = {
    "key": "put a valid key in `api-key`, or in the environment variable that it names",
    "credit": "add credit at the provider",
    "model": "set `model` to an id that the provider offers; if it has none, `base-url` may lack its /v1",
    "rate-limit": "wait a minute, or move to a plan with higher limits",
    "unreachable": "start the model's server, or correct `base-url`",
}
OTHER_FIX = "check `base-url`, `model` and `extra-body`"
TOOLS_FIX = "choose a model that calls tools, or turn them on in its server; it can answer without them"
WINDOW_FIX = "give the server a larger one (Ollama: OLLAMA_CONTEXT_LENGTH=16384; llama.cpp: -c 16384)"


def warnings(config: Config, data: Path) -> Iterator[Diagnostic]:
    settings, server = config.ai_research, config.server
    if not settings.enabled:
        return
    if settings.mode == "bash":
        detail = 'mode "bash" gives the model a shell on this host, and any page it reads can steer it'
        yield Diagnostic(
            "warning", "research", detail, 'use mode "lua" unless 4got runs in an isolated container'
        )
    for name, profile in settings.profiles().items():
        subject = _subject("research", name)
        if profile.provider is None and (profile.model or profile.api_key or profile.base_url):
            fix = 'add one, such as provider "custom" for any OpenAI-compatible API'
            yield Diagnostic("warning", subject, "the model is not used, as no `provider` is set", fix)
        is_open = _beyond_loopback(config) and not (profile.require or settings.require or server.require)
        if is_open and profile.provider and profile.api_key:
            detail = "anyone who can reach this instance can spend its API key"
            yield Diagnostic(
                "warning", subject, detail, 'add require "user" to ai-research, and hand out tokens'
            )
    if any(profile.provider for profile in settings.profiles().values()):
        yield from _check_metaprompt(data)


def _check_metaprompt(data: Path) -> Iterator[Diagnostic]:
    try:
        if metaprompt_is_empty(data):
            detail = "metaprompt.md is empty, so the default is used"
            yield Diagnostic("warning", "metaprompt", detail, "write one, or delete the file")
    except OperatorError as error:
        yield Diagnostic(
            "failure", "metaprompt", str(error), "correct the file, or delete it to use the default"
        )


async def check(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    settings = config.ai_research
    for warning in warnings(config, data):
        yield warning
    profiles = {name: profile for name, profile in settings.profiles().items() if profile.provider}
    if not (settings.enabled and profiles):
        state = "none is configured, so research quotes passages" if settings.enabled else "research is off"
        yield Diagnostic("ok", "model", state)
        return
    for name, profile in profiles.items():
        async for found in _check_profile(name, profile, config.fetch):
            yield found._replace(subject=_subject(found.subject, name))


async def check_local_models(config: Config, data: Path) -> AsyncIterator[Diagnostic]:
    """Runs those that are there, and fetches none."""
    async with LocalModels(lambda: config, data) as models:
        for found in await models.try_out():
            yield found


async def _check_profile(
    name: str, profile: ProfileSettings, fetch: FetchSettings
) -> AsyncIterator[Diagnostic]:
    async with await open_endpoint(name, profile, fetch) as endpoint:
        model = Model(endpoint, profile, await endpoint.abilities(), Dialect())
        try:
            async with asyncio.timeout(profile.max_runtime_seconds):
                reply = await _try(model)
        except TimeoutError:
            detail = f"{model.name} did not answer within {profile.max_runtime_seconds:g} s"
            yield Diagnostic(
                "failure", "model", detail, "raise `max-runtime-seconds`, or choose a faster model"
            )
            return
        except ModelError as error:
            yield Diagnostic("failure", "model", str(error), FIXES.get(error.kind, OTHER_FIX))
            return
    yield Diagnostic(
        "ok", "model", f"{model.name} answers" + (", and takes the key" if profile.api_key else "")
    )
    if reply.calls:
        yield Diagnostic("ok", "model's tools", "it calls them")
    else:
        yield Diagnostic("warning", "model's tools", "it did not call one when asked to", TOOLS_FIX)
    yield _window(model)


class _NoRetries:
    def attempt(self, *_: object) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    async def wait_to_retry(self, error: ModelError) -> bool:
        return False


async def _try(model: Model) -> Reply:
    """One small request, with the repairs that a run would make."""

    def prompt(_: int) -> tuple[list[Message], list[Message]]:
        return TRIAL, [BUILT_IN["send"].as_sent()] if model.calls_tools else []

    try:
        return await model.ask(prompt, ["send"], _NoRetries())
    except ModelError as error:
        if error.kind != "no-tools":
            raise
    return await model.ask(prompt, ["send"], _NoRetries())


def _subject(subject: str, profile: str) -> str:
    return subject if profile == DEFAULT_PROFILE else f'{subject} (profile "{profile}")'


def _window(model: Model) -> Diagnostic:
    subject, reported = "model's context window", model.abilities.context_tokens
    if reported and reported < model.window:
        detail = f"`context-tokens` is {model.window:,}, but the server reports {reported:,}"
        return Diagnostic(
            "warning", subject, detail, "remove `context-tokens`, or give the server a larger window"
        )
    if model.window < COMFORTABLE_WINDOW:
        return Diagnostic("warning", subject, f"{model.window:,} tokens hold few passages", WINDOW_FIX)
    origin = "as the server reports" if reported == model.window else "as configured or assumed"
    return Diagnostic("ok", subject, f"{model.window:,} tokens, {origin}")


def _beyond_loopback(config: Config) -> bool:
    server = config.server
    if server.public_url or server.trusted_proxies:
        return True
    host = os.environ.get("FOURGOT_HOST") or server.host
    try:
        return not parse_address(host).is_loopback
    except ValueError:
        return host != "localhost"
