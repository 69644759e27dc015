"""Which of a server's tools the agent is offered."""

import json
from typing import Any

from mcp import Client
from mcp.types import Tool

from fourgot.config.decode import suggest
from fourgot.logs import redact
from fourgot.messages.mcp import McpTool
from fourgot_mcp.failures import ServerFailed

MAX_PAGES = 1000
MAX_TOOLS = 100  # providers take 128 in all
MAX_DESCRIPTION_LENGTH = 4000
MAX_SCHEMA_LENGTH = 50_000


async def discover(client: Client, allowed: tuple[str, ...]) -> tuple[dict[str, McpTool], str]:
    """The tools by name, and a warning about any that are missing or left out."""
    listed = await _all_pages(client)
    warnings = [
        f'has no tool "{name}"; {suggest(name, listed)}' for name in allowed if listed and name not in listed
    ]
    tools: dict[str, McpTool] = {}
    for name, tool in listed.items():
        if allowed and name not in allowed:
            continue
        if len(tools) == MAX_TOOLS:
            warnings.append(f"has {len(listed)} tools, of which {MAX_TOOLS} are used; choose with `tools`")
            break
        schema = json.dumps(tool.input_schema)
        if len(schema) > MAX_SCHEMA_LENGTH:
            warnings.append(f'has a schema of over {MAX_SCHEMA_LENGTH} characters, so "{name}" is left out')
            continue
        description = redact(tool.description or tool.title or "")[:MAX_DESCRIPTION_LENGTH]
        tools[name] = McpTool(name, description, _portable(schema))
    return tools, ". It ".join(warnings) if listed else "has no tools"


async def _all_pages(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            return tools
    raise ServerFailed(f"has a list of tools that does not end within {MAX_PAGES} pages")


def _portable(schema: str) -> dict[str, Any]:
    """The bus carries integers of 64 bits at most, and schemas state wider bounds than that."""
    parsed: dict[str, Any] = json.loads(schema, parse_int=lambda n: max(-(2**63), min(int(n), 2**63 - 1)))
    return parsed
