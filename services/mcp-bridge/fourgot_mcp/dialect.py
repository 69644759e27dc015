"""Lines of JSON to MCP messages and back, for standard servers and for short scripts.

Such a script, like the specification's sample, knows only `tools/list` and `tools/call`. It answers with
the bare result or with `{"error": "text"}`, plus the request's id, and it answers notifications too.
"""

import json
from typing import Any

from mcp.types import METHOD_NOT_FOUND, JSONRPCMessage, JSONRPCRequest, jsonrpc_message_adapter

HANDSHAKE = {
    "protocolVersion": "2024-11-05",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "script", "version": "0"},
}


class Dialect:
    def __init__(self) -> None:
        self._handshake_id: int | str | None = None
        self._standard = False  # once it is, a JSON line with an id is a log line and not a reply

    def write(self, message: JSONRPCMessage) -> bytes:
        if isinstance(message, JSONRPCRequest) and message.method == "initialize":
            self._handshake_id = message.id
        return message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"

    def read(self, line: bytes) -> JSONRPCMessage | None:
        """None for a line that is no message."""
        try:
            message = json.loads(line.decode("utf-8-sig", errors="replace"))
            if not isinstance(message, dict):
                return None
            self._standard |= "jsonrpc" in message
            if not self._standard and message.get("id") is not None:
                message = {"jsonrpc": "2.0", "id": message["id"], **self._outcome(message)}
            # Encoding replaces the half of a character that JavaScript leaves where it cuts a string.
            whole = json.dumps(message, ensure_ascii=False).encode(errors="replace")
            return jsonrpc_message_adapter.validate_json(whole, by_name=False)
        except (ValueError, RecursionError):
            return None

    def _outcome(self, reply: dict[str, Any]) -> dict[str, Any]:
        if "error" not in reply:
            return {"result": reply.get("result", reply)}
        if reply["id"] == self._handshake_id:
            return {"result": HANDSHAKE}
        return {"error": {"code": METHOD_NOT_FOUND, "message": str(reply["error"])}}
