"""Which of a server's tools the agent is offered."""

import json
from typing import Any

from mcp import Client
from mcp.client import MCPMessage, SendNext
from mcp.types import Tool
from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from pydantic import ValidationError

from fourgot.config.decode import suggest
from fourgot.messages.mcp import McpTool
from fourgot.service.logs import redact
from fourgot_mcp.failures import ServerFailed

MAX_PAGES = 1000
MAX_TOOLS = 100  # providers take 128 in all
MAX_DESCRIPTION_LENGTH = 4000
MAX_SCHEMA_LENGTH = 50_000
MAX_NAME_LENGTH = 100
MAX_WARNINGS = 10
COMBINATORS = {"oneOf", "anyOf", "allOf", "$ref"}
USED_FIELDS = ("name", "title", "description", "inputSchema")


class Discovery:
    def __init__(self, allowed: tuple[str, ...]) -> None:
        self._allowed = allowed
        self._malformed: dict[str, str] = {}  # what is wrong, by the tool's name

    async def drop_malformed(self, message: MCPMessage, call_next: SendNext) -> dict[str, Any]:
        """Middleware for the client, which would refuse a whole list for one faulty tool."""
        result = await call_next(message)
        if message.method == "tools/list" and isinstance(listed := result.get("tools"), list):
            return {**result, "tools": [tool for tool in map(self._checked, listed) if tool]}
        return result

    async def tools(self, client: Client) -> tuple[dict[str, McpTool], str]:
        """The tools by name, and a warning about any that are missing or left out."""
        self._malformed = {}
        listed = await _all_pages(client)
        warnings = [
            f'has no tool "{name}"; {suggest(name, listed)}'
            for name in self._allowed
            if listed and name not in listed and name not in self._malformed
        ]
        warnings += [
            f'has a malformed tool, so "{name}" is left out: {fault}'
            for name, fault in list(self._malformed.items())[:MAX_WARNINGS]
            if self._is_wanted(name)
        ]
        tools: dict[str, McpTool] = {}
        for name, tool in listed.items():
            if not self._is_wanted(name):
                continue
            if len(tools) == MAX_TOOLS:
                warnings.append(
                    f"has {len(listed)} tools, of which {MAX_TOOLS} are used; choose with `tools`"
                )
                break
            schema = json.dumps(tool.input_schema)
            if len(schema) > MAX_SCHEMA_LENGTH:
                warnings.append(
                    f'has a schema of over {MAX_SCHEMA_LENGTH} characters, so "{name}" is left out'
                )
                continue
            description = redact(tool.description or tool.title or "")[:MAX_DESCRIPTION_LENGTH]
            tools[name] = McpTool(name, description, _portable(schema))
        return tools, redact(". It ".join(warnings)) or ("" if listed else "has no tools")

    def _is_wanted(self, name: str) -> bool:
        return not self._allowed or name in self._allowed

    def _checked(self, tool: object) -> dict[str, Any] | None:
        """Only the fields that 4got uses, so that a fault in any other costs nothing."""
        used = {name: tool[name] for name in USED_FIELDS if name in tool} if isinstance(tool, dict) else {}
        if isinstance(schema := used.get("inputSchema"), dict) and schema.keys() & COMBINATORS:
            used["inputSchema"] = {"type": "object", **schema}  # generators leave it to the branches
        try:
            validate_server_result("tools/list", LATEST_HANDSHAKE_VERSION, {"tools": [used]})
        except ValidationError as error:
            first = error.errors()[0]
            name = str(used.get("name", "(no name)"))[:MAX_NAME_LENGTH]
            self._malformed[name] = f"{'.'.join(map(str, first['loc'][2:]))}: {first['msg']}"
            return None
        return used


async def _all_pages(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursors: list[str | None] = [None]
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if page.next_cursor in cursors:  # "" is a cursor too, and some servers send it for ever
            return tools
        cursors.append(page.next_cursor)
    raise ServerFailed(f"has a list of tools that does not end within {MAX_PAGES} pages")


def _portable(schema: str) -> dict[str, Any]:
    """The bus carries integers of 64 bits at most, and schemas state wider bounds than that."""
    parsed: dict[str, Any] = json.loads(schema, parse_int=lambda n: max(-(2**63), min(int(n), 2**63 - 1)))
    return parsed
