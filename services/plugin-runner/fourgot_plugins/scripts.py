"""The research agent's `lua` tool. Each script has a process of its own, so none can hold up a hook."""

import asyncio
import time

from prometheus_client import Counter

from fourgot.guarded import FetchError, GuardedClient
from fourgot.messages.plugins import LuaOutput, RunLua
from fourgot_plugins.fetching import get_text
from fourgot_plugins.files import explained
from fourgot_plugins.protocol import Setup
from fourgot_plugins.sandbox import Ended, Sandbox

MAX_AT_ONCE = 8
MAX_CODE_CHARACTERS = 100_000
MAX_OUTPUT_BYTES = 64 * 1024
FETCH_SECONDS = 10

SCRIPTS = Counter("fourgot_lua_scripts", "Scripts run for the research agent", ["outcome"])


class Scripts:
    def __init__(self, client: GuardedClient, megabytes: int) -> None:
        self._client = client
        self._megabytes = megabytes
        self._room = asyncio.Semaphore(MAX_AT_ONCE)

    async def run(self, request: RunLua) -> LuaOutput:
        """What the script printed, even if it then failed."""
        if len(request.code) > MAX_CODE_CHARACTERS:
            return LuaOutput("", f"the code is longer than {MAX_CODE_CHARACTERS} characters")
        lines: list[str] = []
        outcome, problem = "ok", ""
        try:
            async with asyncio.timeout(request.seconds), self._room:
                await self._execute(request, lines)
        except TimeoutError:
            outcome, problem = "timeout", f"timed out after {request.seconds:.3g} s"
        except Ended as error:
            outcome, problem = "error", explained(str(error), request.code)
        SCRIPTS.labels(outcome).inc()
        return LuaOutput("\n".join(lines), problem)

    async def _execute(self, request: RunLua, lines: list[str]) -> None:
        allowed = None if request.only_urls is None else {url.partition("#")[0] for url in request.only_urls}

        async def http_get(url: str, until: float) -> str:
            if allowed is not None and url.partition("#")[0] not in allowed:
                raise FetchError(
                    "this run has read private data, so it can fetch only URLs from search results"
                )
            return await get_text(self._client, url, min(until, time.time() + FETCH_SECONDS))

        seconds = request.seconds
        sandbox = Sandbox(Setup("script", seconds, self._megabytes, MAX_OUTPUT_BYTES), http_get)
        try:
            await sandbox.call(
                "script", [[request.code]], seconds=seconds, fetch_seconds=seconds, on_print=lines.append
            )
        finally:
            await sandbox.close()
