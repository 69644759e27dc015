"""What model families write into their text, and how servers cut it into chunks."""

import asyncio
import json

import pytest

from fourgot.config.fetch import FetchSettings
from fourgot.config.research import ProfileSettings
from fourgot_research.llm.dialect import Dialect
from fourgot_research.llm.endpoint import Endpoint
from fourgot_research.llm.errors import ModelError
from fourgot_research.llm.reply import Reply
from fourgot_research.llm.session import Silence
from fourgot_research.llm.text import safe_to_show
from tests.harness.model import Model, delta, says, streams

SCHEMA = {"properties": {"url": {"type": "string"}, "chunk": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "fetch", "parameters": SCHEMA}}]
QUESTION = {"role": "user", "content": "How long?"}
ARGUMENTS = '{"url": "2", "chunk": 3}'
AS_JSON = f'{{"name": "fetch", "arguments": {ARGUMENTS}}}'
PARAMETERS = "<parameter=url>\n2\n</parameter><parameter=chunk>3</parameter>"


@pytest.fixture
async def complete(web):
    model = Model(web)
    async with Endpoint(
        "custom", ProfileSettings(model="m", base_url=model.url), FetchSettings()
    ) as endpoint:

        async def complete(scripted, messages=(QUESTION,), name="m"):
            model.script(scripted)
            await endpoint.complete({"model": name, "messages": messages, "tools": TOOLS}, reply := Reply())
            reply.finish(["fetch"])
            complete.sent = model.requests[0]["messages"]
            return reply

        yield complete


def drafts(written):
    return {safe_to_show(written[:end]).strip() for end in range(len(written) + 1)}


CALLS = {
    "Qwen Coder": f"<tool_call>\n<function=fetch>{PARAMETERS}</function>\n</tool_call>",
    "Qwen Coder, bare": f"<function=fetch>{PARAMETERS}</function>",
    "Qwen Coder, unclosed": "<function=fetch>\n<parameter=url>\n2\n<parameter=chunk>\n3\n</function>",
    "Qwen 2": f"✿FUNCTION✿: fetch\n✿ARGS✿: {ARGUMENTS}",
    "single quotes": "<tool_call>{'name': 'fetch', 'arguments': {'url': '2', 'chunk': 3}}</tool_call>",
    "InternLM": f"<|action_start|><|plugin|>{AS_JSON}<|action_end|>",
    "LongCat": f"<longcat_tool_call>{AS_JSON}</longcat_tool_call>",
    "Phi": f"functools[{AS_JSON}]",
    "LM Studio": f"[TOOL_REQUEST]{AS_JSON}[END_TOOL_REQUEST]",
    "OpenAI's message": f'{{"tool_calls": [{{"type": "function", "function": {AS_JSON}}}]}}',
    "Gemini": '```tool_code\nprint(default_api.fetch(url="2", chunk=3))\n```',
    "FunctionGemma": "<start_function_call>call:fetch{url:<escape>2<escape>,chunk:3}<end_function_call>",
    "Granite 20B": f"<function_call> {AS_JSON}",
    "Seed": f"<seed:tool_call><function=fetch>{PARAMETERS}</function></seed:tool_call>",
    "Llama 3.1": f"<function=fetch>{ARGUMENTS}</function>",
    "Llama 3.2": f"<|python_tag|>{AS_JSON}<|eom_id|>",
    "Llama 4": '[fetch(url="2", chunk=3)]',
    "LFM": "<|tool_call_start|>[fetch(url='2', chunk=3)]<|tool_call_end|>",
    "Gemma 3": '```tool_code\nfetch(url="2", chunk=3)\n```',
    "Gemma 4": '<|tool_call>call:fetch{url:<|"|>2<|"|>,chunk:3}<tool_call|>',
    "Mistral 7B": f"[TOOL_CALLS] [{AS_JSON}]",
    "Mistral Small": f"[TOOL_CALLS]fetch[ARGS]{ARGUMENTS}",
    "DeepSeek 3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>fetch\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek 3.1": f"<｜tool▁call▁begin｜>fetch<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>",
    "DeepSeek 3.2": '<｜DSML｜function_calls><｜DSML｜invoke name="fetch">'
    '<｜DSML｜parameter name="url" string="true">2</｜DSML｜parameter><｜DSML｜parameter name="chunk" '
    'string="false">3</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>',
    "MiniMax": '<minimax:tool_call><invoke name="fetch"><parameter name="url">2</parameter>'
    '<parameter name="chunk">3</parameter></invoke></minimax:tool_call>',
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.fetch:0<|tool_call_argument_begin|>"
    f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "GLM": "<tool_call>fetch\n<arg_key>url</arg_key>\n<arg_value>2</arg_value>"
    "<arg_key>chunk</arg_key><arg_value>3</arg_value></tool_call>",
    "Granite": f"<|tool_call|>[{AS_JSON}]",
    "Nemotron": f"<TOOLCALL>[{AS_JSON}]</TOOLCALL>",
    "gpt-oss": "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary "
    f"to=functions.fetch <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
}


