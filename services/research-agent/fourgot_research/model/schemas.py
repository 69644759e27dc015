"""JSON Schema, reduced to the part that every provider accepts."""

from typing import Any

MAX_DEPTH = 6
MAX_NODES = 500  # references can multiply
MAX_DESCRIPTION = 500
TYPES = ("string", "number", "integer", "boolean", "array", "object")
TYPE_OF = {bool: "boolean", int: "integer", float: "number"}


def simple_schema(root: dict[str, Any]) -> dict[str, Any]:
    """Only `type`, `properties`, `required`, `description`, `enum` and `items`, with references resolved."""
    nodes = iter(range(MAX_NODES))

    def simplify(node: object, depth: int) -> dict[str, Any]:
        schema = _flatten(node, root)
        simple: dict[str, Any] = {"type": _type(schema)}
        if isinstance(description := schema.get("description"), str):
            simple["description"] = description[:MAX_DESCRIPTION]
        if choices := [choice for choice in _list(schema.get("enum")) if isinstance(choice, str)]:
            simple["enum"] = choices
        deeper = next(nodes, None) is not None and depth < MAX_DEPTH
        if simple["type"] == "array":
            simple["items"] = simplify(schema.get("items"), depth + 1) if deeper else {"type": "string"}
        if simple["type"] == "object":
            properties = _dict(schema.get("properties")) if deeper else {}
            simple["properties"] = {name: simplify(inner, depth + 1) for name, inner in properties.items()}
            if required := [name for name in properties if name in _list(schema.get("required"))]:
                simple["required"] = required
        return simple

    return simplify({**_flatten(root, root), "type": "object"}, 0)


def _flatten(node: object, root: dict[str, Any]) -> dict[str, Any]:
    """Follow references, and of several alternatives take the first that is not null."""
    schema = dict(_dict(node))
    for _ in range(MAX_DEPTH):
        options = [o for key in ("anyOf", "oneOf", "allOf") for o in _list(schema.pop(key, None))]
        target = next((option for option in map(_dict, options) if option.get("type") != "null"), {})
        if isinstance(reference := schema.pop("$ref", None), str):
            target = root
            for step in reference.split("/")[1:]:
                target = _dict(target.get(step))
        schema = target | schema
    return schema | ({"enum": [schema["const"]]} if "const" in schema else {})


def _type(schema: dict[str, Any]) -> str:
    stated = schema.get("type")
    if known := [kind for kind in (_list(stated) or [stated]) if kind in TYPES]:
        return str(known[0])
    if choices := _list(schema.get("enum")):
        return TYPE_OF.get(type(choices[0]), "string")
    return "object" if "properties" in schema else "array" if "items" in schema else "string"


def _dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
