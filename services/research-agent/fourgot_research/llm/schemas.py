"""JSON Schema, reduced to the part that every provider accepts.

That is `type`, `properties`, `required`, `description`, `enum` and `items`. What a combinator says
beyond those goes into the description.
"""

import json
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

MAX_DEPTH = 6
MAX_HOPS = 8  # references and combinators within one another
MAX_NODES = 1000  # references can multiply
MAX_DESCRIPTION = 500
TYPES = ("string", "number", "integer", "boolean", "array", "object")
NOTED = {
    "not": "Not",
    "if": "If",
    "then": "Then",
    "else": "Else",
    "dependentRequired": "With one field, give the others",
    "additionalProperties": "Any other field",
}
TYPE_OF = {bool: "boolean", int: "integer", float: "number", str: "string"}


def simple_schema(root: Schema) -> Schema:
    return _finished(_Reducer(root).reduce(root, 0, 0) | {"type": "object"})


class _Reducer:
    """Gives schemas without references or combinators, in which `type` may still be missing."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes_left = MAX_NODES

    def reduce(self, node: object, depth: int, hops: int) -> Schema:
        self._nodes_left -= 1
        schema = _dict(node)
        own = _own_keywords(schema)
        if self._nodes_left < 0 or depth >= MAX_DEPTH or hops >= MAX_HOPS:
            return own

        def beside(others: list[Any]) -> list[Schema]:
            return [self.reduce(other, depth, hops + 1) for other in others]

        own["properties"] = {
            name: self.reduce(inner, depth + 1, 0) for name, inner in _dict(schema.get("properties")).items()
        }
        items = _list(schema.get("items")) or [schema.get("items")]
        if items := [item for item in (*_list(schema.get("prefixItems")), *items) if _dict(item)]:
            own["items"] = _any_of([self.reduce(item, depth + 1, 0) for item in items])
        parts = [own, *beside(_list(schema.get("allOf")))]
        if isinstance(reference := schema.get("$ref"), str):
            parts += beside([_resolve(reference, self._root)])
        parts += [_any_of(beside(_list(schema.get(keyword)))) for keyword in ("anyOf", "oneOf")]
        if types := [{"type": kind, "items": schema.get("items")} for kind in _list(schema.get("type"))]:
            parts.append(_any_of(beside(types)))
        conditional = [
            schema.get("then"),
            schema.get("else"),
            *_dict(schema.get("dependentSchemas")).values(),
        ]
        for branch in beside([each for each in conditional if each]):
            parts.append({"properties": branch.get("properties", {})})
        for keyword, label in NOTED.items():
            if noted := _dict(schema.get(keyword)):
                parts.append({"description": f"{label}: {json.dumps(noted)}."})
        return _all_of(parts)


def _own_keywords(schema: Schema) -> Schema:
    own: Schema = {"required": [name for name in _list(schema.get("required")) if isinstance(name, str)]}
    if choices := [schema["const"]] if "const" in schema else _list(schema.get("enum")):
        own["enum"] = [choice for choice in choices if choice is not None]
        own["type"] = TYPE_OF.get(type(own["enum"][0]), "string") if own["enum"] else "null"
    if schema.get("type") in (*TYPES, "null"):
        own["type"] = schema["type"]
    elif "type" not in schema and ("properties" in schema or "items" in schema):
        own["type"] = "object" if "properties" in schema else "array"
    # A title mostly repeats a property's name, but that of a constant says what the constant means.
    if isinstance(description := schema.get("description", "const" in schema and schema.get("title")), str):
        own["description"] = description[:MAX_DESCRIPTION]
    return own


def _resolve(reference: str, root: Schema) -> object:
    """A JSON pointer (RFC 6901) within this schema, or the anchor or id of one of its definitions."""
    definitions = _dict(root.get("$defs")) | _dict(root.get("definitions"))
    for definition in map(_dict, definitions.values()):
        if reference in (definition.get("$id"), f"#{definition.get('$anchor')}"):
            return definition
    if reference != "#" and "#/" not in reference:
        return None
    target: object = root
    for step in unquote(reference.partition("#")[2]).split("/")[1:]:
        steps = {str(at): inner for at, inner in enumerate(target)} if isinstance(target, list) else target
        target = _dict(steps).get(step.replace("~1", "/").replace("~0", "~"))
    return target


def _all_of(parts: list[Schema]) -> Schema:
    merged = {keyword: value for part in reversed(parts) for keyword, value in part.items()}
    merged["properties"] = {name: _all_of(each) for name, each in _by_property(parts).items()}
    merged["required"] = [name for part in parts for name in part.get("required", [])]
    merged["description"] = _sentences([part.get("description", "") for part in parts])
    if "enum" in merged:
        merged["enum"] = [c for c in merged["enum"] if all(c in part.get("enum", [c]) for part in parts)]
    if "items" in merged:
        merged["items"] = _all_of([part["items"] for part in parts if "items" in part])
    return merged


def _any_of(options: list[Schema]) -> Schema:
    options = [option for option in options if option.get("type") != "null"]
    if len(options) < 2:
        return options[0] if options else {}
    kind = options[0].get("type")
    alike = [option for option in options if option.get("type") in (kind, None)]
    merged: Schema = {"type": kind} if kind else {}
    merged["properties"] = {name: _any_of(each) for name, each in _by_property(alike).items()}
    required = [option.get("required", []) for option in alike]
    merged["required"] = [name for name in required[0] if all(name in names for names in required)]
    if all("enum" in option for option in alike):
        merged["enum"] = [choice for option in alike for choice in option["enum"]]
    if items := [option["items"] for option in alike if "items" in option]:
        merged["items"] = _any_of(items)
    notes = [_described(option) for option in alike]
    if len(forms := dict.fromkeys(map(_form, alike))) > 1:
        notes.append(f"Give one of: {' or '.join(forms)}.")
    notes += [f"Or: {json.dumps(_finished(option))}." for option in options if option not in alike]
    return merged | {"description": _sentences(notes)}


def _described(option: Schema) -> str:
    description = option.get("description", "")
    return f"{_choices(option)}: {description}" if description and option.get("enum") else description


def _form(option: Schema) -> str:
    """An object's fields, as in `{kind="circle", radius, colour?}`."""
    properties, required = option.get("properties", {}), option.get("required", [])
    fields = (
        name
        + "?" * (name not in required)
        + (f"={_choices(inner)}" if len(inner.get("enum", [])) == 1 else "")
        for name, inner in ({name: {} for name in required} | properties).items()
    )
    return "{" + ", ".join(fields) + "}"