@pytest.mark.parametrize("written", CALLS.values(), ids=CALLS)
async def test_a_call_in_a_familys_own_syntax_is_run_and_never_shown(complete, written):
    for times in (1,) if written.startswith("[fetch") else (1, 2):
        reply = await complete(says("\n".join([written] * times)))
        calls = [(call.name, call.parsed_arguments()) for call in reply.calls]
        assert (reply.text, calls) == ("", [("fetch", json.loads(ARGUMENTS))] * times)
    assert drafts(written) == {""}


@pytest.mark.parametrize(
    "written",
    [
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>It is.",
        "<|channel|>analysis<|message|>Hm.<|channel|>final<|message|>It is.<|return|>",
        "analysisHm.assistantfinalIt is.",
        "[THINK]Hm.[/THINK]It is.",
        "◁think▷Hm.◁/think▷It is.",
        "<mm:think>Hm.</mm:think>It is.<｜end▁of▁sentence｜>",
        "<Thought>Hm.</Thought><Output>It is.</Output>",
        "<|inner_prefix|>Hm.<|inner_suffix|>It is.",
        "Here is my thought process: Hm. Here is my response: It is.",
        "Here are my reasoning steps:\nHm.\n[BEGIN FINAL RESPONSE]\nIt is.\n[END FINAL RESPONSE]",
        "<seed:think>Hm.</seed:think>It is.",
        "<|channel>thought\nHm.<channel|>It is.",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>It is.<|END_RESPONSE|>",
        "<think>Hm.</think>\n<answer>It is.</answer>",
    ],
)
async def test_thinking_in_a_familys_own_markers_is_never_shown(complete, written):
    assert (await complete(says(written))).text == "It is."
    assert drafts(written) == {"It is."[:end].strip() for end in range(7)}


@pytest.mark.parametrize(
    "written",
    [
        "Qwen writes `<function=fetch>`, Mistral `[TOOL_CALLS]` and `[THINK]`, gpt-oss `<|channel|>`.",
        f"Like so:\n\n```xml\n<function=fetch>{PARAMETERS}</function>\n```",
        "analysis of [max(a=1)] gives\n[min(a=2)]",
    ],
)
async def test_an_answer_about_such_syntax_is_left_alone(complete, written):
    reply = await complete(says(written))
    assert (reply.text, reply.calls) == (written, [])


async def test_of_typed_parts_the_text_is_the_answer(complete):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    scripted = streams(delta(content=[thinking, {"type": "text", "text": "It "}]), delta(content="is."))
    assert (await complete(scripted)).text == "It is."


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("content_filter: SAFETY", "content_filter"),
        ("RECITATION", "content_filter"),
        ("refusal", "content_filter"),
        ("model_length", "length"),
        ("MAX_TOKENS", "length"),
        ("stop", "stop"),
    ],
)
async def test_an_early_ending_is_known_by_any_of_its_names(complete, said, meant):
    assert (await complete(streams(delta(said, content="It is")))).finish_reason == meant


async def test_a_reply_that_the_server_breaks_off_is_a_failure(complete):
    with pytest.raises(ModelError, match="broke the reply off"):
        await complete(streams(delta("error", content="It is")))


