"""Jinja, with each template compiled for one language, so that fixed words cost a page nothing."""

import re
import zlib
from collections.abc import MutableMapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.visitor import NodeTransformer
from markupsafe import Markup

from fourgot.web.urls import host
from fourgot_gateway import labels
from fourgot_gateway.i18n import language, translations
from fourgot_gateway.notices import word

STATIC = Path(__file__).parent / "static"
VALUE = re.compile(r"%\((\w+)\)s")


def template(name: str) -> Template:
    """In the request's language."""
    return _for_language(language.get()).get_template(name)


@cache
def static(name: str) -> str:
    """The file's path below the root, which changes when its content does."""
    return f"/static/{name}?v={zlib.crc32((STATIC / name).read_bytes()):x}"


@cache
def _icon(name: str) -> Markup:
    return Markup(template("icons.html").render(name=name))


def _gettext(message: str, /, **values: object) -> Markup:
    return Markup(translations().gettext(message)) % values


def _ngettext(singular: str, plural: str, num: int, /, **values: object) -> Markup:
    return Markup(translations().ngettext(singular, plural, num)) % {"num": num, **values}


# What these give depends only on their arguments and the language.
CONSTANT: dict[str, Any] = {
    "_": _gettext,
    "icon": _icon,
    "interface_language": language.get,
    "static": static,
    "text_direction": labels.text_direction,
}


class ConstantFolder(NodeTransformer):
    def visit_Call(self, call: nodes.Call) -> nodes.Node:  # noqa: N802
        """`_("Close")` becomes its result."""
        self.generic_visit(call)
        arguments = _constant_arguments(call)
        if arguments is None or call.kwargs:
            return call
        return nodes.Const(CONSTANT[_called(call)](*arguments), lineno=call.lineno)

    def visit_Output(self, output: nodes.Output) -> nodes.Node:  # noqa: N802
        """`{{ _("By %(name)s", name=x) }}` becomes `By {{ x }}`."""
        self.generic_visit(output)
        output.nodes = [piece for node in output.nodes for piece in _pieces(node)]
        return output


def _called(call: nodes.Call) -> str:
    return call.node.name if isinstance(call.node, nodes.Name) else ""


def _constant_arguments(call: nodes.Call) -> list[Any] | None:
    values = [each.value for each in call.args if isinstance(each, nodes.Const)]
    return values if _called(call) in CONSTANT and len(values) == len(call.args) else None


def _pieces(node: nodes.Expr) -> list[nodes.Expr]:
    if not (isinstance(node, nodes.Call) and _called(node) == "_" and (message := _constant_arguments(node))):
        return [node]
    values = {each.key: each.value for each in node.kwargs}
    return [
        values[text] if at % 2 else nodes.TemplateData(text % (), lineno=node.lineno)
        for at, text in enumerate(VALUE.split(translations().gettext(*message)))
    ]


class FoldingCompiler(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:  # noqa: N802
        super().visit_Template(ConstantFolder().visit(node).set_environment(self.environment), frame)


class Templates(Environment):
    code_generator_class = FoldingCompiler

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return self.globals  # each render copies them, and Jinja's own ChainMap is slow to copy


environment = Templates(
    loader=PackageLoader("fourgot_gateway"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    extensions=["jinja2.ext.i18n"],
)
environment.newstyle_gettext = True  # type: ignore[attr-defined]
environment.policies["ext.i18n.trimmed"] = True
environment.tests["web_link"] = lambda url: url.lower().startswith(("http://", "https://"))
environment.filters.update(
    ago=labels.ago,
    day=labels.day,
    duration=labels.duration,
    host=host,
    listed=labels.listed,
    number=labels.number,
    word=word,
)
environment.globals.update(
    CONSTANT,
    gettext=_gettext,
    ngettext=_ngettext,
    interface_names=labels.interface_names,
    language_names=labels.language_names,
    tab_name=labels.tab_name,
)


@cache
def _for_language(_code: str) -> Environment:
    return environment.overlay(cache_size=-1)
