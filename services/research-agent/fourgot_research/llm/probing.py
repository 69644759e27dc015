"""Asking a self-hosted server what its errors would never tell.

Ollama cuts a long prompt without a word, and llama.cpp drops tools that its template cannot show.
"""

import asyncio
from contextlib import suppress
from typing import Protocol
from urllib.parse import quote

from msgspec import Struct, ValidationError, convert

from fourgot_research.llm.providers import PROVIDERS


class Server(Protocol):
    async def look_up(self, url: str, *, body: object = None, loads_model: bool = False) -> object:
        """The JSON at `url`, or None. With a body, it is posted."""


class Abilities(Struct):
    context_tokens: int | None = None
    tools: bool = True


class LlamaMeta(Struct):
    n_ctx: int | None = None


class ListedModel(Struct):
    id: str
    meta: LlamaMeta | None = None
    max_model_len: int | None = None  # vLLM
    context_length: int | None = None
    loaded_context_length: int | None = None  # LM Studio, at its own path


class ModelList(Struct):
    data: list[ListedModel]


class LlamaProperties(Struct):
    chat_template_caps: dict[str, object]


class LoadedModel(Struct):
    name: str
    context_length: int | None = None


class OllamaProcesses(Struct):
    models: list[LoadedModel]


async def probe(url: str, model: str, server: Server) -> Abilities:
    root = url.removesuffix("/v1")
    places = f"{url}/models", f"{root}/api/v0/models", f"{root}/props", f"{root}/api/ps"
    listed, in_lm_studio, properties, processes = await asyncio.gather(*map(server.look_up, places))
    if isinstance(properties, dict) and "chat_template_caps" not in properties:  # llama.cpp's router
        properties = await server.look_up(f"{root}/props?model={quote(model)}", loads_model=True)
    found = Abilities()
    with suppress(ValidationError):
        models = convert(listed, ModelList).data
        for entry in models:
            if entry.id == model or len(models) == 1:  # llama.cpp answers to any name
                n_ctx = entry.meta.n_ctx if entry.meta else None
                found.context_tokens = n_ctx or entry.max_model_len or entry.context_length
    with suppress(ValidationError):
        windows = {entry.id: entry.loaded_context_length for entry in convert(in_lm_studio, ModelList).data}
        found.context_tokens = windows.get(model) or found.context_tokens
    with suppress(ValidationError):
        found.tools = (
            convert(properties, LlamaProperties).chat_template_caps.get("supports_tools") is not False
        )
    with suppress(ValidationError):
        if not (window := _ollama_window(processes, model)):  # it tells only of models that are loaded
            await server.look_up(f"{root}/api/generate", body={"model": model}, loads_model=True)
            window = _ollama_window(await server.look_up(f"{root}/api/ps"), model)
        found.context_tokens = window or PROVIDERS["ollama"].context_tokens
    return found


def _ollama_window(processes: object, model: str) -> int | None:
    loaded = {entry.name: entry.context_length for entry in convert(processes, OllamaProcesses).models}
    return loaded.get(model) or loaded.get(f"{model}:latest")
