"""Every notice that a service can send has its words, and no words are left over."""

import ast
import inspect
import pkgutil
import re
from collections import Counter
from functools import cache
from importlib import import_module

from fourgot_gateway import notices
from tests.harness.support import ROOT


@cache
def source_nodes():
    paths = [path for part in ("services", "shared", "cli") for path in (ROOT / part).rglob("*.py")]
    sources = [path.read_text() for path in paths if path.parent.name != "notices"]
    return [node for source in sources for node in ast.walk(ast.parse(source))]


def sent_notices():
    """Each code, with the names of its values. A code may be chosen by `if` and `else`."""
    for node in source_nodes():
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "notice":
            code = node.args[0]
            for each in (code.body, code.orelse) if isinstance(code, ast.IfExp) else (code,):
                if isinstance(each, ast.Constant):
                    yield each.value, {keyword.arg for keyword in node.keywords}


def needs(wording):
    if isinstance(wording, str):
        return set(re.findall(r"%\((\w+)\)", wording))
    parameters = inspect.signature(wording).parameters.values()
    return {each.name for each in parameters if each.default is each.empty and each.kind != each.VAR_KEYWORD}


def test_every_notice_has_a_wording_and_brings_its_values():
    wordings, sent = notices.wordings(), list(sent_notices())
    assert len(sent) > 100
    assert {code for code, _ in sent} - wordings.keys() == set()
    assert [code for code, values in sent if None not in values and needs(wordings[code]) - values] == []


def test_no_wording_is_unused_or_written_twice():
    literals = {node.value for node in source_nodes() if isinstance(node, ast.Constant)}
    assert notices.wordings().keys() - literals == set()
    subjects = [
        import_module(f"{notices.__name__}.{each.name}") for each in pkgutil.iter_modules(notices.__path__)
    ]
    codes = Counter(code for subject in subjects for code in subject.WORDING)
    assert [code for code, count in codes.items() if count > 1] == []
