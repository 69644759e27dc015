"""Choosing a language model: finding those that a server has, and writing the choice into the settings."""

import asyncio
from typing import Literal, NamedTuple

from msgspec import Struct, json

from fourgot.config.fetch import FetchSettings
from fourgot.config.research import Provider
from fourgot.errors import OperatorError
from fourgot.messages import Endpoint
from fourgot.service.diagnostics import Diagnostic
from fourgot.setup.files import RESEARCH, SettingsFiles

ProviderOrNone = Literal["none", Provider]
LOCAL_PROVIDERS = ("ollama", "custom")
ASK_SECONDS = 2


class ModelChoice(Struct):
    """What is left out stays as it is, unless the server changes."""

    provider: ProviderOrNone | None = None
    model: str | None = None
    base_url: str | None = None
    key: str | None = None


TRY_MODEL = Endpoint("research-agent", "try_model", ModelChoice, list[Diagnostic])


def set_model(files: SettingsFiles, choice: ModelChoice) -> None:
    current, key = files.load().ai_research, (choice.key or "").strip()
    provider = None if choice.provider == "none" else choice.provider or current.provider
    if (choice.model or key) and not provider:
        raise OperatorError("a model or a key needs --provider or --base-url too")
    # One server's key must not be sent to another.
    is_other_server = provider != current.provider or choice.base_url not in (None, current.base_url)
    if is_other_server:
        files.set(RESEARCH, "api-key", None)
    for name, value in (("provider", provider), ("model", choice.model), ("base-url", choice.base_url)):
        if value or is_other_server:
            files.set(RESEARCH, name, value or None)
    if key:
        files.set_key(RESEARCH, key, "model-key")


class ModelServer(NamedTuple):
    name: str
    provider: Provider
    base_url: str


LOCAL_SERVERS = (
    ModelServer("Ollama", "ollama", "http://localhost:11434/v1"),
    ModelServer("llama.cpp", "custom", "http://localhost:9931/v1"),
    ModelServer("llama.cpp", "custom", "http://localhost:8080/v1"),  # its default before build 11669
    ModelServer("LM Studio", "custom", "http://localhost:1234/v1"),
)


class _Listed(Struct):
    id: str


class _Listing(Struct):
    data: list[_Listed] | None = None


async def find_models(
    servers: tuple[ModelServer, ...], fetch: FetchSettings
) -> list[tuple[ModelServer, str]]:
    listed = await asyncio.gather(*(_models_of(server, fetch) for server in servers))
    return [(server, model) for server, models in zip(servers, listed, strict=True) for model in models]


async def _models_of(server: ModelServer, fetch: FetchSettings) -> list[str]:
    from fourgot.web.guarded import FetchError, GuardedClient
    from fourgot.web.outbound import trusting

    url = f"{server.base_url.rstrip('/')}/models"
    try:
        async with GuardedClient(trusting(url, fetch)) as client:
            body = (await client.get(url, timeout=ASK_SECONDS)).body
        models = [model.id for model in json.decode(body, type=_Listing).data or ()]
    except (FetchError, ValueError):
        return []
    # 4got itself shares llama.cpp's older port and its protocol, and an embedding model cannot write.
    return [] if "4got" in models else [model for model in models if "embed" not in model.lower()]
