"""OpenAI's Chat Completions protocol."""

import time
from typing import Any

from aiohttp import web
from msgspec import Struct

from fourgot_gateway.programs.messages import Message
from fourgot_gateway.programs.models import run_parameters
from fourgot_gateway.programs.replies import Pending, Reply, Stream, ask, read_request
from fourgot_gateway.programs.runs import while_connected
from fourgot_gateway.refusals import Refusal


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(Struct):
    """Any other field, such as `temperature` or `tools`, leaves the answer as valid as without it."""

    messages: list[Message]
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    web_search_options: dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    tool_choice: str | dict[str, Any] | None = None
    modalities: list[str] | None = None
    n: int | None = None


async def complete(request: web.Request) -> web.StreamResponse:
    chat = await read_request(request, ChatRequest)
    parameters = run_parameters(request, model := chat.model or "4got")
    if chat.web_search_options is not None:
        parameters["web"] = "true"
    demands = {
        "response_format": (chat.response_format or {}).get("type", "text") != "text",
        "tool_choice": (chat.tool_choice or "auto") not in ("auto", "none"),
        "modalities": bool(set(chat.modalities or ()) - {"text"}),
        "n": (chat.n or 1) > 1,
    }
    pending = await ask(request, chat.messages, parameters, demands)
    about = {"id": f"chatcmpl-{pending.id}", "created": int(time.time()), "model": model}
    if chat.stream:
        usage_apart = bool(chat.stream_options and chat.stream_options.include_usage)
        return await while_connected(request, _stream(pending, about, usage_apart))
    return await while_connected(request, pending.whole(lambda reply, steps: about | _whole(reply, steps)))


def _whole(reply: Reply, steps: str) -> dict[str, Any]:
    message = {"role": "assistant", "reasoning_content": steps, **_content(reply)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"object": "chat.completion", "choices": [choice], **_citations(reply), **_usage(reply)}


async def _stream(pending: Pending, about: dict[str, Any], usage_apart: bool) -> web.StreamResponse:
    stream, chunk = Stream(pending.request), about | {"object": "chat.completion.chunk"}

    async def send(delta: dict[str, Any], finish_reason: str | None = None, **extras: Any) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        await stream.send(chunk | {"choices": [choice]} | extras)

    await send({"role": "assistant"})
    try:
        reply = await pending.reply(stream.reporting(lambda step: send({"reasoning_content": step})))
    except Refusal as refusal:
        await stream.send(refusal.as_openai_error())
        return stream.response
    await send(_content(reply), **_citations(reply))
    await send({}, "stop", **_citations(reply), **({} if usage_apart else _usage(reply)))
    if usage_apart:
        await stream.send(chunk | {"choices": []} | _usage(reply))
    await stream.write(b"data: [DONE]")
    return stream.response


def _content(reply: Reply) -> dict[str, Any]:
    annotations = [{"type": "url_citation", "url_citation": citation} for citation in reply.citations]
    return {"content": reply.text, "annotations": annotations}


def _citations(reply: Reply) -> dict[str, Any]:
    return {"citations": [citation["url"] for citation in reply.citations]}


def _usage(reply: Reply) -> dict[str, Any]:
    read, written = reply.read_tokens, reply.written_tokens
    return {"usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}}
