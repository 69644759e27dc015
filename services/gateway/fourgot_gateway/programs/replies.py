"""What OpenAI's two protocols share: reading the request, the run that answers it, and its reply."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiohttp import web
from msgspec import DecodeError, json
from msgspec.structs import replace

from fourgot.messages.answers import Answer
from fourgot.research.markdown import cited_sources, to_markdown
from fourgot.store import StoreError
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.programs.front_ends import task_reply
from fourgot_gateway.programs.messages import Message, last_user_message, read_prompt
from fourgot_gateway.programs.runs import await_answer
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.event_relay import STREAM_HEADERS, write
from fourgot_gateway.research.questions import Thanks, new_run_id
from fourgot_gateway.research.starting import admit, start_run

Body = TypeVar("Body")
Report = Callable[[str], Awaitable[None]]

MAX_BODY_BYTES = 32 * 1024 * 1024  # the largest file, in base64
CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Reply:
    text: str
    citations: list[dict[str, Any]] = field(default_factory=list)  # OpenAI's url_citation, for [1], [2], ...
    read_tokens: int = 0
    written_tokens: int = 0


@dataclass(frozen=True)
class Pending:
    """A reply that has been asked for."""

    request: web.Request
    id: str  # its run's
    ready: Reply | None = None  # where no run was needed

    async def reply(self, report: Report) -> Reply:
        """Or Refusal. `report` gets each step, and empty text while nothing happens."""
        if self.ready:
            return self.ready
        answer, total = _numbered_from_one(await await_answer(self.request, self.id, report)), 0
        with suppress(StoreError):
            run = await self.request.app[GATEWAY].runs.get(self.id, with_sources=False)
            total = run.tokens if run else 0
        written = min(total, len(answer.text) // CHARACTERS_PER_TOKEN)  # a run keeps only its total
        text = to_markdown(answer)
        return Reply(text, _url_citations(answer, text), total - written, written)

    async def whole(self, body: Callable[[Reply, str], object]) -> web.Response:
        """The response that is not streamed. `body` gets the reply, and the steps that led to it."""
        steps: list[str] = []

        async def note(step: str) -> None:
            steps.append(step)

        try:
            reply = await self.reply(note)
        except Refusal as refusal:
            response = refusal.response(self.request)
            response.headers["X-Should-Retry"] = "false"  # or OpenAI's clients would start two more runs
            return response
        return web.json_response(body(reply, "".join(f"{step}\n\n" for step in steps if step)))


class Stream:
    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.response = web.StreamResponse(headers={"Content-Type": "text/event-stream", **STREAM_HEADERS})

    async def send(self, data: object, event: str = "") -> None:
        await self.write((f"event: {event}\n" if event else "").encode() + b"data: " + json.encode(data))

    async def write(self, lines: bytes) -> None:
        await self.response.prepare(self._request)
        await write(self._request, self.response, lines + b"\n\n")

    def reporting(self, report: Report) -> Report:
        """`report` for each step, and a comment that keeps the connection open between them."""
        return lambda step: report(f"{step}\n\n") if step else self.write(b": keep-alive")


async def read_request(request: web.Request, kind: type[Body]) -> Body:
    admit(request)  # before a large body is read
    body = await request.clone(client_max_size=MAX_BODY_BYTES).read()
    try:
        return json.decode(body.decode("utf-8-sig"), type=kind)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(400, f"The body is not a request that this address takes: {error}.") from None


async def ask(
    request: web.Request, messages: list[Message], parameters: dict[str, str], demands: dict[str, bool]
) -> Pending:
    """`demands` says, for each field that 4got cannot honour, whether the request has it."""
    if (text := task_reply(last_user_message(messages).text)) is not None:
        return Pending(request, new_run_id(), Reply(text))
    if name := next(filter(demands.get, demands), None):
        raise Refusal(400, f"4got cannot honour `{name}`: it writes one answer, in Markdown. Leave it out.")
    prompt = read_prompt(messages)
    sent = {"q": prompt.question, **parameters}
    try:
        asked = await start_run(request, sent, prompt.uploads, prompt.earlier, context=prompt.context)
    except Thanks as thanks:
        return Pending(request, new_run_id(), Reply(thanks.reason))
    return Pending(request, asked.run)


def _numbered_from_one(answer: Answer) -> Answer:
    """Clients link the mark [n] to the nth of `citations`, so the numbers may have no gaps."""
    sources = sorted(cited_sources(answer), key=lambda source: not source.url)
    numbers = {source.number: at for at, source in enumerate(sources, 1)}
    claims = [
        replace(claim, citations=[replace(c, source=numbers[c.source]) for c in claim.citations])
        for claim in answer.claims
    ]
    return replace(answer, claims=claims, sources=[replace(s, number=numbers[s.number]) for s in sources])


def _url_citations(answer: Answer, text: str) -> list[dict[str, Any]]:
    """Each points at its source's entry in the list that ends the text."""
    citations = []
    for source in answer.sources:
        if source.url:
            start = text.rfind(mark := f"[{source.number}] ")
            span = {"start_index": start, "end_index": start + len(mark) - 1}
            citations.append({"url": source.url, "title": source.title, **span})
    return citations
