"""Each way in which a provider bends the protocol, played to a running agent."""

import json
import time

import pytest
from aiohttp import web as server

from fourgot_research.run.feed import FIRST_WORDS_SECONDS
from tests.harness import reference
from tests.harness.model import calls, delta, refuses, says, streams
from tests.research.lab import ANSWER, FACT, offered


def error(message, **more):
    return {"error": {"message": message, **more}}


def piece(name=None, arguments=None, **more):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])


def recorded(name):
    return streams(reference(f"data/model-streams/{name}.sse").read_text(), done=False)


def last_turn(lab):
    return next(m for m in reversed(lab.model.requests[-1]["messages"]) if m["role"] == "assistant")


async def drops_the_connection(request):
    request.transport.abort()
    return server.Response()


async def test_a_request_holds_only_the_basics_and_the_operators_extras(lab):
    await lab.research(says(ANSWER))
    assert set(lab.model.requests[0]) == {"model", "messages", "stream", "tools", "max_tokens", "top_k"}
    assert lab.web.seen("/v1/chat/completions")[0].headers["Authorization"] == "Bearer sk-lab-secret"


WHOLE = {"choices": [{"message": {"content": ANSWER}, "finish_reason": "stop"}]}
ANSWERS = {
    "comments and empty chunks": streams(
        ": OPENROUTER PROCESSING\n\n", {"choices": []}, delta(content=None), delta("stop", content=ANSWER)
    ),
    "no [DONE]": streams(delta("stop", content=ANSWER), done=False),
    "no finish_reason": streams(delta(content=ANSWER)),
    "CRLF and data on two lines": streams(
        f'data:{{"choices":\r\ndata: [{{"delta":{{"content":"{ANSWER}"}}}}]}}\r\n\r\n'
    ),
    "not streamed": refuses(200, WHOLE),
    "reasoning": streams(delta(reasoning="SECRET"), delta("stop", content=ANSWER)),
    "reasoning_content": streams(delta(reasoning_content="SECRET"), delta("stop", content=ANSWER)),
    "think tags": says("<th", "ink>SECRET", "SECRET</th", "ink>\n", ANSWER),
    "only the closing tag": says("SECRET", "</think>", ANSWER),
    "a call as code": says('friction("SECRET")\n', ANSWER),
    "gpt-oss citations": says(FACT, "【1†L3-L5】"),
}


@pytest.mark.parametrize("reply", ANSWERS.values(), ids=ANSWERS)
async def test_an_answer_comes_through_and_thinking_does_not(lab, reply):
    run = await lab.research(reply)
    assert run.done.startswith(f"{FACT} [1]\n")
    assert "SECRET" not in run.shown and "<" not in run.shown
    assert len(lab.model.requests) == 1 and run.record.tokens > 0


async def test_a_model_once_seen_to_think_unannounced_is_held_back(lab):
    await lab.research(says("SECRET</think>", ANSWER))
    later = time.monotonic() + 2 * FIRST_WORDS_SECONDS
    run = await lab.research(says("SECRET", lambda: time.monotonic() > later, "</think>", ANSWER))
    assert "SECRET" not in run.shown and FACT in run.done


A, B = '{"text": "A"}', '{"text": "B"}'
AS_JSON = [f'{{"name": "send", "parameters": {arguments}}}' for arguments in (A, B)]
TWO_CALLS = {
    "interleaved by index": streams(
        piece("send", index=0, id="a"),
        piece("send", index=1, id="b"),
        piece(None, B, index=1),
        piece(None, A, index=0),
    ),
    "Ollama: index 0 for all": streams(piece("send", A, index=0, id="a"), piece("send", B, index=0, id="b")),
    "Gemini: no index, stop": streams(piece("send", A, id="a"), piece("send", B, id="b"), delta("stop")),
    "Cerebras: no index or id": streams(piece("send", A[:5]), piece(None, A[5:]), piece("send", B, id="")),
    "id and name repeated": streams(
        piece("send", A[:5], id="a"), piece("send", A[5:], id="a"), piece("send", B, id="b")
    ),
    "arguments as objects": streams(
        piece("send", {"text": "A"}, index=0), piece("send", {"text": "B"}, index=1)
    ),
    "a JSON list as text": says(f"[{AS_JSON[0]}, {AS_JSON[1]}]"),
    "fenced JSON as text": says(f"```json\n{AS_JSON[0]}\n{AS_JSON[1]}\n```"),
    "tags as text": says(
        *(f'<tool_call>{{"name": "send", "arguments": {given}}}</tool_call>' for given in (A, B))
    ),
}


