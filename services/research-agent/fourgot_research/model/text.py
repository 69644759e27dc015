"""Telling a model's answer from the thinking, tool calls and repetition that some write into it."""

import json
import re
from collections.abc import Collection

LOOP_CHARACTERS = 200
LOOP_REPEATS = 4

# A tag between backticks is one that the answer speaks of.
THINKING = re.compile(r"(?<!`)<(think|thinking|thought)>.*?(</\1>|\Z)", re.S)
END_OF_THINKING = re.compile(r"(?<!`)</(?:think|thinking|thought)>|</(?:think|thinking|thought)>(?!`)")
CALL_AS_JSON = re.compile(r'\{\s*"(?:name|type|arguments|parameters)"\s*:')
CALL_AS_CODE = re.compile(
    r"""^[ *-]*(?:(?:send|eta|fetch|pin|forget)\((?:["'\d]|\w+=).*\) *$"""
    r"""|`?friction\((?:["']|description=).*)""",
    re.M,
)
CODE_BLOCK = re.compile(r"(^ *```.*?^ *```)", re.M | re.S)
CALL_TAG = re.compile(r"<tool_call>.*?(</tool_call>|\Z)", re.S)
CALL_WRAPPING = re.compile(r"(```\w*\s*)?(\[\s*)?\0[\0,\s]*(\]\s*)?(?(1)```)")
MAYBE_A_CALL = re.compile(r"(```\w*\s*)?(\[\s*)?\{\s*(\"\w*\"?\s*)?\Z|</?\w*\Z")


def without_thinking(text: str) -> str:
    # Some chat templates open the tag themselves, so that only its end is seen.
    return END_OF_THINKING.split(THINKING.sub("", text))[-1].lstrip()


def thinks_unannounced(text: str) -> bool:
    return bool(END_OF_THINKING.search(THINKING.sub("", text)))


def is_looping(unfinished: str) -> bool:
    """A small model that has begun to repeat itself goes on until its output cap."""
    return unfinished.count(unfinished[-LOOP_CHARACTERS:]) >= LOOP_REPEATS


def safe_to_show(unfinished: str) -> str:
    """The text up to anything that is, or may turn out to be, a tag or a tool call."""
    text = without_thinking(unfinished)
    signs = (CALL_TAG, CALL_AS_JSON, CALL_AS_CODE, MAYBE_A_CALL)
    return text[: min((found.start() for sign in signs if (found := sign.search(text))), default=None)]


def split_calls(finished: str, tools: Collection[str]) -> tuple[str, list[tuple[str, str]]]:
    """The prose, and the name and arguments of each call to one of `tools` that was written as JSON."""
    rest, prose, calls = without_thinking(finished).replace("\0", ""), "", []
    while found := CALL_AS_JSON.search(rest):
        try:
            written, end = json.JSONDecoder().raw_decode(rest, found.start())
        except (ValueError, RecursionError):
            written, end = {}, found.end()
        if isinstance(name := written.get("name"), str) and name in tools:
            arguments = written.get("arguments", written.get("parameters", {}))
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            calls.append((name, text.encode(errors="replace").decode()))  # half a character cannot be stored
            prose += rest[: found.start()] + "\0"
        else:
            prose += rest[:end]
        rest = rest[end:]
    prose = CALL_WRAPPING.sub("", CALL_TAG.sub("", prose + rest))
    parts = CODE_BLOCK.split(prose)
    parts[::2] = [CALL_AS_CODE.sub("", part) for part in parts[::2]]
    return "".join(parts).strip(), calls
