"""From a TypeScript or JavaScript module to a script that QuickJS runs, with every line where it was."""

import json
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser
from tree_sitter_typescript import language_typescript

TYPES = {
    "accessibility_modifier", "asserts_annotation", "implements_clause", "override_modifier",
    "type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation",
}  # fmt: skip
TYPE_DECLARATIONS = {
    "abstract_method_signature", "ambient_declaration", "function_signature", "index_signature",
    "interface_declaration", "method_signature", "type_alias_declaration",
}  # fmt: skip
# The words and marks that only TypeScript knows, by the node that holds them.
MARKS = {
    "abstract_class_declaration": {"abstract"},
    "method_definition": {"?"},
    "non_null_expression": {"!"},
    "optional_parameter": {"?", "readonly"},
    "public_field_definition": {"?", "!", "readonly"},
    "required_parameter": {"readonly"},
    "variable_declarator": {"!"},
}
PROPERTY_MARKS = {"accessibility_modifier", "override_modifier", "readonly"}


class Unsupported(Exception):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(f"{node.start_point[0] + 1}: {problem}")


def to_script(source: str, typed: bool) -> tuple[str, dict[str, str]]:
    """The script, and the variable behind each name that the module exports. Raises Unsupported."""
    code = source.encode()
    root = Parser(Language(language_typescript())).parse(code).root_node
    if typed and (error := _first_error(root)):
        raise Unsupported(error, "this is not valid TypeScript")
    rewriter = _Rewriter(typed)
    nodes = list(root.children)
    while nodes:
        nodes += rewriter.visit(nodes.pop())
    pieces, position = [], 0
    for start, end, text in sorted(rewriter.edits):
        pieces += [code[position:start].decode(), text, "\n" * code.count(b"\n", start, end)]
        position = end
    return "".join([*pieces, code[position:].decode()]), rewriter.exports


class _Rewriter:
    def __init__(self, typed: bool) -> None:
        self._typed = typed
        self.edits: list[tuple[int, int, str]] = []
        self.exports: dict[str, str] = {}

    def visit(self, node: Node) -> list[Node]:
        """Rewrite the node itself, and return those of its children that are left."""
        kind, children = node.type, node.children
        words = {child.type for child in children}
        if kind in ("import_statement", "export_statement"):
            return self._module_statement(node, words)
        if not self._typed:
            return []
        if kind in ("internal_module", "module") and node.is_named:
            raise Unsupported(node, "namespaces are not supported")
        if kind in TYPES:
            return self._replace(node, " ")
        is_declared = kind == "public_field_definition" and words & {"declare", "abstract"}
        if kind in TYPE_DECLARATIONS or is_declared:
            return self._replace(node, ";")
        if kind == "enum_declaration":
            return self._replace(node, _enum(node))
        if kind in ("as_expression", "satisfies_expression"):
            self.edits.append((children[0].end_byte, node.end_byte, ""))
            return children[:1]
        if kind == "required_parameter" and "this" in words:
            if node.next_sibling and node.next_sibling.type == ",":
                self._replace(node.next_sibling, "")
            return self._replace(node, "")
        if kind == "arrow_function" and (returned := node.child_by_field_name("return_type")):
            # No line break may stand before the arrow, so the bracket moves to the end of the type.
            self._replace(_field(node, "parameters").children[-1], "")
            self.edits.append((returned.end_byte, returned.end_byte, ")"))
        if kind == "method_definition" and _text(_field(node, "name")) == "constructor":
            self._assign_parameter_properties(node)
        for child in children:
            if child.type in MARKS.get(kind, ()):
                self._replace(child, " ")
        return children

    def _module_statement(self, node: Node, words: set[str]) -> list[Node]:
        if "type" in words:
            return self._replace(node, ";")
        if node.type == "import_statement" or "from" in words:
            raise Unsupported(node, "a plugin is one file, and can import only types, with `import type`")
        if words & {"default", "="}:
            raise Unsupported(node, "export `plugin` and each hook by name, not as a default")
        if declaration := node.child_by_field_name("declaration"):
            if declaration.type not in TYPE_DECLARATIONS:
                self.exports |= {name: name for name in _declared_names(declaration)}
            self._replace(node.children[0], ";")
            return [declaration]
        for clause in node.named_children:
            for item in clause.named_children:
                if name := item.child_by_field_name("name"):
                    self.exports[_text(item.child_by_field_name("alias") or name)] = _text(name)
        return self._replace(node, ";")

    def _assign_parameter_properties(self, constructor: Node) -> None:
        names = [
            _text(_field(parameter, "pattern"))
            for parameter in _field(constructor, "parameters").named_children
            if any(child.type in PROPERTY_MARKS for child in parameter.children)
        ]
        body = _field(constructor, "body").children
        after = next((each for each in body if _text(each).startswith("super(")), body[0]).end_byte
        self.edits.append((after, after, "".join(f";this.{name} = {name};" for name in names)))

    def _replace(self, node: Node, text: str) -> list[Node]:
        self.edits.append((node.start_byte, node.end_byte, text))
        return []


def _enum(node: Node) -> str:
    enum, body = _text(_field(node, "name")), _field(node, "body")
    referred_to = {_text(each) for each in _descendants(body) if each.type == "identifier"}
    statements = []
    for member in body.named_children:
        if member.type != "comment":
            name = _text(member.child_by_field_name("name") or member).strip("'\"")
            value = member.child_by_field_name("value")
            key, expression = json.dumps(name), _text(value).replace("\n", " ") if value else "$last + 1"
            statements.append(f"$last = {enum}[{key}] = {expression};")
            statements.append(f"if (typeof $last === 'number') {enum}[$last] = {key};")
            if name in referred_to:
                statements.append(f"const {name} = $last;")
    return f"const {enum} = {{}}; {{ let $last = -1; {' '.join(statements)} }}"


def _declared_names(declaration: Node) -> list[str]:
    declarators = [child for child in declaration.children if child.type == "variable_declarator"]
    names = [_field(each, "name") for each in declarators or [declaration]]
    return [_text(name) for name in names if name.type.endswith("identifier")]


def _first_error(node: Node) -> Node | None:
    if not node.has_error or node.type == "type_parameters":  # the grammar lacks their `in` and `out`
        return None
    is_wrong = node.is_error or not any(child.has_error for child in node.children)
    return next(filter(None, map(_first_error, node.children)), node if is_wrong else None)


def _descendants(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield child
        yield from _descendants(child)


def _field(node: Node, name: str) -> Node:
    if not (child := node.child_by_field_name(name)):
        raise Unsupported(node, "this syntax is not supported")
    return child


def _text(node: Node) -> str:
    return (node.text or b"").decode()
