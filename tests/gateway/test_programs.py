"""OpenAI's chat protocol, `/mcp` and `/api/v1/read`, through the clients that people use."""

import asyncio
import base64
import json
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import openai
import psutil
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from openai.types.responses import Response

from fourgot import keys
from tests.gateway.test_research_threads import assert_is
from tests.harness import Web, eventually, eventually_async
from tests.harness.model import hangs, says
from tests.harness.support import TOOLS, missing, program
from tests.research.lab import ANSWER, FACT, QUESTION, Lab

ASKED = [{"role": "user", "content": QUESTION}]
READS_PER_MINUTE = 8
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
BY_ID = {"type": "file", "file": {"file_id": "file-1"}}
LEASE = "The rent is 900 pounds, and is due on the fifth day of each month."


@pytest.fixture(scope="module")
def running(web):
    model = f'provider "custom"; model "another"; base-url "{web.url}/v1"'
    settings = f"""require "deluxe"; max-runtime-seconds 600
        profile "other" {{ {model}; }}
        profile "dear" {{ {model}; require "admin"; }}
        }}\nserver {{ research-per-hour 0; reads-per-minute {READS_PER_MINUTE}"""
    with Lab(web, settings, ["gateway"], fresh=["gateway"]) as started:
        started.key, started.low_key = started.token("me", "deluxe"), started.token("guest", "user")
        yield started


@pytest.fixture
def lab(running):
    for key in running.redis.client.scan_iter(keys.rate_limit("page reads", "*")):
        running.redis.client.delete(key)
    running.reset().model.script(says(ANSWER))
    return running


@pytest.fixture
def chat(lab):
    with openai.OpenAI(base_url=f"{lab.url}/v1", api_key=lab.key) as client:
        yield client


def is_idle(lab):
    return not lab.redis.client.zcard(keys.LIVE_RUNS)


def read(lab, url, headers=None, **more):
    headers = {"X-API-Key": lab.key} | (headers or {})
    return httpx2.get(f"{lab.url}/api/v1/read", params={"url": url, **more}, headers=headers, timeout=60)


