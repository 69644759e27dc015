"""The answering side of the bus."""

import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from arq.worker import Worker, func
from msgspec import Raw, msgpack
from prometheus_client import Counter, Histogram

from fourgot import keys
from fourgot.bus.client import Bus, Unavailable, reaching_redis
from fourgot.bus.consumer import Consumer
from fourgot.bus.wire import Envelope, ReplyEnvelope, decode, encode, encode_for_arq
from fourgot.messages import Endpoint, Reply, Request, ServiceName
from fourgot.messages.operations import IS_WORKING_ON
from fourgot.service.logs import request_id

log = logging.getLogger(__name__)

CONCURRENT_CALLS = 256
TIMER_SLACK_SECONDS = 0.05

REQUESTS = Counter("fourgot_bus_requests", "Requests taken from a queue", ["endpoint", "outcome"])
QUEUE_WAIT = Histogram("fourgot_queue_wait_seconds", "Time that a request spent in its queue", ["endpoint"])

Send = Callable[[Reply], Awaitable[None]]

_deadline: ContextVar[float] = ContextVar("deadline")


class Limits(NamedTuple):
    concurrency: int
    timeout: float


def seconds_left() -> float:
    """Inside a handler: how much longer its caller will wait."""
    return _deadline.get() - time.time()


class Server:
    def __init__(self, bus: Bus, service: ServiceName) -> None:
        self._bus = bus
        self._service = service
        self._handlers: dict[str, tuple[Endpoint[Any, Any], Callable[[Any, Send[Any]], Awaitable[None]]]] = {}
        queues = [keys.calls(bus.instance), keys.calls(service)]
        self.consumers = [Consumer(bus, queues, self._dispatch, lambda: CONCURRENT_CALLS)]
        self.answer(IS_WORKING_ON, self._is_working_on)

    def answer(
        self, endpoint: Endpoint[Request, Reply], handler: Callable[[Request], Awaitable[Reply]]
    ) -> None:
        """Reply to each call with what `handler` returns."""

        async def reply_once(request: Request, send: Send[Reply]) -> None:
            await send(await handler(request))

        self._handlers[endpoint.name] = (endpoint, reply_once)

    def work(
        self,
        endpoint: Endpoint[Request, Reply],
        handler: Callable[[Request, Send[Reply]], Awaitable[None]],
        *,
        limits: Callable[[], Limits],
    ) -> None:
        """Run the service's jobs. `handler` gets the request and a function that sends a reply.

        `limits` is read afresh for each job, so that a reload applies.
        """
        self._handlers[endpoint.name] = (endpoint, handler)

        async def job(_: dict[Any, Any], envelope: bytes) -> None:
            await self._dispatch(envelope)

        worker = Worker(
            [func(job, name=endpoint.name, max_tries=1)],  # type: ignore[arg-type]
            redis_pool=self._bus.redis,
            handle_signals=False,
            retry_jobs=False,
            keep_result=0,
            job_serializer=encode_for_arq,
            job_deserializer=msgpack.decode,
        )

        # arq's own loop polls. Popping an id from the wake-up list claims the job at once instead.
        async def run(job_id: bytes) -> None:
            worker.job_timeout_s = limits().timeout
            await worker.run_job(job_id.decode(), score=int(time.time() * 1000))

        self.consumers.append(
            Consumer(self._bus, [keys.jobs(self._service)], run, lambda: limits().concurrency)
        )

    async def _is_working_on(self, job_id: str) -> bool:
        return any(consumer.has(job_id.encode()) for consumer in self.consumers)

    async def _dispatch(self, message: bytes) -> None:
        envelope = decode(message, Envelope)
        endpoint, handler = self._handlers[envelope.endpoint]
        request_id.set(envelope.request_id)
        _deadline.set(envelope.deadline)
        QUEUE_WAIT.labels(endpoint.name).observe(max(0, time.time() - envelope.sent))

        async def send(reply: object, failed: bool = False) -> None:
            wrapped = ReplyEnvelope(envelope.id, failed, Raw(encode(reply)))
            with reaching_redis():
                await self._bus.redis.publish(keys.inbox(envelope.reply_to), encode(wrapped))

        if seconds_left() <= 0:
            REQUESTS.labels(endpoint.name, "expired").inc()
            return
        try:
            await handler(decode(envelope.body, endpoint.request), send)
        except Exception as error:
            if isinstance(error, TimeoutError) and seconds_left() < TIMER_SLACK_SECONDS:
                REQUESTS.labels(endpoint.name, "expired").inc()  # it gave up when its caller did
                return
            log.exception("a request failed", extra={"endpoint": endpoint.name})
            REQUESTS.labels(endpoint.name, "failed").inc()
            with suppress(Unavailable):
                await send(None, failed=True)
        else:
            REQUESTS.labels(endpoint.name, "ok").inc()