def _finished(schema: Schema) -> Schema:
    kind = schema["type"] if schema.get("type") in TYPES else "string"
    simple: Schema = {"type": kind}
    description, choices = schema.get("description", ""), schema.get("enum", [])
    if choices and kind == "string" and all(isinstance(choice, str) for choice in choices):
        simple["enum"] = list(dict.fromkeys(choices))
    elif choices:  # Gemini takes only text in `enum`
        description = _sentences([description, f"One of: {_choices(schema)}."])
    if description:
        simple["description"] = description[: 2 * MAX_DESCRIPTION]
    if kind == "array":
        simple["items"] = _finished(schema.get("items", {}))
    if kind == "object" and (properties := schema.get("properties")):  # Gemini refuses an empty one
        simple["properties"] = {name: _finished(inner) for name, inner in properties.items()}
        if required := [name for name in properties if name in schema.get("required", [])]:
            simple["required"] = required
    return simple


def _by_property(schemas: list[Schema]) -> dict[str, list[Schema]]:
    found: dict[str, list[Schema]] = {}
    for schema in schemas:
        for name, inner in schema.get("properties", {}).items():
            found.setdefault(name, []).append(inner)
    return found


def _choices(schema: Schema) -> str:
    return ", ".join(map(json.dumps, schema["enum"]))


def _sentences(notes: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, notes)))[: 2 * MAX_DESCRIPTION]


def _dict(value: object) -> Schema:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