@asynccontextmanager
async def mcp_client(lab, key, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http,
        Client(streamable_http_client(f"{lab.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def test_the_mcp_sdk_is_loaded_by_the_first_request_for_it(lab, chat):
    def is_loaded():
        return any(
            "pydantic_core" in part.path for part in psutil.Process(lab.processes[-1].pid).memory_maps()
        )

    chat.models.list()
    assert not is_loaded()
    assert httpx2.post(f"{lab.url}/mcp", json={}, timeout=60).status_code == 400
    assert is_loaded()


def test_the_models_are_those_that_the_token_may_use(chat):
    assert [model.id for model in chat.models.list()] == ["4got", "4got-deep", "4got/other"]
    assert_is("Model", chat.models.retrieve("4got/other").to_dict())


def test_a_completion_is_the_checked_answer_with_its_sources(lab, chat):
    lab.results.insert(0, f"{lab.web.url}/missing")
    lab.model.script(says(f"{FACT} [2]", tokens=321))
    done = chat.chat.completions.create(model="4got/other", messages=ASKED, temperature=2, max_tokens=1)
    assert_is("Completion", done.to_dict())
    message = done.choices[0].message
    assert message.content.startswith(f"{FACT} [1]") and "## Sources" in message.content
    assert done.citations[0] == f"{lab.web.url}/bridge" and "Read " in message.reasoning_content
    assert [each.url_citation.url for each in message.annotations] == done.citations == [lab.results[1]]
    assert done.usage.total_tokens == done.usage.prompt_tokens + done.usage.completion_tokens == 321
    assert lab.model.requests[0]["model"] == "another" and "temperature" not in lab.model.requests[0]


def test_a_stream_gives_progress_as_reasoning_and_the_answer_once(lab, chat):
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = chat.chat.completions.create(model="4got", messages=ASKED, **options)
    deltas = [chunk.choices[0].delta for chunk in chunks]
    (content,) = [delta.content for delta in deltas if delta.content]
    assert content.startswith(f"{FACT} [1]") and chunks[-1].choices[0].finish_reason == "stop"
    assert any(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert chunks[-1].citations and (last.choices, last.usage.total_tokens) == ([], 100)


def test_earlier_messages_give_a_follow_up_its_context(lab, chat):
    messages = [
        {"role": "system", "content": "Speak like a pirate."},
        {"role": "user", "content": "What is the Varda bridge?"},
        {"role": "assistant", "content": "A crossing of the Oste. " + "Words. " * 30_000},
        {
            "role": "user",
            "content": [{"type": "text", "text": "How long is it?"}],
        },
    ]
    chat.chat.completions.create(model="4got", messages=messages)
    prompt = json.dumps(lab.model.requests[0])
    assert "A crossing of the Oste" in prompt and "How long is it?" in prompt and "pirate" not in prompt
    assert "Varda" in lab.web.seen("/engine")[0].query["q"]


def sent_to_engines(lab):
    return " | ".join(request.query["q"] for request in lab.web.seen("/engine"))


def ask(chat, *contents, **options):
    """The user's messages, with an answer between each two."""
    messages = [
        {"role": role, "content": each if role == "user" else "Noted."}
        for each in contents
        for role in ("assistant", "user")
    ]
    return chat.chat.completions.create(model="4got", messages=messages[1:], **options).choices[0].message


@pytest.mark.parametrize("question", [QUESTION, "How long is it?"])
def test_an_earlier_message_is_not_sent_to_engines(lab, chat, question):
    ask(chat, "DB_PASSWORD=hunter2secret", question)
    assert "long" in sent_to_engines(lab) and "hunter2" not in sent_to_engines(lab)


def test_a_front_end_s_task_and_thanks_start_no_run(lab, chat):
    history = f"<chat_history>\nUSER: {QUESTION}\nASSISTANT: {FACT}\n</chat_history>"
    task = f'### Task:\nName the chat.\nJSON format: {{ "title": "here" }}\n{history}'
    assert json.loads(ask(chat, task, response_format={"type": "json_object"}).content) == {"title": QUESTION}
    assert ask(chat, QUESTION, "Thanks!").content
    assert not lab.web.requests and not lab.model.requests


def test_a_long_message_gives_engines_its_question_and_the_model_the_rest(lab, chat):
    log = "\n".join(f"12:00:{n:02} Varda bridge sensor={n} key=hunter2secret" for n in range(60))
    ask(chat, f"{QUESTION}\n\n{log}")
    assert sent_to_engines(lab) == QUESTION and "hunter2secret" in json.dumps(lab.model.requests[0])


def test_a_file_is_read_and_its_questions_stay_here_unless_the_web_is_asked_for(lab, chat):
    data = f"data:text/plain;base64,{base64.b64encode(LEASE.encode()).decode()}"
    first = [{"type": "file", "file": {"filename": "lease.txt", "file_data": data}}]
    first.append({"type": "text", "text": "When is the rent due?"})
    lab.model.script(says(f"{LEASE} [1]"))
    assert "lease.txt" in ask(chat, first).content and LEASE in json.dumps(lab.model.requests[0])
    ask(chat, first, QUESTION)
    assert not sent_to_engines(lab)
    ask(chat, first, QUESTION, web_search_options={})
    assert "Varda" in sent_to_engines(lab)


def test_a_front_end_s_excerpts_of_a_file_are_read_as_that_file(lab, chat):
    sources = f'<source id="1" name="lease.pdf" resource-type="file">{LEASE}</source>'
    template = f"### Task:\n{'Answer from the context. ' * 100}\n<context>\n{sources}\n</context>\n"
    lab.model.script(says(f"{LEASE} [1]"))
    answer = ask(chat, f"{template}\n<attached_files>\n<file/>\n</attached_files>\n\nWhen is the rent due?")
    assert answer.content.startswith(f"{LEASE} [1]") and "lease.pdf" in answer.content
    assert not sent_to_engines(lab) and "attached_files" not in json.dumps(lab.model.requests)


def test_a_response_and_its_follow_up(lab, chat):
    first = chat.responses.create(model="4got", input=QUESTION)
    Response.model_validate(first.to_dict())
    [cited] = first.output[1].content[0].annotations
    assert first.output_text.startswith(f"{FACT} [1]") and cited.url == lab.results[0]
    assert first.output_text[cited.start_index : cited.end_index] == "[1]"

    follow_up = [{"role": "user", "content": [{"type": "input_text", "text": "And who built it?"}]}]
    with chat.responses.stream(model="4got", input=follow_up, previous_response_id=first.id) as stream:
        events, second = list(stream), stream.get_final_response()
    assert [event.sequence_number for event in events] == list(range(len(events)))
    written = "".join(event.delta for event in events if event.type == "response.output_text.delta")
    assert written == second.output_text and FACT in written and second.usage.total_tokens == 100
    assert QUESTION in json.dumps(lab.model.requests[-1])
    with pytest.raises(openai.BadRequestError, match=r"`text\.format`"):
        chat.responses.create(model="4got", input=QUESTION, text={"format": {"type": "json_object"}})


def test_a_streamed_response_that_fails_says_why(lab, chat):
    lab.results = []
    *_, last = chat.responses.create(model="4got", input=QUESTION, stream=True)
    assert last.type == "response.failed" and "source" in last.response.error.message


@pytest.mark.parametrize(
    ("change", "error", "reason"),
    [
        ({"extra_headers": {"Authorization": "Bearer wrong"}}, openai.AuthenticationError, "tier deluxe"),
        (
            {"extra_headers": {"Origin": "https://other.example"}},
            openai.PermissionDeniedError,
            "Another site",
        ),
        ({"model": "4got/dear"}, openai.PermissionDeniedError, "tier admin"),
        ({"model": "gpt"}, openai.NotFoundError, "no such model"),
        ({"messages": []}, openai.BadRequestError, "nothing to research"),
        ({"messages": "hello"}, openai.BadRequestError, "$.messages"),
        ({"messages": [{"role": "user", "content": "x" * 100_001}]}, openai.BadRequestError, "is 100,000"),
        ({"messages": [{"role": "user", "content": [PICTURE]}]}, openai.BadRequestError, "`image_url`"),
        ({"messages": [{"role": "user", "content": [BY_ID]}]}, openai.BadRequestError, "`file_id`"),
        ({"response_format": {"type": "json_object"}}, openai.BadRequestError, "`response_format`"),
        ({"n": 2}, openai.BadRequestError, "`n`"),
    ],
)
def test_a_refusal_has_openais_shape(lab, chat, change, error, reason):
    with pytest.raises(error) as raised:
        chat.chat.completions.create(**{"model": "4got", "messages": ASKED} | change)
    assert reason in raised.value.body["message"] and raised.value.type and not lab.web.seen("/engine")


@pytest.mark.parametrize("stream", [False, True])
def test_a_run_that_fails_is_an_error_and_is_not_retried(lab, chat, stream):
    lab.results = []
    with pytest.raises(openai.APIError, match="source"):
        list(chat.chat.completions.create(model="4got", messages=ASKED, stream=stream))
    assert len(lab.web.seen("/engine")) == 1


@pytest.mark.parametrize("stream", [False, True])
async def test_a_chat_client_that_leaves_stops_its_run(lab, stream):
    lab.model.script(hangs())
    async with httpx2.AsyncClient(headers={"X-API-Key": lab.key}, timeout=60) as http:
        body = {"messages": ASKED, "stream": stream}
        waiting = asyncio.create_task(http.post(f"{lab.url}/v1/chat/completions", json=body))
        await eventually_async(lambda: lab.model.requests)
        waiting.cancel()
    eventually(lambda: is_idle(lab))


@pytest.mark.parametrize(("mode", "era"), [("auto", "2026"), ("legacy", "2025")])
async def test_mcp_clients_of_both_eras_search_research_and_read(lab, mode, era):
    steps = []

    async def hear(_progress, _total, message):
        steps.append(message)

    async with mcp_client(lab, lab.key, mode) as client:
        assert client.protocol_version.startswith(era)
        assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "research", "read"]
        found = await client.call_tool("search", {"query": "Varda bridge", "limit": 1})
        page = await client.call_tool("read", {"url": lab.results[0]})
        answer = await client.call_tool("research", {"question": QUESTION}, progress_callback=hear)
        refused = await client.call_tool("search", {"query": "SECRET", "page": "SECRET"})
    assert lab.results[0] in found.content[0].text and lab.results[1] not in found.content[0].text
    assert FACT in page.content[0].text and answer.content[0].text.startswith(f"{FACT} [1]") and steps
    assert refused.is_error and "SECRET" not in lab.log


async def test_mcp_takes_blank_arguments_as_left_out_and_follows_a_run_up(lab):
    async with mcp_client(lab, lab.key) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return result.content[0].text

        for blank in (None, "", 0):
            blanks = dict.fromkeys(["category", "language", "time_range", "page", "limit"], blank)
            assert lab.results[0] in await call("search", query="Varda bridge", **blanks)
            assert FACT in await call("read", url=lab.results[0], chunk=blank, find=blank, links=blank)
        first = await call("research", question=QUESTION, depth="", lens=None, parent=0)
        await call("research", question="And who built it?", parent=first.rpartition("Run: ")[2])
        assert QUESTION in json.dumps(lab.model.requests[-1])
        refused = await client.call_tool("research", {"question": QUESTION, "lens": "none such"})
        assert refused.is_error and "no lens" in refused.content[0].text


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
async def test_an_mcp_client_that_leaves_stops_its_run(lab, version):
    lab.model.script(hangs())
    async with mcp_client(lab, lab.key, "legacy" if version < "2026" else "auto") as client:
        waiting = asyncio.create_task(client.call_tool("research", {"question": QUESTION}))
        await eventually_async(lambda: lab.model.requests)
        waiting.cancel()
    await eventually_async(lambda: is_idle(lab))


async def test_mcp_keeps_to_tiers_and_refuses_other_sites(lab):
    async with mcp_client(lab, lab.low_key) as client:
        assert not (await client.call_tool("search", {"query": "Varda"})).is_error
        for tool, arguments in (("read", {"url": lab.results[0]}), ("research", {"question": QUESTION})):
            refused = await client.call_tool(tool, arguments)
            assert refused.is_error and "needs tier deluxe" in refused.content[0].text
    response = httpx2.post(f"{lab.url}/mcp", json={}, headers={"Origin": "https://other.example"})
    assert response.status_code == 403 and "Another site" in response.json()["error"]
    assert httpx2.get(f"{lab.url}/mcp").status_code == 405


def test_a_long_page_is_read_in_chunks_that_end_with_a_block(lab):
    text = "\n\n".join(f"Paragraph {number} says the same again." * 9 for number in range(100))
    url = lab.page("long", text)
    first, second = read(lab, url).json(), read(lab, url, chunk=2).json()
    assert_is("PageChunk", first)
    assert (first["url"], first["chunk"], first["chunks"]) == (url, 1, 2)
    assert first["markdown"].endswith("\n\n") and first["markdown"] + second["markdown"] == text
    assert "from 1 to 2" in read(lab, url, chunk=3).json()["error"]


def test_reading_is_no_open_proxy(lab):
    with Web() as inside:
        refusals = [
            (read(lab, inside.url), 422, "not a public address"),
            (read(lab, lab.results[0], {"X-API-Key": lab.low_key}), 403, "tier deluxe"),
            (read(lab, lab.results[0], {"Sec-Fetch-Site": "cross-site"}), 403, "Another site"),
            (read(lab, f"ftp://{lab.web.address}/"), 400, "Only http"),
            (read(lab, f"<{lab.results[0]}>"), 400, "Only http"),
            (read(lab, " "), 400, "nothing to read"),
            (read(lab, lab.results[0], chunk=-1), 400, "from 1"),
        ]
    for response, status, reason in refusals:
        assert response.status_code == status and reason in response.json()["error"]
    assert not inside.requests and not lab.web.requests
    assert any(read(lab, f"{lab.web.url}/missing").status_code == 429 for _ in range(READS_PER_MINUTE * 2))


def test_clients_in_javascript(lab):
    if not (TOOLS / "node_modules/@ai-sdk/openai-compatible").exists():
        missing("@ai-sdk/openai-compatible")
    script = Path(__file__).with_name("clients.mjs").read_text()
    command = [program("node"), "--input-type=module", "-", lab.url, lab.key, QUESTION, lab.results[0]]
    ran = subprocess.run(command, input=script, cwd=TOOLS, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert all(FACT in seen[name] for name in ("text", "research", "read")) and "Read " in seen["reasoning"]
    assert (seen["tools"], seen["finish"]) == (["search", "research", "read"], "stop")
