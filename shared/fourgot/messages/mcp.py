"""Messages to and from the MCP bridge."""

from types import NoneType
from typing import Any

from msgspec import Struct

from fourgot.messages import Endpoint


class BridgeStatus(Struct, frozen=True):
    """In a bridge's heartbeat."""

    healthy: tuple[str, ...] = ()
    starting: bool = False  # some server is on its first attempt, and a listing may wait for it


class McpTool(Struct):
    name: str  # the server's own; a model may see another
    description: str
    schema: dict[str, Any]


class McpServerInfo(Struct):
    name: str
    healthy: bool
    private: bool
    tools: list[McpTool] = []
    error: str = ""
    error_at: float = 0  # Unix time
    stderr: str = ""
    starting: bool = False  # its first attempt has no outcome yet


class ToolCall(Struct):
    server: str
    tool: str  # McpTool.name
    arguments: dict[str, Any]


class ToolResult(Struct):
    text: str
    is_error: bool = False


# A server may hold state, so send both to one chosen bridge.
LIST_SERVERS = Endpoint("mcp-bridge", "list_servers", NoneType, list[McpServerInfo])
CALL_TOOL = Endpoint("mcp-bridge", "call_tool", ToolCall, ToolResult)
