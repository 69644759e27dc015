"""Telling a person's question from what they, or their front end, put around it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot_gateway.programs.front_ends import task_reply, without_template
from fourgot_gateway.programs.messages import question_in

LOG = "\n".join(f'  File "/srv/app/m{n}.py", line {n}, in run(key="hunter2")' for n in range(60))
TRACEBACK = f"Traceback (most recent call last):\n{LOG}\nValueError: cannot reach pg://me:hunter2@db now"
ARTICLE = "The council met on Monday and argued about the bridge. " * 50
HISTORY = "<chat_history>\nUSER: Who built the bridge?\nASSISTANT: Monks.\nUSER: And when?\n</chat_history>"


@pytest.mark.parametrize(
    ("message", "question"),
    [
        ("Compare these:\n- Redis\n- Valkey", "Compare these:\n- Redis\n- Valkey"),
        (f"Why does my app fail?\n{TRACEBACK}", "Why does my app fail?"),
        (f"```\n{TRACEBACK}\n```\nWhat causes a ValueError here?\nThanks", "What causes a ValueError here?"),
        (f"Explain this Python error:\n{TRACEBACK}", "Explain this Python error:"),
        (f"{TRACEBACK}\r\n\r\nhelp me fix this", "help me fix this"),
        (TRACEBACK, "ValueError: cannot reach now"),
        (f"{ARTICLE}Who pays for the bridge?", "Who pays for the bridge?"),
        (f"{ARTICLE}\n\n这篇文章说了什么？", "这篇文章说了什么？"),
        (ARTICLE, "Summarise this"),
    ],
    ids=lambda text: text[:12],
)
def test_the_question_of_a_message(message, question):
    assert question_in(message) == question


@pytest.mark.parametrize(
    ("key", "value"),
    [("title", "Who built the bridge?"), ("queries", ["And when?"]), ("follow_ups", []), ("text", "")],
)
def test_a_task_gets_the_json_that_it_asks_for(key, value):
    assert json.loads(task_reply(f'### Task:\nReply as {{\n "{key}": … }}\n{HISTORY}')) == {key: value}


def test_a_prompt_for_a_bare_title():
    prompt = "Give a short title for the conversation.\n\nConversation:\nUser: Who built it?\nAI: Monks."
    assert task_reply(prompt) == "Who built it?"
    assert task_reply("What is the title of the film about a taped conversation?") is None


def test_excerpts_are_kept_by_file():
    sources = '<source id="1" name="a.pdf">One</source>\n<source id="1" name="a.pdf">Two <b></source>'
    message = f'### Task:\nCite <source id="1">.\n<context>\n{sources}\n</context>\n\nWhen?'
    assert without_template(message) == ("When?", {"a.pdf": "One\n\nTwo <b>"}) and not task_reply(message)


PIECES = [
    "### Task:",
    "<context>",
    "</context>",
    '<source id="1">',
    "</chat_history>",
    "\nUSER: ",
    "```",
    "\n",
]


@given(
    st.lists(st.sampled_from([*PIECES, "why?", "error ", "word " * 300]) | st.text(max_size=5)).map("".join)
)
def test_any_message_gives_a_question_that_fits(message):
    task_reply(message)
    assert len(question_in(without_template(message)[0])) <= MAX_QUERY_LENGTH
