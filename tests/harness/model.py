"""A scripted stand-in for a hosted model: an OpenAI-compatible server on a `Web`.

    model = Model(web)                      # put `model.settings` in the ai-research block
    model.script(calls(("fetch", {"url": "2"})), says("It is 40 km long [2]."))

A reply is an aiohttp handler, so a test can also write its own.
"""

import asyncio
import json
import secrets

from aiohttp import web as server


class Model:
    def __init__(self, web, path="/v1", models=("scripted",)):
        self.url = web.url + path
        self.settings = f'provider "custom"\nmodel "{models[0]}"\nbase-url "{self.url}"\n'
        self.script()
        web.handle(f"{path}/chat/completions", self._complete)
        web.serve(f"{path}/models", {"object": "list", "data": [{"id": name} for name in models]})

    def script(self, *replies):
        """Forget earlier requests and answer the next ones in this order. The last reply repeats."""
        self.requests = []
        self._replies = replies or (refuses(400, {"error": {"message": "nothing was scripted"}}),)

    def tool_results(self):
        """What the tools returned, as the latest request showed it to the model."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    async def _complete(self, request):
        self.requests.append(await request.json())
        return await self._replies[min(len(self.requests), len(self._replies)) - 1](request)


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def streams(*events, pause=0, done=True):
    """A dict is sent as a data event and text as it is; a function is polled until it returns true."""

    async def reply(request):
        response = server.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in (*events, *(["data: [DONE]\n\n"] if done else [])):
            if callable(event):
                while not event():
                    await asyncio.sleep(0.02)
                continue
            await asyncio.sleep(pause)
            text = event if isinstance(event, str) else f"data: {json.dumps(event)}\n\n"
            await response.write(text.encode())
        return response

    return reply


def says(*pieces, pause=0, tokens=100):
    """An answer in pieces. A function among them holds the rest back until it returns true."""
    events = [piece if callable(piece) else delta(content=piece) for piece in pieces]
    return streams(*events, delta("stop"), _usage(tokens), pause=pause)


def calls(*wanted, text=None, tokens=100):
    """One turn of tool calls, each `(name, arguments)` or `(name, arguments, id)`."""

    async def reply(request):
        events = [delta(role="assistant", content=text)]
        for index, (name, arguments, *given_id) in enumerate(wanted):
            call_id = given_id[0] if given_id else f"call_{secrets.token_hex(4)}"
            opening = {"index": index, "id": call_id, "type": "function", "function": {"name": name}}
            written = arguments if isinstance(arguments, str) else json.dumps(arguments)
            rest = {"index": index, "function": {"arguments": written}}
            events += [delta(tool_calls=[opening]), delta(tool_calls=[rest])]
        return await streams(*events, delta("tool_calls"), _usage(tokens))(request)

    return reply


def refuses(status, body, headers=None):
    async def reply(_):
        return server.json_response(body, status=status, headers=headers)

    return reply


def hangs():
    return streams(lambda: False)


def _usage(tokens):
    return {"choices": [], "usage": {"total_tokens": tokens}}
