"""A tool's result, as text for the model."""

import json
from contextlib import suppress

from mcp import types

from fourgot.service.logs import redact


def as_text(result: types.CallToolResult, limit: int) -> str:
    parts = [_block(block) for block in result.content]
    structured = result.structured_content
    if structured is not None and not any(_repeats(part, structured) for part in parts):
        parts.append(json.dumps(structured, ensure_ascii=False))
    text = redact("\n\n".join(filter(None, parts)))
    if len(text) > limit:
        return f"{text[:limit]}\n[Cut: these are the first {limit} of {len(text)} characters.]"
    return text


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _not_shown(block.type, block.mime_type, block.data)
        case types.ResourceLink():
            return f"[link to {block.name}: {block.uri}] {block.description or ''}".rstrip()
        case types.EmbeddedResource(resource=resource):
            if isinstance(resource, types.TextResourceContents):
                return f"[{resource.uri}]\n{resource.text}"
            return _not_shown(f"file {resource.uri}", resource.mime_type, resource.blob)


def _not_shown(what: str, mime_type: str | None, base64: str) -> str:
    return f"[{what}, {mime_type or 'binary'}, {len(base64.rstrip('=')) * 3 // 4} bytes: not shown]"


def _repeats(text: str, structured: object) -> bool:
    """Servers are meant to send their structured result as text too. Python's SDK wraps it in `result`."""
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]
    readings = [text]
    with suppress(ValueError, RecursionError):
        readings.append(json.loads(text))
    items = structured if isinstance(structured, list) else []  # of a list, it sends each item as a block
    return any(reading == structured or reading in items[:1] for reading in readings)
