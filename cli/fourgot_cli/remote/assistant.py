"""`4got mcp`: an instance's tools, as an MCP server on standard input and output."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp.server.mcpserver.exceptions import ToolError

from fourgot.mcp_server import Report, build_server
from fourgot.messages.reading import PageChunk
from fourgot.search.listing import Results, one_line
from fourgot_cli.remote.instance import Instance, InstanceError
from fourgot_cli.remote.run import Run


class RemoteBackend:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    async def search(self, query: str, parameters: dict[str, str]) -> Results:
        with _as_tool_error():
            found, _ = await self._instance.search(query, None, **parameters)
        return found

    async def research(self, question: str, parameters: dict[str, str], report: Report) -> tuple[str, str]:
        run = Run(question, parameters)
        with _as_tool_error():
            await run.follow(self._instance, report)
        return run.id, run.markdown

    async def read(self, url: str, parameters: dict[str, str]) -> PageChunk:
        with _as_tool_error():
            return await self._instance.read(url, int(parameters.pop("chunk", 1)), **parameters)


async def serve(instance: Instance) -> None:
    await build_server(RemoteBackend(instance)).run_stdio_async()


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except InstanceError as error:
        raise ToolError(one_line(str(error))) from None