def piece(arguments, name=None, **more):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])


@pytest.mark.parametrize("halves", [("\ud83d", "\ude00"), ("\udcf0\udc9f", "\udc98\udc80")], ids=["16", "8"])
async def test_a_character_cut_between_chunks_is_whole(complete, halves):
    events = [delta(content=half, reasoning=half) for half in halves]
    reply = await complete(
        streams(*events, piece(f'{{"url": "{halves[0]}', "fetch"), piece(halves[1] + '"}'))
    )
    assert reply.text == reply.as_sent()["reasoning"] == reply.calls[0].parsed_arguments()["url"] == "😀"


A, B = '{"url": "a"}', '{"url": "b"}'


@pytest.mark.parametrize(
    "pieces",
    [
        [piece(A, "fetch", id="x"), piece(B, "fetch", id="x"), piece("", "fetch", id="x")],
        [piece("", "fetch", id="x", index=at) for at in (0, 1)]
        + [piece(B, id="x", index=1), piece(A, id="x", index=0)],
        [
            piece(part, name, id="x", index=0)
            for part, name in (("", "fetch"), (A, None), ("", "fetch"), (B, None))
        ],
    ],
)
async def test_two_calls_with_one_id_are_two_calls(complete, pieces):
    first, second = (await complete(streams(*pieces))).calls
    assert (first.arguments, second.arguments) == (A, B) and first.id != second.id


async def test_signed_thinking_goes_back_only_while_all_before_it_is_unchanged(complete):
    thinks = streams(delta(reasoning_details=[{"text": "Hm.", "signature": "s"}]), piece(A, "fetch"))
    first = (await complete(thinks)).as_sent()
    second = (await complete(thinks, [QUESTION, first, {"content": "result"}])).as_sent()

    async def signed(*messages, name="m"):
        await complete(says("Done."), messages, name)
        assert all(
            set(message) <= {"role", "content", "tool_calls", "reasoning_details"}
            for message in complete.sent
        )
        return ["reasoning_details" in message for message in complete.sent[1::2]]

    assert await signed(QUESTION, first, {"content": "result"}, second) == [True, True]
    assert await signed(QUESTION, first, {"content": "(forgotten)"}, second) == [True, False]
    assert await signed({"content": "pinned"}, first, {"content": "result"}, second) == [False, False]
    assert await signed({"content": "pinned"}, first, name="google/gemini-3") == [True]


def test_calls_that_gemini_did_not_sign_say_so():
    def signature(dialect, model, **call):
        body = dialect.reword({"model": model, "messages": [{"tool_calls": [call]}]})
        return body["messages"][0]["tool_calls"][0].get("extra_content", {}).get("google")

    skip, dialect = {"thought_signature": "skip_thought_signature_validator"}, Dialect()
    assert (signature(dialect, "gemini-3"), signature(dialect, "other")) == (skip, None)
    assert signature(dialect, "gemini-3", extra_content={"google": "own"}) == "own"
    assert dialect.repair(
        ModelError("refused", "Function call is missing a thought_signature"), {"messages": []}
    )
    assert signature(dialect, "other") == skip


def test_an_ollama_that_cannot_turn_thinking_off_is_no_longer_asked_to():
    sent, dialect = {"model": "m", "messages": [], "reasoning_effort": "none"}, Dialect()
    assert dialect.repair(ModelError("refused", 'invalid think value: "none"'), sent)
    assert "reasoning_effort" not in dialect.reword(sent)


async def test_a_request_that_waits_behind_another_is_not_silent():
    silence, busy = Silence(1), Reply()

    async def wait_in_turn():
        async with silence.limit(Reply()):
            await asyncio.Future()

    waiting = asyncio.create_task(wait_in_turn())
    async with silence.limit(busy):
        for _ in range(30):
            await asyncio.sleep(0.05)
            busy.on_output()
    assert not waiting.done()
    with pytest.raises(ModelError, match="sent nothing"):
        await waiting


def test_the_longest_reply_without_a_space_does_not_hold_up_the_agent():
    assert safe_to_show(written := "桥" * 100_000) == written
