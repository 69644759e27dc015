"""The configured API, over HTTP. Importing this loads `openai`, which takes a second."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, Self

import httpx2
import msgspec
import openai

from fourgot.config.fetch import FetchSettings
from fourgot.config.research import ProfileSettings, Provider
from fourgot.errors import OperatorError
from fourgot.web.outbound import proxy_for
from fourgot_research.llm.errors import Kind, ModelError, provider_error
from fourgot_research.llm.probing import Abilities, ModelList, probe
from fourgot_research.llm.providers import defaults_for
from fourgot_research.llm.reply import Reply
from fourgot_research.llm.text import is_looping
from fourgot_research.llm.thinking import without_stale_thinking
from fourgot_research.llm.wire import Chunk

CONNECT_SECONDS = 5
LOOK_UP_SECONDS = 3
PROBE_AGAIN_SECONDS = 60
MAX_REPLY_BYTES = 16 * 1024 * 1024
MAX_ANSWER_CHARACTERS = 100_000
EVENTS_AS_BYTES = {"content-type": "text/event-stream; charset=latin-1"}
NO_KEY = "none"  # given no key at all, the library would send OPENAI_API_KEY to any server


class Endpoint:
    def __init__(self, provider: Provider, settings: ProfileSettings, fetch: FetchSettings) -> None:
        self.defaults = defaults_for(provider, settings.model or "")
        self.model = settings.model or self.defaults.model
        self.url = (settings.base_url or self.defaults.base_url).rstrip("/").removesuffix("/chat/completions")
        key = settings.api_key.reveal().strip() if settings.api_key else ""
        if self.defaults.hosted and not key and not settings.base_url:
            raise OperatorError(f'provider "{provider}" needs an api-key in ai-research')
        if not (key.isascii() and key.isprintable()):
            raise OperatorError(
                "the api-key in ai-research holds a character that no key has; paste it again"
            )
        proxy = proxy_for(self.url, fetch)
        if proxy and proxy.startswith("socks4"):
            raise OperatorError("a hosted model cannot be reached through a SOCKS4 proxy; use socks5 or http")
        # The run has its own deadline. Tor takes a while to connect.
        timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS * (4 if proxy else 1))
        self._client = openai.AsyncOpenAI(
            api_key=key or NO_KEY,
            base_url=self.url,
            max_retries=0,
            timeout=timeout,
            http_client=openai.DefaultAsyncHttpxClient(proxy=proxy),
        )
        self._load_seconds = settings.max_runtime_seconds / 3
        self._abilities, self._probe_due = Abilities(), 0.0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def complete(self, body: dict[str, Any], reply: Reply) -> None:
        """Make one request and fill `reply` as it arrives. Raises ModelError."""
        body, reply.bound_to = without_stale_thinking(body)
        reply.model, reply.offered = self.model, body.get("tools", [])
        try:
            async with await self._client.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            ) as stream:
                await _read(stream.response, reply)
        except openai.APIStatusError as error:
            raise provider_error(error.status_code, error.body or "", error.response.headers) from None
        except (openai.APIConnectionError, httpx2.RequestError, OSError) as error:
            cause = type(error.__cause__ or error).__name__
            kind: Kind = "broken" if reply.started else "unreachable"
            raise ModelError(kind, f"The connection to the model's server failed ({cause}).") from None
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise ModelError("broken", "The reply is not a chat completion; check base-url.") from None

    async def models(self) -> list[str]:
        """The ids that the provider offers; none if it does not say."""
        with suppress(msgspec.ValidationError):
            listed = msgspec.convert(await self.look_up(f"{self.url}/models"), ModelList)
            return [model.id.removeprefix("models/") for model in listed.data]
        return []

    async def abilities(self) -> Abilities:
        if not self.defaults.hosted and time.monotonic() > self._probe_due:
            self._abilities = await probe(self.url, self.model, self)
            self._probe_due = time.monotonic() + PROBE_AGAIN_SECONDS
        return self._abilities

    async def look_up(self, url: str, *, body: object = None, loads_model: bool = False) -> object:
        with suppress(openai.OpenAIError, TimeoutError, ValueError):
            async with asyncio.timeout(self._load_seconds if loads_model else LOOK_UP_SECONDS):
                if body:
                    return await self._client.post(url, body=body, cast_to=object)
                return await self._client.get(url, cast_to=object)
        return None


async def _read(response: httpx2.Response, reply: Reply) -> None:
    if "json" in response.headers.get("content-type", ""):
        _take(b"".join([piece async for piece in _capped(response)]), reply)
        return
    # openai's own stream hides whether `[DONE]` came. Latin-1 hands on the bytes of a cut character.
    events = httpx2.Response(
        200, headers=EVENTS_AS_BYTES, content=_capped(response), request=response.request
    )
    async for event in httpx2.EventSource(events, max_event_size=None):
        data = event.data.encode("latin-1")
        if data.startswith(b"[DONE]"):
            return
        if event.event == "error":
            raise provider_error(0, _json_or_text(data.decode(errors="replace")), {})
        if data.strip():
            _take(data, reply)
    if reply.finish_reason is None:
        raise ModelError("broken", "The reply ended before it was complete; see the model server's log.")


async def _capped(response: httpx2.Response) -> AsyncIterator[bytes]:
    size = 0
    async for piece in response.aiter_bytes():
        if (size := size + len(piece)) > MAX_REPLY_BYTES:
            raise ModelError("refused", f"The reply was larger than {MAX_REPLY_BYTES // 1024**2} MB.")
        yield piece


def _take(data: bytes, reply: Reply) -> None:
    # msgspec's own parser refuses half a character, which the next chunk may complete.
    chunk = msgspec.convert(json.loads(data.decode(errors="surrogateescape")), Chunk)
    if error := chunk.error or (chunk.x_groq and chunk.x_groq.error):
        raise provider_error(0, {"error": error, "status_code": chunk.status_code}, {})
    reply.add(chunk)
    if reply.finish_reason == "error":
        raise ModelError("broken", "The server broke the reply off; see its log.")
    if len(reply.content) > MAX_ANSWER_CHARACTERS:
        raise ModelError("refused", f"The reply was longer than {MAX_ANSWER_CHARACTERS:,} characters.")
    if is_looping(reply.content):
        raise ModelError("loop", "The model wrote the same text over and over, and was stopped.")


def _json_or_text(data: str) -> object:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        return data
