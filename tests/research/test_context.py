"""Fitting the prompt into a small window."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot_research.agent.prompts import offer
from fourgot_research.toolbox.conversation import Conversation, Returned, Turn, size
from fourgot_research.tools import BUILT_IN
from tests.harness import reference
from tests.harness.model import calls, refuses, says
from tests.research.lab import ANSWER, FACT, QUESTION, offered


def server_with_window(tokens, bytes_per_token, *replies):
    """Refuses what does not fit, as vLLM does, and otherwise follows the script."""
    script = list(replies)

    async def reply(request):
        body = await request.json()
        needed = size([body["messages"], body.get("tools")]) / bytes_per_token + body["max_tokens"]
        if needed <= tokens:
            return await script.pop(0)(request)
        message = (
            f"This model's maximum context length is {tokens} tokens. However, you requested {needed:.0f}"
        )
        return await refuses(400, {"object": "error", "message": message})(request)

    return reply


def filler(word, sentences=400):
    return " ".join(f"Paragraph {n} discusses {word} at some length." for n in range(sentences))


@pytest.mark.parametrize("word", ["masonry", "石造りの橋脚と基礎"])
async def test_a_long_run_fits_4k_tokens_and_keeps_its_question_and_pins(lab, word):
    lab.results = [
        lab.page("bridge", f"{filler(word)} {FACT} {filler('paint')}"),
        lab.page("river", filler(word)),
    ]
    urls = [lab.page(f"more{n}", filler(f"{word} {n}")) for n in range(4)]
    turns = [calls(("pin", {"text": "Keep me."}), ("fetch", {"url": urls[0]}))]
    turns += [calls(("fetch", {"url": url}), ("fetch", {"url": url, "chunk": 2})) for url in urls[1:]]
    run = await lab.research(server_with_window(4096, 3.5, *turns, says(ANSWER)))
    assert (run.record.outcome, run.answer["note"]) == ("answered", "")
    assert len(lab.model.requests) == 6  # one overflow taught the window
    system, user, *history = lab.model.requests[-1]["messages"]
    assert QUESTION in system["content"] and "Keep me." in system["content"]
    assert FACT in user["content"]
    assert ", chunk 2 of " in history[-1]["content"]
    assert f"{word} 3" in history[-2]["content"] and f"{word} 0" not in json.dumps(
        history, ensure_ascii=False
    )

    await lab.research(server_with_window(4096, 3.5, says(ANSWER)))
    assert len(lab.model.requests) == 1  # and it is remembered


async def test_text_that_takes_more_tokens_than_estimated_shrinks_further(lab):
    lab.results = [lab.page("bridge", f"{filler('the Varda bridge')} {FACT}")]
    run = await lab.research(server_with_window(4096, 1.5, says(ANSWER)))
    assert run.record.outcome == "answered"


async def test_the_window_is_learned_from_a_real_llama_cpp_error(lab):
    overflow = json.loads(reference("data/model-streams/overflow-400.json").read_text())
    await lab.research(refuses(400, overflow), says(ANSWER))
    assert [request["max_tokens"] for request in lab.model.requests] == [3000, 8192 // 4]


async def test_a_window_that_holds_nothing_ends_in_quotes(lab):
    run = await lab.research(server_with_window(512, 4))
    assert "context window is too small" in run.done and FACT in run.done
    assert not offered(lab.model.requests[-1])


def test_at_most_128_tools_are_sent():
    tools = [replace(BUILT_IN["send"], name=f"tool_{n}", origin="mcp:many") for n in range(200)]
    assert len(offer(tools, 1_000_000)) == 128


@given(st.lists(st.lists(st.integers(0, 3000), min_size=1, max_size=4), max_size=5), st.integers(2, 9000))
def test_history_fits_and_every_call_keeps_its_result(lengths, room):
    conversation = Conversation()
    for t, turn in enumerate(lengths):
        results = [Returned(f"{t}-{n}", 'é"' * length) for n, length in enumerate(turn)]
        conversation.turns.append(Turn({"tool_calls": [result.call_id for result in results]}, results))
    history = conversation.history(room)
    assert size(history) <= room
    asked = [call for message in history for call in message.get("tool_calls", [])]
    assert asked == [message["tool_call_id"] for message in history if "tool_call_id" in message]
    if lengths and room > 1000:
        assert asked[-1] == conversation.turns[-1].results[-1].call_id
    assert [[len(r.text) // 2 for r in turn.results] for turn in conversation.turns] == lengths
