"""Finding a model server on this machine."""

import asyncio
from typing import NamedTuple

import msgspec

from fourgot.config.research import Provider

ASK_SECONDS = 2
MAX_BYTES = 4 * 1024 * 1024


class ModelServer(NamedTuple):
    name: str
    provider: Provider
    base_url: str


class Model(msgspec.Struct):
    id: str


class Listing(msgspec.Struct):
    data: list[Model] | None = None


LOCAL_SERVERS = (
    ModelServer("Ollama", "ollama", "http://localhost:11434/v1"),
    ModelServer("llama.cpp", "custom", "http://localhost:9931/v1"),
    ModelServer("llama.cpp", "custom", "http://localhost:8080/v1"),  # its default until build 11669
    ModelServer("LM Studio", "custom", "http://localhost:1234/v1"),
)


async def find_models(servers: tuple[ModelServer, ...]) -> list[tuple[ModelServer, str]]:
    listed = await asyncio.gather(*map(_models_of, servers))
    return [(server, model) for server, models in zip(servers, listed, strict=True) for model in models]


async def _models_of(server: ModelServer) -> list[str]:
    import aiohttp

    try:
        async with (
            asyncio.timeout(ASK_SECONDS),
            aiohttp.request(
                "GET", f"{server.base_url.rstrip('/')}/models", raise_for_status=True
            ) as response,
        ):
            body = await response.read() if (response.content_length or 0) <= MAX_BYTES else b""
        models = [model.id for model in msgspec.json.decode(body, type=Listing).data or ()]
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return []
    # 4got itself shares llama.cpp's port and protocol, and an embedding model cannot write.
    return [] if "4got" in models else [model for model in models if "embed" not in model.lower()]
