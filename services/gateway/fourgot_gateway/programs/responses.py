"""OpenAI's Responses protocol. A response is two items: the run's steps as reasoning, and its answer."""

import time
from itertools import count
from typing import Any

from aiohttp import web
from msgspec import Struct

from fourgot_gateway.programs.messages import Message
from fourgot_gateway.programs.models import run_parameters
from fourgot_gateway.programs.replies import Pending, Reply, Stream, ask, read_request
from fourgot_gateway.programs.runs import while_connected
from fourgot_gateway.refusals import Refusal

Json = dict[str, Any]


class TextOptions(Struct):
    format: Json | None = None


class ResponseRequest(Struct):
    """Any other field, such as `temperature`, leaves the answer as valid as without it."""

    input: str | list[Message]
    model: str | None = None
    stream: bool | None = None
    previous_response_id: str | None = None
    tools: list[Json] | None = None
    tool_choice: str | Json | None = None
    text: TextOptions | None = None
    background: bool | None = None
    conversation: str | Json | None = None


async def create(request: web.Request) -> web.StreamResponse:
    asked = await read_request(request, ResponseRequest)
    parameters = run_parameters(request, model := asked.model or "4got")
    if asked.previous_response_id:
        parameters["parent"] = asked.previous_response_id.removeprefix("resp_")
    if searches := any(str(tool.get("type")).startswith("web_search") for tool in asked.tools or ()):
        parameters["web"] = "true"
    demands = {
        "text.format": bool(asked.text and (asked.text.format or {}).get("type", "text") != "text"),
        "tool_choice": (asked.tool_choice or "auto") not in ("auto", "none") and not searches,
        "background": bool(asked.background),
        "conversation": bool(asked.conversation),
    }
    messages = [Message("user", asked.input)] if isinstance(asked.input, str) else asked.input
    pending = await ask(request, messages, parameters, demands)
    response = Response(pending, model, asked.previous_response_id or None)
    return await while_connected(request, response.stream() if asked.stream else pending.whole(response.done))


class Response:
    def __init__(self, pending: Pending, model: str, previous: str | None) -> None:
        self._pending = pending
        self._stream = Stream(pending.request)
        self._sequence = count()
        self._begun: Json = {
            "id": f"resp_{pending.id}",
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "previous_response_id": previous,
            "status": "in_progress",
            "output": [],
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": False,
        }
        self._reasoning: Json = {"id": f"rs_{pending.id}", "type": "reasoning"}
        self._message: Json = {"id": f"msg_{pending.id}", "type": "message", "role": "assistant"}

    def done(self, reply: Reply, steps: str) -> Json:
        annotations = [{"type": "url_citation", **citation} for citation in reply.citations]
        text = {"type": "output_text", "text": reply.text, "annotations": annotations}
        output = [
            self._reasoning | {"summary": [{"type": "summary_text", "text": steps}]},
            self._message | {"status": "completed", "content": [text]},
        ]
        usage = {
            "input_tokens": reply.read_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": reply.written_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.read_tokens + reply.written_tokens,
        }
        return self._begun | {"status": "completed", "output": output, "usage": usage}

    async def stream(self) -> web.StreamResponse:
        summary: Json = {"item_id": self._reasoning["id"], "output_index": 0, "summary_index": 0}
        steps: list[str] = []

        async def report(step: str) -> None:
            steps.append(step)
            await self._send("reasoning_summary_text.delta", delta=step, **summary)

        await self._send("created", response=self._begun)
        await self._send("in_progress", response=self._begun)
        await self._send("output_item.added", output_index=0, item=self._reasoning | {"summary": []})
        await self._send("reasoning_summary_part.added", part={"type": "summary_text", "text": ""}, **summary)
        try:
            reply = await self._pending.reply(self._stream.reporting(report))
        except Refusal as refusal:
            error = {"code": "server_error", "message": refusal.reason}
            await self._send("failed", response=self._begun | {"status": "failed", "error": error})
            return self._stream.response
        done = self.done(reply, "".join(steps))
        reasoning, message = done["output"]
        await self._send("reasoning_summary_text.done", text="".join(steps), **summary)
        await self._send("reasoning_summary_part.done", part=reasoning["summary"][0], **summary)
        await self._send("output_item.done", output_index=0, item=reasoning)
        await self._send_message(message)
        await self._send("completed", response=done)
        return self._stream.response

    async def _send_message(self, message: Json) -> None:
        [part] = message["content"]
        content: Json = {"item_id": message["id"], "output_index": 1, "content_index": 0}
        empty = message | {"status": "in_progress", "content": []}
        await self._send("output_item.added", output_index=1, item=empty)
        await self._send("content_part.added", part=part | {"text": "", "annotations": []}, **content)
        await self._send("output_text.delta", delta=part["text"], logprobs=[], **content)
        for index, each in enumerate(part["annotations"]):
            await self._send(
                "output_text.annotation.added", annotation_index=index, annotation=each, **content
            )
        await self._send("output_text.done", text=part["text"], logprobs=[], **content)
        await self._send("content_part.done", part=part, **content)
        await self._send("output_item.done", output_index=1, item=message)

    async def _send(self, name: str, **fields: Any) -> None:
        event = {"type": f"response.{name}", "sequence_number": next(self._sequence), **fields}
        await self._stream.send(event, event["type"])
