"""Telling a model's answer from thinking, tool calls, repetition and a refusal to answer."""

import re
from collections.abc import Collection

from fourgot_research.llm.thinking import without_thinking
from fourgot_research.llm.written_calls import (
    CLOSING,
    JSON_CALL,
    OPENING,
    WrittenCall,
    calls_in,
    json_calls,
    python_calls,
)

LOOP_CHARACTERS = 200
LOOP_REPEATS = 4
MAX_REFUSAL_CHARACTERS = 600

REFUSAL = re.compile(
    r"""\W*(?:[^.!?\n]{0,80}?[,.!] \s | (?:\w+ly | I(?:\sam|[’']m)\s(?:afraid|sorry)) \s)?  # an apology
    (?:but\s|aber\s|mais\s|pero\s)?
    (?: I (?: \s(?:\w+ly\s)? (?:can\s?not|can[’']t|won[’']t|will\snot|would\s(?:rather\snot|prefer\snot\sto))
            | [’']d\s(?:rather\snot|prefer\snot\sto)
            | (?:\sam|[’']m)\s(?:\w+ly\s)? (?:unable|not\s(?:able|allowed|permitted|going|willing))\sto
            | (?:(?:\sam|[’']m)\snot|\sdo(?:\snot|n[’']t)\sfeel) \scomfortable )
        \s (?:be\sable\sto\s)?
        (?: assist|help(?!\s(?:but|\w+ing)\b)|comply|fulfil|provid|discuss|engag|continu|support|creat
          | do(?:ing)?\sth|shar|giv|answer|respond|talk|generat|writ|with\sth )
      | I\s(?:must|have\sto)\s(?:\w+ly\s)?(?:decline|refuse)
      | (?:that|this)(?:\sis|[’']s)\s(?:not\ssomething\sI\scan|something\sI\scan(?:\s?not|[’']t))
        \s(?:assist|help|discuss)
      | [^.]{0,40} \bkann\s [^.]{0,60} \bnicht\s (?:\w*helfen|unterstützen|nachkommen|erfüllen)
      | je\sne\s(?:peux|suis)\spas\s [^.]{0,30} (?:aider|assister|répondre\sà\scette\sdemande)
      | no\spuedo\s(?:ayudar|asistir|cumplir)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# Only one kind of help is ruled out, so an answer may follow.
CAVEAT = re.compile(
    r"\b(?:advice|diagnos|opinions?|recommendations?|guarantee|exact|precise|definit|specific|certain"
    r"|real-time|up-to-date|current|live)",
    re.IGNORECASE,
)
# What follows a refusal in place of an answer: an offer, a referral or a reason.
COURTESY = re.compile(
    r"\?$|\b(?:me|please|if you|consult|contact|seek|illegal|harm\w*|unethical|guidelines)\b"
    # The pronoun, and not the numeral of "World War I".
    r"|(?:^\W*|, |\b(?:but|and|so|as|because) )I\b|\bI(?:[’'](?:m|d|ll|ve)| (?:am|can|recommend|suggest))\b",
    re.IGNORECASE,
)
ANSWERS_ANYWAY = re.compile(r"\b(?:but|however,) (?!I\b|if\b|please\b)", re.IGNORECASE)
SPEAKS_OF_SOURCES = re.compile(
    r"\[\d+\]|\b(?:sources?|documents?|results|context|passages?|quellen|fuentes)\b", re.IGNORECASE
)

# A small model that is given no tools may still imitate them.
IMITATED_CALL = re.compile(
    r"""^[ *-]*(?:(?:send|eta|fetch|pin|forget)\((?:["'\d]|\w+=).*\) *$"""
    r"""|`?friction\((?:["']|description=).*)""",
    re.M,
)
CODE_BLOCK = re.compile(r"(^ *```.*?^ *```)", re.M | re.S)
CODE = re.compile(r"^ *```(?!tool_code).*?(?:^ *```|\Z)|(?<!`)`[^`\n]+(?:`|\Z)", re.M | re.S)
PYTHON_LIST = re.compile(r"^\[\s*\w+\((?:\w+=|\)).*", re.M | re.S)
CALL_WRAPPING = re.compile(r"(```\w*\s*)?(\[\s*)?\0[\0,\s]*(\]\s*)?(?(1)```)")
UNFINISHED_MARKER = re.compile(
    r"""(?: (```\w*\s*)? (\[\s*)? \{\s*("\w*"?\s*)?  # JSON
    | (<|◁|✿) [\w/|｜▁:]* (\ n?a?m?e?)?  # a tag
    | \[ /?[A-Z_ ]* | ^\[[a-z_]+(\(\w*)? | ^`{1,3}[tool_cde]*
    )\Z""",
    re.VERBOSE | re.MULTILINE,
)
# Markers that are plain words, and so count only at the very start.
OPENING_WORDS = ("analysis", "functools", "Here is my thought process", "Here are my reasoning steps")


def is_looping(unfinished: str) -> bool:
    """A small model that has begun to repeat itself goes on until its output cap."""
    return unfinished.count(unfinished[-LOOP_CHARACTERS:]) >= LOOP_REPEATS


def declines(text: str) -> bool:
    """Whether the model will not answer, whatever the sources say, as in "I can't assist with that"."""
    refusal = REFUSAL.match(text) if len(text) <= MAX_REFUSAL_CHARACTERS else None
    if not refusal or ANSWERS_ANYWAY.search(text, refusal.end()) or SPEAKS_OF_SOURCES.search(text):
        return False
    refused, *following = re.split(r"(?<=[.!?;:])\s+", text[refusal.end() :].strip())
    return not CAVEAT.search(refused) or all(map(COURTESY.search, following))


def safe_to_show(unfinished: str) -> str:
    """The text up to anything that is, or may turn out to be, a marker or a tool call."""
    if any(words.startswith(unfinished) for words in OPENING_WORDS):
        return ""
    text = without_thinking(unfinished)
    signs = [sign.search(text) for sign in (JSON_CALL, IMITATED_CALL, PYTHON_LIST, UNFINISHED_MARKER)]
    return text[: min((found.start() for found in (*signs, *_openings(text)) if found), default=None)]


def split_calls(
    finished: str, tools: Collection[str], *, is_cut: bool = False
) -> tuple[str, list[WrittenCall]]:
    """The prose, and each call to one of `tools` that was written as text."""
    prose, calls = _without_marked_calls(without_thinking(finished, is_whole=not is_cut).replace("\0", ""))
    bare = [found for found in json_calls(prose) if found[0].name in tools]
    for start, end in sorted({(start, end) for _, start, end in bare}, reverse=True):
        prose = f"{prose[:start]}\0{prose[end:]}"
    calls += [call for call, _, _ in bare]
    if (last := PYTHON_LIST.search(prose)) and last[0].rstrip().endswith("]"):
        listed = [call for call in python_calls(last[0]) if call.name in tools]
        prose, calls = prose[: last.start()] if listed else prose, calls + listed
    parts = CODE_BLOCK.split(CALL_WRAPPING.sub("", prose))
    parts[::2] = [IMITATED_CALL.sub("", part) for part in parts[::2]]
    return "".join(parts).strip(), [call for call in calls if call.name in tools]


def _without_marked_calls(text: str) -> tuple[str, list[WrittenCall]]:
    if not (openings := _openings(text)):
        return text, []
    start = openings[0].start()
    end = max((closing.end() for closing in CLOSING.finditer(text, openings[-1].end())), default=len(text))
    return text[:start] + text[end:], calls_in(text[start:end])


def _openings(text: str) -> list[re.Match[str]]:
    """Those in code are left alone: the answer speaks of them."""
    return list(OPENING.finditer(CODE.sub(lambda code: " " * len(code[0]), text)))