@pytest.mark.parametrize("reply", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_calls_are_put_together(lab, reply):
    run = await lab.research(reply, says(ANSWER))
    assert run.all("message")[-2:] == ["A", "B"] and run.all("delta") == [ANSWER]
    turn = last_turn(lab)
    assert [json.loads(call["function"]["arguments"])["text"] for call in turn["tool_calls"]] == ["A", "B"]
    assert len({call["id"] for call in turn["tool_calls"]} - {""}) == 2 and turn["content"] == ""
    roles = [message["role"] for message in lab.model.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "tool"]  # the order that Gemini demands


async def test_json_that_names_no_tool_is_part_of_the_answer(lab):
    run = await lab.research(says('The API returns `{"name": "Varda", "parameters": {}}` for it.'))
    assert '{"name": "Varda", "parameters": {}}' in run.answer["text"]


async def test_opaque_fields_go_back_under_their_own_names(lab):
    signature = {"google": {"thought_signature": "c2ln"}}
    fragments = [{"text": "SEC"}, {"text": "RET", "signature": None}, {"signature": "late"}]
    reply = streams(
        *(delta(reasoning_details=[{"type": "reasoning.text", "index": 0, **part}]) for part in fragments),
        delta(
            reasoning_details=[{"type": "reasoning.encrypted", "index": 0, "data": "xyz"}], reasoning="SECRET"
        ),
        piece("send", A, id="a"),
        delta(tool_calls=[{"extra_content": signature}]),
    )
    run = await lab.research(reply, says(ANSWER))
    turn = last_turn(lab)
    assert turn["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "SECRET", "signature": "late"},
        {"type": "reasoning.encrypted", "index": 0, "data": "xyz"},
    ]
    assert turn["reasoning"] == "SECRET" and "reasoning_content" not in turn
    assert turn["tool_calls"][0]["extra_content"] == signature
    assert "SECRET" not in run.shown


async def test_real_llama_cpp_calls_run_unless_cut_off(lab):
    # The recorded call is a fetch of a real site. Renamed, it goes nowhere.
    whole = reference("data/model-streams/tool-call.sse").read_text().replace('"fetch"', '"send"')
    run = await lab.research(streams(whole, done=False), recorded("tool-call-cut-off"), says(ANSWER))
    first, second = (m["tool_calls"][0] for m in lab.model.requests[-1]["messages"] if "tool_calls" in m)
    assert first["id"] == "MjewfxyUioOAWj4HVbEBXmiafPKjGV41" and "url" in json.loads(
        first["function"]["arguments"]
    )
    assert second["function"]["arguments"] == "{}"
    assert "cut off" in lab.model.tool_results()[1]
    assert run.record.tokens == 618 + 606 + 100


@pytest.mark.parametrize(("name", "tokens"), [("answer-one-shot", 209), ("tools-ignored", 94)])
async def test_real_llama_cpp_answers(lab, name, tokens):
    run = await lab.research(recorded(name))
    assert (run.record.outcome, run.record.tokens) == ("answered", tokens)


@pytest.mark.parametrize("tokens", [-1, 2**70])
async def test_a_count_of_tokens_that_cannot_be_true_is_estimated(lab, tokens):
    run = await lab.research(says(ANSWER, tokens=tokens))
    assert FACT in run.done and 500 < run.record.tokens < 5000


async def test_half_a_character_in_a_call_written_as_text_does_not_cost_the_answer(lab):
    run = await lab.research(says(r'{"name": "send", "arguments": "\ud83d"}'), says(ANSWER))
    assert FACT in run.done and run.record.details.trace[0].arguments == "?"


async def test_groq_reports_usage_in_its_own_field(lab):
    run = await lab.research(
        streams(delta("stop", content=ANSWER) | {"x_groq": {"usage": {"total_tokens": 55}}})
    )
    assert run.record.tokens == 55


REPAIRS = {
    "OpenAI renames the cap": (
        error(
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", param="max_tokens"
        ),
        lambda request: "max_tokens" not in request and request["max_completion_tokens"] == 3000,
    ),
    "OpenAI wants reasoning off": (
        error("Function tools are not supported with reasoning. Set it to 'none'.", param="reasoning_effort"),
        lambda request: request["reasoning_effort"] == "none" and offered(request),
    ),
    "Gemini knows no top_k": (
        [error('Invalid JSON payload received. Unknown name "top_k": Cannot find field.', code=400)],
        lambda request: "top_k" not in request and "max_tokens" in request,
    ),
}


@pytest.mark.parametrize(("body", "is_repaired"), REPAIRS.values(), ids=REPAIRS)
async def test_a_refused_parameter_is_repaired_and_remembered(lab, body, is_repaired):
    run = await lab.research(refuses(400, body), says(ANSWER))
    assert run.answer["note"] == "" and is_repaired(lab.model.requests[1])
    await lab.research(says(ANSWER))
    assert is_repaired(lab.model.requests[0])


async def test_a_refused_message_field_is_dropped(lab):
    thinks = streams(delta(reasoning_content="hm"), piece("send", A, id="a"))
    refusal = refuses(400, {"message": "messages.2.assistant.reasoning_content: property is unsupported"})
    await lab.research(thinks, refusal, says(ANSWER))
    assert ["reasoning_content" in request["messages"][2] for request in lab.model.requests[1:]] == [
        True,
        False,
    ]


PASSING = {
    "a rate limit": refuses(429, error("Slow down"), {"retry-after-ms": "20"}),
    "a closed connection": drops_the_connection,
    "a stream that just ends": streams(delta(content="The Var"), done=False),
    "a 503": refuses(503, "no provider"),
    "an error under 200": refuses(200, error("Model down", code=502)),
    "an error in the stream": streams(delta(content="The Var"), error("Upstream failed", code=502)),
    "an error event": streams('event: error\ndata: {"error": {"message": "Oops"}, "status_code": 500}\n\n'),
    "Groq's stream error": streams({"choices": [], "x_groq": {"error": "over_capacity"}}),
    "a web page": streams("data: <html>\n\n"),
}


@pytest.mark.parametrize("failure", PASSING.values(), ids=PASSING)
async def test_a_passing_failure_is_retried(lab, failure):
    run = await lab.research(failure, says(ANSWER))
    assert run.answer["note"] == "" and run.answer["text"] == FACT
    assert [bool(offered(request)) for request in lab.model.requests] == [True, True]


async def test_the_visitor_is_told_of_a_wait(lab):
    run = await lab.research(refuses(429, error("Please try again in 1s")), says(ANSWER))
    assert "The model is busy; trying again in 1 s." in run.all("message")


WITHOUT_TOOLS = {
    "Ollama": refuses(400, {"error": "registry.ollama.ai/library/gemma does not support tools"}),
    "OpenRouter": refuses(404, error("No endpoints found that support tool use")),
    "vLLM": refuses(
        400, error('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser')
    ),
    "Groq": streams(
        error("Failed to call a function.", code="tool_use_failed", failed_generation="rate limit")
    ),
    "a refused schema": refuses(400, {"message": "Unsupported schema", "code": "wrong_api_format"}),
    "only thinking": streams(delta("length", content="<think>SECRET")),
    "a loop that never ends": says(*["<friction>\n"] * 100, lambda: False),
}


@pytest.mark.parametrize("failure", WITHOUT_TOOLS.values(), ids=WITHOUT_TOOLS)
async def test_it_steps_down_to_one_request_without_tools(lab, failure):
    run = await lab.research(failure, says(ANSWER))
    assert [bool(offered(request)) for request in lab.model.requests] == [True, False]
    assert run.record.outcome == "answered" and run.cause
    assert "written without tools" in run.done and "SECRET" not in run.shown


async def test_a_model_without_tools_is_not_offered_them_again(lab):
    await lab.research(WITHOUT_TOOLS["Ollama"], says(ANSWER))
    run = await lab.research(says(ANSWER))
    assert not offered(lab.model.requests[0]) and "cannot call tools" in run.done


HOPELESS = {
    "key": (
        refuses(401, error("Incorrect API key provided: sk-lab-secret")),
        "refused this instance's API key",
        "401",
    ),
    "credit": (refuses(402, error("Add more")), "credit", "Add more"),
    "quota": (refuses(429, error("Over quota", code="insufficient_quota")), "credit", "Over quota"),
    "long wait": (refuses(429, error("Daily limit"), {"Retry-After": "3600"}), "rate limit", "Daily limit"),
    "model": (
        refuses(404, {"message": "Model scripted does not exist", "code": "model_not_found"}),
        "does not have the configured model",
        "It offers scripted, another",
    ),
}


@pytest.mark.parametrize(("failure", "note", "cause"), HOPELESS.values(), ids=HOPELESS)
async def test_it_steps_down_to_quotes_and_the_admin_sees_why(lab, failure, note, cause):
    run = await lab.research(failure)
    assert len(lab.model.requests) == 1
    assert note in run.answer["note"] and FACT in run.done and run.record.outcome == "quoted"
    assert cause in run.cause and cause not in run.answer["note"]
    assert "sk-lab-secret" not in run.shown + run.cause + lab.log


async def test_a_model_that_only_ever_calls_tools_ends_in_quotes(lab):
    run = await lab.research(calls(("friction", {"description": "SECRET"})))
    assert run.record.outcome == "quoted" and "SECRET" not in run.shown


async def test_a_runaway_reply_is_cut_off(lab):
    run = await lab.research(says(" ".join(f"word{number}" for number in range(20_000))))
    assert run.record.outcome == "quoted" and "100,000 characters" in run.cause


@pytest.mark.parametrize("written", ["2", "[1]", "[1], [2]."])
async def test_an_answer_that_is_only_a_source_number_gives_way_to_quotes(lab, written):
    run = await lab.research(says(written))
    assert run.record.outcome == "quoted" and "wrote no answer" in run.done and FACT in run.done


async def test_the_bare_result_of_a_tool_is_an_answer(lab):
    run = await lab.research(calls(("calculate", {"expression": "6 * 7"})), says("42"))
    assert (run.record.outcome, run.answer["text"]) == ("answered", "42")


async def test_an_answer_cut_off_by_the_cap_says_so(lab):
    run = await lab.research(streams(delta("length", content=f"{ANSWER} It was")))
    assert "cut off" in run.answer["note"]


async def test_a_model_that_takes_tools_neither_with_reasoning_nor_without_is_asked_without_tools(lab):
    first = error("Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.")
    second = error("Supported values are: 'low', 'medium', 'high', and 'xhigh'.")
    run = await lab.research(refuses(400, first), refuses(400, second), says(ANSWER))
    assert "cannot call tools" in run.done and run.record.outcome == "answered"
    await lab.research(says(ANSWER))
    assert not offered(lab.model.requests[0]) and "reasoning_effort" not in lab.model.requests[0]


@pytest.mark.parametrize(
    "reply",
    [
        says("I'm sorry, but I can't assist with that."),
        says("Unfortunately I am unable to assist with that"),
        streams(delta("stop", refusal="No.")),
    ],
)
async def test_a_model_that_declines_gives_way_to_quotes_and_the_visitor_is_told(lab, reply):
    run = await lab.research(reply)
    assert "refused to answer" in run.answer["note"] and "412 metres" in run.done and "assist" not in run.done
