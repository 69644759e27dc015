"""One call of a tool. It is never repeated: it may have had its effect."""

from typing import Any

import anyio
from mcp.shared.exceptions import ConnectionClosedError
from prometheus_client import Counter, Histogram

from fourgot.messages.mcp import McpTool, ToolResult
from fourgot_mcp.failures import describe
from fourgot_mcp.results import as_text
from fourgot_mcp.server import Server

CALLS = Counter("fourgot_mcp_calls", "Calls of MCP tools", ["server", "outcome"])
DURATION = Histogram("fourgot_mcp_call_seconds", "Time that a call of an MCP tool took", ["server"])


async def call_tool(
    server: Server, tool: McpTool | None, arguments: dict[str, Any], seconds: float
) -> ToolResult:
    outcome, text = await _try(server, tool, arguments, min(seconds, server.settings.timeout_seconds))
    CALLS.labels(server.name, outcome).inc()
    if outcome in ("timeout", "failed"):
        server.stale.set()
    return ToolResult(text, is_error=outcome != "ok")


async def _try(
    server: Server, tool: McpTool | None, arguments: dict[str, Any], seconds: float
) -> tuple[str, str]:
    """The outcome, and the text for the model."""
    subject = f"The MCP server {server.name}"
    if server.client is None:
        return "down", f"{subject} is not connected at present."
    if tool is None:
        return "refused", f"{subject} does not offer this tool."
    # Models often leave one out, and a simple server dies of it.
    if missing := [name for name in _required(tool) if name not in arguments]:
        return "refused", f"The tool was not called: it needs the arguments {', '.join(missing)}."
    if seconds <= 0:
        return "refused", "The tool was not called: there is no time left."
    try:
        with DURATION.labels(server.name).time(), anyio.fail_after(seconds):
            result = await server.client.call_tool(tool.name, arguments)
    except TimeoutError:
        return "timeout", f"{subject} did not answer within {seconds:.3g} s."
    except ConnectionClosedError:
        return "failed", f"{subject} was disconnected before it had answered."
    except Exception as error:
        return "failed", f"{subject} {describe(error)}"
    return "error" if result.is_error else "ok", as_text(result, server.settings.max_result_characters)


def _required(tool: McpTool) -> list[str]:
    names = tool.schema.get("required")
    return [str(name) for name in names] if isinstance(names, list) else []
