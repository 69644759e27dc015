"""Jobs that outlive the process that runs them, and jobs on a schedule: arq's own loop runs both."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from arq.constants import in_progress_key_prefix
from arq.cron import CronJob, cron
from arq.worker import Function, Worker, func
from msgspec import msgpack
from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus.client import Bus
from fourgot.bus.wire import decode, encode_for_arq
from fourgot.messages import Endpoint, Request, ServiceName

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
LEASE_SECONDS = 6  # this long after its process died, a job is given to another
MOST_AT_ONCE = 64
LONGEST_SECONDS = 6 * 3600  # handlers keep their own deadlines; this one only catches a fault


class DurableJobs:
    def __init__(self, bus: Bus, service: ServiceName) -> None:
        self._bus = bus
        self._service = service
        self._functions: list[Function] = []
        self._schedule: list[CronJob] = []

    def work(
        self, endpoint: Endpoint[Request, None], handler: Callable[[Request], Awaitable[None]], *, tries: int
    ) -> None:
        """Run what `Bus.enqueue` queues. A job whose process stops or dies, or that raises `arq.Retry`,
        is run again, up to `tries` times in all."""

        async def job(_: dict[Any, Any], request: bytes) -> None:
            await handler(decode(request, endpoint.request))

        self._functions.append(func(job, name=endpoint.name, max_tries=tries))  # type: ignore[arg-type]

    def every(self, seconds: int, name: str, task: Callable[[], Awaitable[None]]) -> None:
        """Run `task` at start-up, and then every `seconds` (a divisor of 60) on one copy of the service."""

        async def job(_: dict[Any, Any]) -> None:
            await task()

        at = set(range(0, 60, seconds))
        self._schedule.append(cron(job, name=name, second=at, run_at_startup=True))  # type: ignore[arg-type]

    async def run(self) -> None:
        """Until cancelled, which puts the jobs under way back in the queue."""
        if not (self._functions or self._schedule):
            return
        worker = Worker(
            self._functions,
            cron_jobs=self._schedule,
            queue_name=keys.durable_jobs(self._service),
            redis_pool=self._bus.redis,
            handle_signals=False,
            max_jobs=MOST_AT_ONCE,
            job_timeout=LONGEST_SECONDS,
            keep_result=0,
            poll_delay=POLL_SECONDS,
            job_serializer=encode_for_arq,
            job_deserializer=msgpack.decode,
        )
        # arq marks a job as taken for its whole timeout, so a dead process's job would wait that long.
        worker.in_progress_timeout_s = LEASE_SECONDS
        renewing = asyncio.create_task(self._renew_leases(worker))
        try:
            while True:
                with suppress(RedisError):
                    await worker.main()
                await asyncio.sleep(POLL_SECONDS)
                worker.job_counter = len(worker.job_tasks)  # a failure half way through a claim miscounts
        finally:
            renewing.cancel()
            for task in worker.job_tasks.values():
                task.cancel()
            await asyncio.gather(*worker.tasks.values(), return_exceptions=True)

    async def _renew_leases(self, worker: Worker) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 4)
            with suppress(RedisError):
                for job_id in list(worker.job_tasks):
                    await self._bus.redis.set(in_progress_key_prefix + job_id, 1, ex=LEASE_SECONDS)
