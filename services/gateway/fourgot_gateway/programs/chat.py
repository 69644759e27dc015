"""OpenAI's chat protocol. A model's name chooses the depth or the profile of a research run."""

import time
from typing import Any

from aiohttp import web
from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from fourgot.messages.answers import Answer
from fourgot.messages.research import Exchange
from fourgot.research.markdown import to_markdown
from fourgot.store import StoreError
from fourgot.tiers import reaches
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.programs.runs import await_answer, while_connected
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.event_relay import STREAM_HEADERS, write
from fourgot_gateway.research.profiles import may_use
from fourgot_gateway.research.starting import admit, start_run

MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_EARLIER = 10
MAX_EARLIER_CHARACTERS = 4000
CHARACTERS_PER_TOKEN = 4


class Part(Struct):
    type: str
    text: str | None = None


class Message(Struct):
    role: str
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text or "" for part in self.content if part.type == "text").strip()
        return (self.content or "").strip()


class StreamOptions(Struct):
    include_usage: bool | None = None


class ChatRequest(Struct):
    """Every other field, such as `temperature` or `tools`, is ignored."""

    messages: list[Message]
    model: str = "4got"
    stream: bool | None = None
    stream_options: StreamOptions | None = None


async def list_models(request: web.Request) -> web.Response:
    admit(request)
    settings = request[SNAPSHOT].config.ai_research
    deep = settings.deep.enabled and reaches(request[VISITOR].tier, settings.deep.require)
    profiles = [f"4got/{name}" for name in settings.profile if may_use(request, name)]
    names = ["4got", *(["4got-deep"] if deep else []), *profiles]
    return web.json_response({"object": "list", "data": [_model(name) for name in names]})


async def describe_model(request: web.Request) -> web.Response:
    admit(request)
    _run_parameters(request, name := request.match_info["model"])
    return web.json_response(_model(name))


async def complete(request: web.Request) -> web.StreamResponse:
    admit(request)  # before a large body is read
    body = await request.clone(client_max_size=MAX_BODY_BYTES).read()
    try:
        chat = json.decode(body.decode("utf-8-sig"), type=ChatRequest)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(400, f"The body is not a chat request: {error}.") from None
    *earlier, last = _exchanges(chat.messages)
    parameters = {"q": last.question, **_run_parameters(request, chat.model)}
    asked = await start_run(request, parameters, earlier=[_shortened(e) for e in earlier[-MAX_EARLIER:]])
    completion = Completion(request, asked.run, chat)
    return await while_connected(request, completion.streamed() if chat.stream else completion.whole())


class Completion:
    def __init__(self, request: web.Request, run: str, chat: ChatRequest) -> None:
        self._request = request
        self._run = run
        self._usage_apart = bool(chat.stream_options and chat.stream_options.include_usage)
        self._about = {"id": f"chatcmpl-{run}", "created": int(time.time()), "model": chat.model}
        self._stream = web.StreamResponse(headers={"Content-Type": "text/event-stream", **STREAM_HEADERS})

    async def whole(self) -> web.Response:
        steps: list[str] = []

        async def note(step: str) -> None:
            steps.append(step)

        try:
            content, extras = await self._finished(await await_answer(self._request, self._run, note))
        except Refusal as refusal:
            response = refusal.response(self._request)
            response.headers["X-Should-Retry"] = "false"  # or OpenAI's clients would start two more runs
            return response
        progress = "".join(f"{step}\n\n" for step in steps if step)
        message = {"role": "assistant", "content": content, "reasoning_content": progress}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return web.json_response({**self._about, "object": "chat.completion", "choices": [choice], **extras})

    async def streamed(self) -> web.StreamResponse:
        await self._stream.prepare(self._request)
        await self._send_delta({"role": "assistant"})
        try:
            content, extras = await self._finished(await await_answer(self._request, self._run, self._report))
        except Refusal as refusal:
            await self._send(refusal.as_openai_error())
            return self._stream
        usage = {"usage": extras.pop("usage")}
        await self._send_delta({"content": content}, **extras)
        await self._send_delta({}, "stop", **extras, **({} if self._usage_apart else usage))
        if self._usage_apart:
            await self._send(self._chunk([]) | usage)
        await write(self._request, self._stream, b"data: [DONE]\n\n")
        return self._stream

    async def _finished(self, answer: Answer) -> tuple[str, dict[str, Any]]:
        """The content, and the fields that go beside the choices."""
        answer = _numbered_from_one(answer)
        content = to_markdown(answer)
        try:
            run = await self._request.app[GATEWAY].runs.get(self._run, with_sources=False)
        except StoreError:
            run = None
        total = run.tokens if run else 0
        written = min(total, len(answer.text) // CHARACTERS_PER_TOKEN)  # a run keeps only its total
        usage = {"prompt_tokens": total - written, "completion_tokens": written, "total_tokens": total}
        return content, {"citations": [source.url for source in answer.sources if source.url], "usage": usage}

    async def _report(self, step: str) -> None:
        if step:
            await self._send_delta({"reasoning_content": f"{step}\n\n"})
        else:
            await write(self._request, self._stream, b": keep-alive\n\n")

    async def _send_delta(
        self, delta: dict[str, str], finish_reason: str | None = None, **extras: Any
    ) -> None:
        await self._send(self._chunk([{"index": 0, "delta": delta, "finish_reason": finish_reason}]) | extras)

    def _chunk(self, choices: list[dict[str, Any]]) -> dict[str, Any]:
        return {**self._about, "object": "chat.completion.chunk", "choices": choices}

    async def _send(self, data: object) -> None:
        await write(self._request, self._stream, b"data: " + json.encode(data) + b"\n\n")


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "4got"}


def _run_parameters(request: web.Request, model: str) -> dict[str, str]:
    profiles = request[SNAPSHOT].config.ai_research.profiles()
    known = {"4got": {}, "4got-deep": {"depth": "deep"}} | {f"4got/{n}": {"profile": n} for n in profiles}
    if model not in known:
        raise Refusal(404, 'There is no such model. Use "4got", or another that /v1/models lists.')
    return known[model]


def _exchanges(messages: list[Message]) -> list[Exchange]:
    """The last is the question to research. System prompts and tool results are left out."""
    exchanges: list[Exchange] = []
    for message in messages:
        if message.role == "user":
            exchanges.append(Exchange(message.text))
        elif message.role == "assistant" and exchanges:
            exchanges[-1].answer = f"{exchanges[-1].answer}\n\n{message.text}".strip()
    if not exchanges or not exchanges[-1].question:
        raise Refusal(
            400, "There is nothing to research. The last user message must hold a question, as text."
        )
    return [exchange for exchange in exchanges if exchange.question]


def _shortened(exchange: Exchange) -> Exchange:
    return Exchange(exchange.question[:MAX_EARLIER_CHARACTERS], exchange.answer[:MAX_EARLIER_CHARACTERS])


def _numbered_from_one(answer: Answer) -> Answer:
    """Clients link the mark [n] to the nth of `citations`, so the numbers may have no gaps."""
    sources = sorted(answer.sources, key=lambda source: not source.url)
    numbers = {source.number: at for at, source in enumerate(sources, 1)}
    claims = [
        replace(
            claim, citations=[replace(c, source=numbers.get(c.source, c.source)) for c in claim.citations]
        )
        for claim in answer.claims
    ]
    return replace(answer, claims=claims, sources=[replace(s, number=numbers[s.number]) for s in sources])
