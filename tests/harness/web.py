"""A loopback server that stands in for any part of the outside web."""

import asyncio
import threading
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


class Web:
    """Runs in a thread of its own, so it serves synchronous and asynchronous tests alike."""

    def __init__(self):
        self.requests = []
        self._handlers = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.address = self._run(self._start())
        self.url = f"http://{self.address}"
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def handle(self, path, handler):
        """Answer `path` with an aiohttp handler, and give its URL. A final * matches any ending."""
        self._handlers[path] = handler
        return self.url + path.removesuffix("*")

    def serve(self, path, body, content_type="text/html", *, status=200, headers=None, delay=0):
        async def handler(_):
            await asyncio.sleep(delay)
            if isinstance(body, dict | list):
                return web.json_response(body, status=status, headers=headers)
            content = {"text": body} if isinstance(body, str) else {"body": body}
            return web.Response(**content, content_type=content_type, status=status, headers=headers)

        return self.handle(path, handler)

    def seen(self, path):
        return [request for request in self.requests if request.path == path]

    async def _start(self):
        app = web.Application(client_max_size=2**24, handler_args={"max_line_size": 2**16})
        app.router.add_route("*", "/{rest:.*}", self._dispatch)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return "{}:{}".format(*self._runner.addresses[0])

    async def _dispatch(self, request):
        body = await request.read()
        self.requests.append(
            Seen(request.method, request.path, dict(request.query), dict(request.headers), body)
        )
        endings = (request.path[:length] + "*" for length in range(len(request.path), 0, -1))
        for path in (request.path, *endings):
            if path in self._handlers:
                return await self._handlers[path](request)
        raise web.HTTPNotFound

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()
