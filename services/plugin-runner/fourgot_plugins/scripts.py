"""The research agent's `lua` tool. Each script has a process of its own, so none can hold up a hook."""

import asyncio
import time

from prometheus_client import Counter

from fourgot.messages.plugins import LuaOutput, RunLua
from fourgot.web.guarded import GuardedClient
from fourgot_plugins.errors import Ended, Refused, with_syntax_hint
from fourgot_plugins.functions.calls import arguments
from fourgot_plugins.functions.fetching import HttpRequest, body_of, fetch
from fourgot_plugins.sandbox.process import CallContext, Sandbox
from fourgot_plugins.sandbox.protocol import Ask, Setup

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
            outcome, problem = "error", with_syntax_hint(str(error), request.code)
        SCRIPTS.labels(outcome).inc()
        return LuaOutput("\n".join(lines), problem)

    async def _execute(self, request: RunLua, lines: list[str]) -> None:
        allowed = None if request.only_urls is None else {url.partition("#")[0] for url in request.only_urls}

        async def http_get(ask: Ask, context: CallContext) -> str:
            (url,) = arguments(ask, tuple[str])
            if allowed is not None and url.partition("#")[0] not in allowed:
                raise Refused("this run has read private data, so it can fetch only URLs from search results")
            until = min(context.fetch_deadline, time.time() + FETCH_SECONDS)
            return body_of(await fetch(self._client, HttpRequest(url), until))

        until = time.time() + request.seconds
        sandbox = Sandbox(
            "lua", Setup("script", request.seconds, self._megabytes, MAX_OUTPUT_BYTES), http_get
        )
        try:
            await sandbox.call("script", [[request.code]], CallContext(until, until), lines.append)
        finally:
            await sandbox.close()
