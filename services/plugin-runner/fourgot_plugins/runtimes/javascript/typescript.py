"""From a TypeScript or JavaScript module to a script that QuickJS runs, with every line where it was."""

import json
from typing import NamedTuple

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
VARIABLES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
PROPERTY_MARKS = {"accessibility_modifier", "override_modifier", "readonly"}


class Unsupported(Exception):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(f"{node.start_point[0] + 1}: {problem}")


class Script(NamedTuple):
    code: str
    exports: dict[str, str]  # the variable behind each name
    private: set[str]  # declared at the top, and not exported


def to_script(source: str, typed: bool) -> Script:
    """Raises Unsupported."""
    code = source.encode()
    root = Parser(Language(language_typescript())).parse(code).root_node
    if typed and (error := _first_error(root)):
        first_line = _text(error).partition("\n")[0]
        detail = f"`{error.type}` is missing" if error.is_missing else f"near `{first_line[:40]}`"
        raise Unsupported(error, f"this is not valid TypeScript: {detail}")
    rewriter = _Rewriter(root, typed)
    nodes = list(root.children)
    while nodes:
        nodes += rewriter.visit(nodes.pop())
    pieces, position = [], 0
    for start, end, text in sorted(rewriter.edits):
        pieces += [code[position:start].decode(), text, "\n" * code.count(b"\n", start, end)]
        position = end
    declared = {name for node in root.children for name in _declared_names(node)}
    private = declared - {*rewriter.exports, *rewriter.exports.values()}
    return Script("".join([*pieces, code[position:].decode()]), rewriter.exports, private)


class _Rewriter:
    def __init__(self, root: Node, typed: bool) -> None:
        self._root = root
        self._typed = typed
        self.edits: list[tuple[int, int, str]] = []
        self.exports: dict[str, str] = {}

    def visit(self, node: Node) -> list[Node]:
        """Rewrite the node itself, and return those of its children that are left."""
        kind, children = node.type, node.children
        words = {child.type for child in children}
        if kind in ("import_statement", "export_statement"):
            return self._module_statement(node, words)
        if kind == "hash_bang_line":
            return self._replace(node, "")
        if kind == "decorator":
            raise Unsupported(node, "decorators are not supported")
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
        if "type" in words or self._imports_only_types(node):
            return self._replace(node, ";")
        if node.type == "import_statement" or "from" in words:
            raise Unsupported(node, "a plugin is one file, and can import only types")
        if words & {"default", "="}:
            raise Unsupported(node, "export `plugin` and each hook by name, not as a default")
        if declaration := node.child_by_field_name("declaration"):
            self.exports |= {name: name for name in _declared_names(declaration)}
            self._replace(node.children[0], ";")
            return [declaration]
        for clause in node.named_children:
            for item in clause.named_children:
                if name := item.child_by_field_name("name"):
                    self.exports[_text(item.child_by_field_name("alias") or name)] = _text(name)
        return self._replace(node, ";")

    def _imports_only_types(self, node: Node) -> bool:
        """As TypeScript decides it: none of the names is used as a value."""
        if not (self._typed and node.type == "import_statement" and (names := _variables(node))):
            return False
        others = (each for each in self._root.children if each.type != "import_statement")
        return not any(names & _variables(each) for each in others)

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
    referred_to = _variables(body)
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


def _declared_names(node: Node) -> set[str]:
    if node.type in TYPE_DECLARATIONS:
        return set()
    declarators = [child for child in node.children if child.type == "variable_declarator"]
    patterns = (each.child_by_field_name("name") for each in declarators or [node])
    return {name for pattern in patterns if pattern for name in _variables(pattern)}


def _variables(node: Node) -> set[str]:
    nodes = [node]
    for each in nodes:
        nodes += each.children
    return {_text(each) for each in nodes if each.type in VARIABLES}


def _first_error(node: Node) -> Node | None:
    if not node.has_error or node.type == "type_parameters":  # the grammar lacks their `in` and `out`
        return None
    is_wrong = node.is_error or not any(child.has_error for child in node.children)
    return next(filter(None, map(_first_error, node.children)), node if is_wrong else None)


def _field(node: Node, name: str) -> Node:
    if not (child := node.child_by_field_name(name)):
        raise Unsupported(node, "this syntax is not supported")
    return child


def _text(node: Node) -> str:
    return (node.text or b"").decode()
