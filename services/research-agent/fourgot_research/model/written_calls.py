"""Tool calls in a model family's own syntax, which reach us as text when the server does not parse them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

BAR = "[|｜]"  # DeepSeek's is the wide one
OPENING = re.compile(
    rf"<(?:\w+:|{BAR}(?:DSML{BAR})?)?(?:tool[_▁]?calls?|function_calls|python_(?:tag|start)|START_ACTION)"
    rf"(?:[_▁](?:section_begin|begin|start))?{BAR}?>"
    r"|<function=|<invoke name=|\[TOOL_CALLS\]|^functools(?=\[)|^```tool_code",
    re.IGNORECASE | re.MULTILINE,
)
CLOSING = re.compile(
    rf"</(?:\w+:|{BAR}DSML{BAR})?(?:tool_?calls?|function(?:_calls)?|invoke)>|<tool_call\|>"
    rf"|<{BAR}(?:[\w▁]+[_▁]end|END_ACTION|eom_id|call){BAR}>|(?<=\)\n)```",
    re.IGNORECASE,
)
# What stands before a tool's name, in the syntaxes that put the arguments after it.
NAME = re.compile(
    r"(?:<function="  # Qwen Coder, Llama 3.1, gpt-oss
    r'|invoke name="'  # DeepSeek 3.2, MiniMax
    r"|\[TOOL_CALLS\]"  # Mistral
    r"|<tool_call>\s*"  # GLM
    r"|<\|tool_call>call:"  # Gemma
    rf"|call[_▁]begin{BAR}>\s*(?:functions\.|function<{BAR}tool▁sep{BAR}>)?"  # Kimi, DeepSeek
    r")([\w-]+)"
)
TAGGED_ARGUMENT = re.compile(
    r'(?:<parameter=|parameter name="|<arg_key>)([^"<>]+)(?:</arg_key>\s*<arg_value|"[^>]*)?>'
    rf"\n?(.*?)\n?</(?:{BAR}DSML{BAR})?(?:parameter|arg_value)>",
    re.S,
)
GEMMA_STRING_OR_KEY = re.compile(r'<\|"\|>(.*?)<\|"\|>|(?<=[{,])\s*(\w+)(?=:)', re.S)
JSON_CALL = re.compile(r'\{\s*"(?:name|type|arguments|parameters|function|tool_name|tool_call_id)"\s*:')
PYTHON_CALLS = re.compile(r"\[?\s*[\w.]+\(.*\)\s*\]?", re.S)


class WrittenCall(NamedTuple):
    name: str
    arguments: Any
    untyped: bool = False  # every value is text, whatever the tool's schema wants


def calls_in(section: str) -> list[WrittenCall]:
    """The calls in the text between an OPENING and its CLOSING."""
    return (
        list(_named_calls(section))
        or [call for call, _, _ in json_calls(section)]
        or [call for part in OPENING.split(section) for call in python_calls(part)]
    )


def json_calls(text: str) -> Iterator[tuple[WrittenCall, int, int]]:
    """Each JSON object that has a name, with where it starts and ends."""
    end = 0
    while found := JSON_CALL.search(text, end):
        try:
            written, end = json.JSONDecoder().raw_decode(text, found.start())
        except (ValueError, RecursionError):
            end = found.end()
            continue
        if isinstance(written.get("function"), dict):
            written = written["function"]
        if isinstance(name := written.get("name", written.get("tool_name")), str):
            yield (
                WrittenCall(name, written.get("arguments", written.get("parameters", {}))),
                found.start(),
                end,
            )


def python_calls(text: str) -> list[WrittenCall]:
    """`[fetch(url="2"), ...]`, as Llama 4, Gemma 3 and LFM write them."""
    found = PYTHON_CALLS.search(text)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        calls = []
        for statement in ast.parse(found[0].strip() if found else "").body:
            value = statement.value if isinstance(statement, ast.Expr) else None
            for call in value.elts if isinstance(value, ast.List) else [value]:
                if not isinstance(call, ast.Call) or call.args:
                    return []
                arguments = {given.arg: ast.literal_eval(given.value) for given in call.keywords}
                calls.append(WrittenCall(ast.unparse(call.func).rpartition(".")[2], json.dumps(arguments)))
        return calls
    return []


def _named_calls(section: str) -> Iterator[WrittenCall]:
    _, *parts = NAME.split(section)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        if tagged := TAGGED_ARGUMENT.findall(rest):
            yield WrittenCall(name, dict(tagged), untyped=True)
        elif "{" in rest:
            arguments = rest[rest.index("{") : rest.rfind("}") + 1] or "{"
            if "<|tool_call>" in section:
                arguments = GEMMA_STRING_OR_KEY.sub(lambda m: json.dumps(m[2] or m[1]), arguments)
            yield WrittenCall(name, arguments)
        elif not rest.startswith("(") and CLOSING.search(rest):
            yield WrittenCall(name, {})
