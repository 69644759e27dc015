"""Words that a person would see and that are not marked for translation. Run it for a list."""

import ast
import re
from itertools import chain

from jinja2 import nodes
from selectolax.lexbor import LexborHTMLParser

from fourgot_gateway.templating import STATIC, environment

GATEWAY = STATIC.parent
WORD = re.compile(r"[A-Za-z]{2,}")
PROSE = re.compile(r"^\W*[A-Z][a-z]+(?:[ .…:]|$)")  # names of classes, fields and headers do not look so
NAMES = re.compile(r"4got|Google|Wikipedia|PDF|doi|https://|&\w+;")
SPOKEN = ("alt", "aria-label", "data-label", "placeholder", "title")
MARKS = ("_", "N_", "gettext", "ngettext")
KEYS = re.compile(r"Enter|Escape|Tab|Home|End|Accept|Location")
FOR_PROGRAMS = ("programs/", "research/api.py", "search/searxng.py", "monitoring.py")  # always in English


def in_template(source):
    written = []

    def visit(node):
        if isinstance(node, nodes.Call) and getattr(node.node, "name", "") in MARKS:
            return
        if isinstance(node, nodes.Block) and node.name == "kind":  # the page's classes
            return
        if isinstance(node, nodes.TemplateData):
            written.append(node.data)
        elif isinstance(node, nodes.Const) and isinstance(node.value, str) and PROSE.match(node.value):
            yield node.value
        for child in node.iter_child_nodes():
            yield from visit(child)
            written.append("x" if written and written[-1].endswith(("<", "</")) else " ")  # a tag's name

    constants = list(visit(environment.parse(source)))
    page = LexborHTMLParser("".join(written))
    page.strip_tags(["code", "kbd", "pre", "script", "style"])
    texts = [node.text_content for node in page.root.traverse(include_text=True) if node.is_text_node]
    labels = [node.attributes.get(name) for node in page.css("*") for name in SPOKEN]
    return [text for text in constants + texts + labels if WORD.search(NAMES.sub("", text or ""))]


def in_script(source):
    quoted = re.findall(r"""(["'`])((?:\\.|(?!\1).)*)\1""", re.sub(r"(?m)(^|\s)(//.*|/\*.*\*/)", "", source))
    return [text for _, text in quoted if PROSE.match(text) and not KEYS.fullmatch(text)]


def in_module(source):
    """What a refusal shows on a page, and the wording of notices."""
    shown = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Refusal":
            shown += [each.value for each in node.keywords if each.arg == "on_page"] or node.args[1:]
        elif isinstance(node, ast.AnnAssign) and getattr(node.annotation, "id", "") == "Wording":
            shown += getattr(node.value, "values", [])
    literals = [ast.unparse(node) for node in shown if isinstance(node, ast.Constant | ast.JoinedStr)]
    # One that begins with a parameter's name, as in "depth must be", is for whoever wrote a program.
    return [text for text in literals if PROSE.match(text.removeprefix("f"))]


def unmarked():
    finders = {".html": in_template, ".js": in_script, ".py": in_module}
    files = chain.from_iterable(GATEWAY.rglob(f"*{suffix}") for suffix in finders)
    return [
        f"{name}: {' '.join(text.split())}"
        for path in sorted(files)
        if not (name := str(path.relative_to(GATEWAY))).startswith(FOR_PROGRAMS)
        for text in finders[path.suffix](path.read_text())
    ]


if __name__ == "__main__":
    print(*unmarked(), sep="\n")
