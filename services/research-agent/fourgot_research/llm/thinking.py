"""Keeping a model's thinking out of its answer, and sending it back only while that is allowed."""

import hashlib
import json
import re
from functools import partial
from typing import Any

BOUND_TO = "thinking_bound_to"  # in a message of the history; never sent

TAG_NAME = r"(?:[a-z]+[:_])?(?:think|thinking|thought|reasoning)"
# Each family's markers, rewritten in this order as <think> and </think>.
MARKERS = (
    # A tag in the middle of a sentence is one that the answer speaks of. As code, it is left alone.
    (rf"(?<=\w )(<{TAG_NAME}>|\[THINK\])(?=,? [a-z])", r"`\1`"),
    (rf"(?<=[>\]]` and )(</{TAG_NAME}>|\[/THINK\])", r"`\1`"),
    # gpt-oss writes messages on channels. Only the final one, and calls, are not thinking.
    (r"(?<=<\|channel\|>)final[^\n]{0,40}?<\|message\|>", "</think>"),
    (r"\bto=(?:functions\.)?([\w-]+)[^{}\n]{0,60}?<\|message\|>", r"</think><function=\1>"),
    (r"<\|end\|>\s*(?=<\|(?:start|channel)\|>)", "</think>"),
    (r"<\|(?:start|channel)\|>|\Aanalysis(?=[A-Z])", "<think>"),
    # The same, from a server that strips its special tokens.
    (r"assistantfinal", "</think>"),
    (r"assistant(?:commentary|analysis) to=functions\.([\w-]+) ?\w*", r"</think><function=\1>"),
    (r"\[(/?)THINK\]", r"<\1think>"),  # Mistral
    (r"◁(/?)think▷", r"<\1think>"),  # Kimi
    (r"<\|(?:START_THINKING|begin_of_thought|inner_prefix)\|>", "<think>"),  # Cohere, OpenThinker, Apertus
    (r"<\|(?:END_THINKING|end_of_thought|inner_suffix)\|>", "</think>"),
    (r"<\|channel>|<unused94>", "<think>"),  # Gemma
    (r"<channel\|>|<unused95>", "</think>"),
    (rf"(?i)<\|?(/?){TAG_NAME}\|?>", r"<\1think>"),
    (r"<\|begin\|>assistant<\|content\|>", "</think>"),  # Solar
    (r"\AHere (?:is my thought process|are my reasoning steps):", "<think>"),  # Granite, Apriel
    (r"(?s)(\A<think>.*?)(?:Here is my response:|\[BEGIN FINAL RESPONSE\])", r"\1</think>"),
    # What only frames the answer, or ends the turn.
    (r"<\|(?:(?:START|END)_RESPONSE|(?:begin|end)_of_(?:solution|box)|end|return|im_end|eot_id)\|>", ""),
    (r"\[END FINAL RESPONSE\]|<｜end▁of▁sentence｜>|<end_of_turn>", ""),
    (r"(?i)(?<=</think>)\s*<(?:answer|response|output)>|</(?:answer|response|output)>\s*\Z", ""),
)
REWRITES = [(re.compile(marker), tag) for marker, tag in MARKERS]
THINKING = re.compile(r"(?<!`)<think>.*?(</think>|\Z)", re.S)
END_OF_CODE = re.compile(r"[^`\s]{0,40}`")
END_OF_THINKING = re.compile(r"(?<!`)</think>|</think>(?!`)")
TAG = re.compile(rf"(?i)<(/?){TAG_NAME}>|\[(/?)THINK\]")
KEEP = "\x01"  # put into a tag for a while, so that no pattern knows it
MAX_TAGS = 20


def without_thinking(text: str, *, is_whole: bool = False) -> str:
    """Until the reply is whole, a tag that has not been closed hides what follows."""
    if is_whole:
        text = TAG.sub(_keep_if_part_of_answer, text, count=MAX_TAGS)
    # Some chat templates open the tag themselves, so that only its end is seen.
    return END_OF_THINKING.split(THINKING.sub("", _with_think_tags(text)))[-1].lstrip().replace(KEEP, "")


def thinks_unannounced(text: str) -> bool:
    return bool(END_OF_THINKING.search(THINKING.sub("", _with_think_tags(text))))


def has_stopped_thinking(text: str) -> bool:
    return bool(END_OF_THINKING.search(_with_think_tags(text)))


def without_stale_thinking(body: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The request as it can be sent, and the value of BOUND_TO for the reply to it.

    Claude signs its thinking together with the tools and all earlier messages, and refuses it once any of
    those has changed. Gemini's signatures are not bound in this way, and it refuses a call without one.
    """
    so_far = hashlib.sha256(json.dumps(body.get("tools")).encode())
    messages = []
    for message in map(dict, body["messages"]):
        if message.pop(BOUND_TO, None) not in (None, so_far.hexdigest()) and "gemini" not in body["model"]:
            message.pop("reasoning_details", None)
            message.pop("reasoning", None)
        so_far.update(json.dumps(message).encode())
        messages.append(message)
    return {**body, "messages": messages}, so_far.hexdigest()


def _keep_if_part_of_answer(tag: re.Match[str]) -> str:
    """One is if it stands in code, or is never closed and does not open the reply's thinking."""
    answer, rest = without_thinking(tag.string[: tag.start()]), tag.string[tag.end() :]
    is_opening = "/" not in tag[0]
    if len(re.findall(r"(?m)^ *```", answer)) % 2 or (is_opening and answer.count("`") % 2):
        return tag[0][0] + KEEP + tag[0][1:]
    is_named = is_opening and not has_stopped_thinking(rest) and (answer or re.match(r",? [a-z]", rest))
    return f"`{tag[0]}`" if is_named else tag[0]


def _with_think_tags(text: str) -> str:
    for marker, tag in REWRITES:
        text = marker.sub(partial(_rewritten, tag), text)
    return text


def _rewritten(tag: str, marker: re.Match[str]) -> str:
    """A marker between backticks is one that the answer speaks of."""
    text, (start, end) = marker.string, marker.span()
    return marker[0] if text.endswith("`", 0, start) and END_OF_CODE.match(text, end) else marker.expand(tag)
