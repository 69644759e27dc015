"""Telling the agent that someone has searched, so that it can get ready for their question."""

import time

from aiohttp import web

from fourgot import keys
from fourgot.bus import reaching_redis
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.research.starting import refusal_for

HINT_SECONDS = 20  # less than the agent keeps what a hint has loaded


class QuestionHint:
    def __init__(self) -> None:
        self._due = 0.0

    async def give(self, request: web.Request) -> None:
        """It says nothing of the query or the visitor. Raises BusError."""
        if time.monotonic() >= self._due and not refusal_for(request):
            self._due = time.monotonic() + HINT_SECONDS
            with reaching_redis():
                await request.app[GATEWAY].bus.redis.publish(keys.QUESTION_LIKELY, b"")


HINT = web.AppKey("question_hint", QuestionHint)
