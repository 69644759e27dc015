"""Tool calls in a model family's own syntax, which reach us as text when the server does not parse them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

BAR = "[|｜]"  # DeepSeek's is the wide one
OPENING = re.compile(
    rf"<(?:[a-z]+[:_]|{BAR}(?:DSML{BAR})?)?(?:tool[_▁]?calls?|function_calls?|python_(?:tag|start))"
    rf"(?:[_▁](?:section_begin|begin|start))?{BAR}?>"
    r"|<\|(?:START_ACTION|action_start)\|>|<function=|<(?:function|invoke) name=|<tools>(?=\s*(?:\{|\Z))"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|✿FUNCTION✿|^functools(?=\[)|^```tool_code",
    re.IGNORECASE | re.MULTILINE,
)
CLOSING = re.compile(
    rf"<(?:/(?:[a-z]+[:_]|{BAR}DSML{BAR})?|end_)(?:tool_?calls?|tools|function(?:_calls?)?|invoke)>"
    rf"|<tool_call\|>|<{BAR}(?:[\w▁]+[_▁]end|END_ACTION|eom_id|call){BAR}>|\[END_TOOL_REQUEST\]|(?<=\)\n)```",
    re.IGNORECASE,
)
# What stands before a tool's name, in the syntaxes that put the arguments after it.
NAME = re.compile(
    r"(?:<function="  # Qwen Coder, Llama 3.1, gpt-oss
    r'|(?:invoke|<function) name="'  # DeepSeek 3.2, MiniMax
    r"|\[TOOL_CALLS\]"  # Mistral
    r"|✿FUNCTION✿: ?"  # Qwen 2
    r"|<tool_call>\s*"  # GLM
    r"|_call>call:"  # Gemma
    rf"|call[_▁]begin{BAR}>\s*(?:function<{BAR}tool▁sep{BAR}>)?"  # Kimi, DeepSeek
    r")(?:functions\.)?([\w-]+)"
)
# Models often leave out an argument's closing tag.
TAGGED_ARGUMENT = re.compile(
    r'(?:<parameter=|parameter name="|<arg_key>)([^"<>]+)(?:</arg_key>\s*<arg_value|"[^>]*)?>'
    rf"\n?(.*?)\n?(?=</(?:{BAR}DSML{BAR})?(?:parameter|arg_value|function)>|<parameter=)",
    re.S,
)
GEMMA_STRING_OR_KEY = re.compile(r'(<\|"\|>|<escape>)(.*?)\1|(?<=[{,])\s*(\w+)(?=:)', re.S)
JSON_CALL = re.compile(
    r'\{\s*"(?:name|type|arguments|parameters|function|tool_name|tool_call_id|tool_calls)"\s*:'
)
PYTHON_CALLS = re.compile(r"\[?\s*(?:[\w.]+\(.*\)|\{.*\})\s*\]?", re.S)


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
        listed = written.get("tool_calls")
        for each in listed if isinstance(listed, list) else [written]:
            if call := _from_object(each):
                yield call, found.start(), end


def python_calls(text: str) -> list[WrittenCall]:
    """`[fetch(url="2"), ...]`, as Llama 4, Gemma 3 and LFM write them."""
    found = PYTHON_CALLS.search(text)
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        statements = ast.parse(found[0].strip() if found else "").body
        values = [each.value for each in statements if isinstance(each, ast.Expr)]
        nodes = [node for each in values for node in (each.elts if isinstance(each, ast.List) else [each])]
        return [call for node in nodes if (call := _from_python(node))]
    return []


def _from_object(written: object) -> WrittenCall | None:
    if not isinstance(written, dict):
        return None
    if isinstance(written.get("function"), dict):
        written = written["function"]
    name = written.get("name", written.get("tool_name"))
    arguments = written.get("arguments", written.get("parameters", {}))
    return WrittenCall(name, arguments) if isinstance(name, str) else None


def _from_python(node: ast.expr) -> WrittenCall | None:
    match node:
        case ast.Dict():  # the JSON form, in single quotes
            return _from_object(json.loads(json.dumps(ast.literal_eval(node))))
        case ast.Call(func=ast.Name("print"), args=[inner]):
            return _from_python(inner)
        case ast.Call(args=[]):
            name = ast.unparse(node.func).removesuffix(".call").rpartition(".")[2]
            return WrittenCall(
                name, json.dumps({each.arg: ast.literal_eval(each.value) for each in node.keywords})
            )
    return None


def _named_calls(section: str) -> Iterator[WrittenCall]:
    _, *parts = NAME.split(section)
    for name, rest in zip(parts[::2], parts[1::2], strict=True):
        if tagged := TAGGED_ARGUMENT.findall(rest):
            yield WrittenCall(name, dict(tagged), untyped=True)
        elif "{" in rest:
            arguments = rest[rest.index("{") : rest.rfind("}") + 1] or "{"
            if "_call>call:" in section:
                arguments = GEMMA_STRING_OR_KEY.sub(lambda m: json.dumps(m[3] or m[2]), arguments)
            yield WrittenCall(name, arguments)
        elif not rest.startswith("(") and CLOSING.search(rest):
            yield WrittenCall(name, {})
