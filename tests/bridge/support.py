"""MCP servers to configure, and the bridge as its callers see it."""

import json
import re
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from fourgot.messages.mcp import CALL_TOOL, LIST_SERVERS, ToolCall
from tests.harness import eventually_async, program, reference
from tests.harness.processes import Process

SERVERS = Path(__file__).parent / "servers"
UNRULY = [sys.executable, "-S", SERVERS / "unruly.py"]
# server-everything has no setting for its address, and would listen on every interface.
ON_LOOPBACK = (
    "data:text/javascript,import {Server} from 'net'; const {listen} = Server.prototype;"
    "Server.prototype.listen = function (port, then) { return listen.call(this, port, '127.0.0.1', then) }"
)


def server(name, command=(), settings=""):
    words = " ".join(json.dumps(str(word)) for word in command)
    return f'mcp-server "{name}" {{\n{f"command {words}" if command else ""}\n{settings}\n}}\n'


def sample_snippet(knowledge_base):
    """The specification's configuration of its sample server, with a real folder for its placeholder."""
    specification = reference("spec/plugin-system.txt").read_text()
    snippet = re.search(r'mcp-server "local-kb" \{.*?\}\n', specification, re.DOTALL)[0]
    return snippet.replace("/path/to/knowledge-base", str(knowledge_base))


@contextmanager
def everything_over_http(port, log):
    command = [program("node"), "--import", ON_LOOPBACK, program("mcp-server-everything"), "streamableHttp"]
    process = Process(command, log, {"PORT": port})
    try:
        process.wait_until(lambda: _listens(port))
        yield
    finally:
        process.stop()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Caller:
    def __init__(self, bus):
        self.bus = bus

    async def servers(self):
        return {info.name: info for info in await self.bus.call(LIST_SERVERS, None, timeout=30)}

    async def once(self, name, holds=lambda info: info.healthy):
        """What the bridge says of a server, once that `holds`."""

        async def look():
            info = (await self.servers())[name]
            return holds(info) and info

        return await eventually_async(look, 90)

    async def tools(self, name):
        return [tool.name for tool in (await self.once(name)).tools]

    async def call(self, name, tool, /, **arguments):
        await self.once(name)
        return await self.bus.call(CALL_TOOL, ToolCall(name, tool, arguments), timeout=60)
