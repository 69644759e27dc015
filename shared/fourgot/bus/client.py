"""The calling side of the bus."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, Self
from urllib.parse import urlsplit

from arq.connections import ArqRedis
from arq.jobs import serialize_job
from msgspec import Raw
from redis.exceptions import OutOfMemoryError, RedisError

from fourgot import keys
from fourgot.bus.channels import Channels
from fourgot.bus.pool import Pool
from fourgot.bus.roster import ROLL_CALL, Roster
from fourgot.bus.wire import Envelope, ReplyEnvelope, decode, encode, encode_for_arq
from fourgot.errors import OperatorError
from fourgot.messages import Endpoint, Reply, Request, ServiceName
from fourgot.messages.operations import IS_WORKING_ON, Heartbeat
from fourgot.service.logs import request_id

MAX_QUEUE_LENGTH = 500
QUEUE_SECONDS = 60  # a queue that nobody touches for this long is dropped
CHECK_SECONDS = 1  # after this much silence, a caller checks that its job still has a process

ENQUEUE = f"""
if redis.call('PUBSUB', 'NUMSUB', KEYS[1])[2] == 0 then return 'absent' end
if redis.call('LLEN', KEYS[1]) >= {MAX_QUEUE_LENGTH} then return 'full' end
if KEYS[2] then redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3]) end
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], {QUEUE_SECONDS})
"""


class BusError(Exception):
    """A request got no answer. The text is fit to show."""


class Unavailable(BusError):
    """Redis is away, or no copy of the service is running."""


class Overloaded(BusError):
    pass


class NoReply(BusError):
    pass


class Failed(BusError):
    """The service met a fault of its own, and has logged it."""


class Bus:
    def __init__(self, url: str) -> None:
        # By default, redis-py accepts a trusted certificate for any host. The URL can still override this.
        tls = {"ssl_check_hostname": True} if url.startswith("rediss:") else {}
        try:
            pool = Pool.from_url(url, socket_connect_timeout=2, **tls)
        except ValueError:
            raise OperatorError(
                "the Redis URL must look like redis://host:6379, rediss://… or unix://…"
            ) from None
        parts = urlsplit(url)
        self._address = parts.netloc.rpartition("@")[2] or parts.path
        self._pool = pool
        # redis-py types every command as "a value or an awaitable", which strict checking cannot use.
        self.redis: Any = ArqRedis(pool, job_serializer=encode_for_arq)
        self.instance = secrets.token_hex(6)
        self.channels = Channels(pool)
        self.roster = Roster()
        self._scripts: dict[str, Any] = {}
        self._waiting: dict[str, asyncio.Queue[ReplyEnvelope]] = {}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._pool.disconnect)
            await self._check_server()
            reader = asyncio.create_task(self.channels.run())
            stack.push_async_callback(asyncio.wait, [reader])
            stack.callback(reader.cancel)
            stack.callback(self.channels.close)
            await stack.enter_async_context(self.channels.listen(keys.inbox(self.instance), self._receive))
            await stack.enter_async_context(self.channels.listen(keys.HEARTBEATS, self.roster.hear))
            await self.redis.publish(keys.HEARTBEATS, ROLL_CALL)
            self._pool.is_away = lambda: not self.channels.connected
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def call(
        self,
        endpoint: Endpoint[Request, Reply],
        request: Request,
        *,
        timeout: float,
        instance: str | None = None,
    ) -> Reply:
        """The reply of any one copy of the service, or of `instance`. Raises BusError; never retries."""
        async with self.stream(endpoint, request, timeout=timeout, instance=instance) as next_reply:
            return await next_reply()

    async def call_each(
        self,
        endpoint: Endpoint[Request, Reply],
        request: Request,
        *,
        timeout: float,
        copies: Sequence[Heartbeat] = (),
    ) -> dict[str, Reply]:
        """The replies of `copies`, or of all live ones, by instance. One that does not answer is left out."""
        replies: dict[str, Reply] = {}

        async def ask(instance: str) -> None:
            try:
                replies[instance] = await self.call(endpoint, request, timeout=timeout, instance=instance)
            except BusError:
                return

        await asyncio.gather(*(ask(beat.instance) for beat in copies or self.roster.alive(endpoint.service)))
        return replies

    @asynccontextmanager
    async def stream(
        self,
        endpoint: Endpoint[Request, Reply],
        request: Request,
        *,
        timeout: float,
        instance: str | None = None,
    ) -> AsyncIterator[Callable[[], Awaitable[Reply]]]:
        """Queue a request on entry, and give a function that waits for its next reply."""
        call_id = secrets.token_hex(8)
        deadline = asyncio.get_running_loop().time() + timeout
        self._waiting[call_id] = asyncio.Queue()
        takers = {beat.instance for beat in self.roster.alive(endpoint.service)} if endpoint.job else set()

        async def next_reply() -> Reply:
            try:
                async with asyncio.timeout_at(deadline):
                    reply = await self._receive_reply(endpoint, call_id, takers)
            except TimeoutError:
                raise NoReply(f"the {endpoint.service} did not answer in time") from None
            if reply.failed:
                raise Failed(f"the {endpoint.service} failed")
            return decode(reply.body, endpoint.reply)

        try:
            await self._enqueue(endpoint, request, call_id, timeout, instance)
            yield next_reply
        finally:
            del self._waiting[call_id]

    async def send(self, endpoint: Endpoint[Request, None], request: Request, *, timeout: float) -> None:
        """Queue a request and do not wait. It is dropped if nobody starts on it within `timeout`."""
        await self._enqueue(endpoint, request, secrets.token_hex(8), timeout, None)

    async def enqueue(self, endpoint: Endpoint[Request, None], request: Request, *, job_id: str) -> None:
        """Queue a durable job, unless one with this id is waiting or running. See `DurableJobs.work`."""
        queue = keys.durable_jobs(str(endpoint.service))
        with reaching_redis():
            await self.redis.enqueue_job(endpoint.name, encode(request), _job_id=job_id, _queue_name=queue)

    async def check(self) -> None:
        """Raise BusError unless Redis takes a write now."""
        with reaching_redis():
            await self.redis.set(keys.PROBE, b"", ex=1)

    async def queue_depth(self, service: ServiceName) -> int:
        with reaching_redis():
            return sum(
                await self.redis.pipeline().llen(keys.jobs(service)).llen(keys.calls(service)).execute()
            )

    async def script(self, source: str, names: Sequence[str], *arguments: bytes | str | float) -> Any:
        """Run a Lua script in Redis on the keys in `names`."""
        if source not in self._scripts:
            self._scripts[source] = self.redis.register_script(source)
        with reaching_redis():
            return await self._scripts[source](names, arguments)

    async def _enqueue(
        self,
        endpoint: Endpoint[Any, Any],
        request: object,
        call_id: str,
        timeout: float,
        instance: str | None,
    ) -> None:
        if not self.channels.connected:
            raise Unavailable("Redis cannot be reached")
        now, service = time.time(), str(endpoint.service)
        body = Raw(encode(request))
        envelope = encode(
            Envelope(endpoint.name, call_id, self.instance, request_id.get(), now, now + timeout, body)
        )
        if endpoint.job:
            job = serialize_job(
                endpoint.name, (envelope,), {}, None, int(now * 1000), serializer=encode_for_arq
            )
            expiry = max(1, int(timeout * 1000))
            refusal = await self.script(
                ENQUEUE, [keys.jobs(service), keys.job(call_id)], call_id, job, expiry
            )
        else:
            refusal = await self.script(ENQUEUE, [keys.calls(instance or service)], envelope)
        if refusal == b"absent":
            raise Unavailable(f"no {service} is running")
        if refusal == b"full":
            raise Overloaded(f"the {service} is overloaded")

    async def _receive_reply(
        self, endpoint: Endpoint[Any, Any], call_id: str, takers: set[str]
    ) -> ReplyEnvelope:
        """Wait for a reply, but not for one from a process that has died. `takers` may have the job."""
        replies = self._waiting[call_id]
        while replies.empty():
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    return await replies.get()
            if not self.channels.connected:
                raise Unavailable("Redis cannot be reached")
            if takers and await self._is_lost(endpoint, call_id, takers) and replies.empty():
                raise NoReply(f"the {endpoint.service} stopped")
        return replies.get_nowait()

    async def _is_lost(self, endpoint: Endpoint[Any, Any], job_id: str, takers: set[str]) -> bool:
        # A process that dies loses its subscriptions at once, long before its heartbeat is missed.
        with reaching_redis():
            inboxes = await self.redis.pubsub_numsub(*map(keys.inbox, takers))
            living = {taker for taker, (_, listeners) in zip(takers, inboxes, strict=True) if listeners}
            if living == takers:
                return False
            if await self.redis.lpos(keys.jobs(str(endpoint.service)), job_id) is not None:
                return False
        for instance in living | {beat.instance for beat in self.roster.alive(endpoint.service)}:
            try:
                if await self.call(IS_WORKING_ON, job_id, timeout=CHECK_SECONDS, instance=instance):
                    return False
            except Unavailable:
                continue
            except BusError:
                return False  # too busy to say
        return True

    def _receive(self, message: bytes) -> None:
        reply = decode(message, ReplyEnvelope)
        if waiting := self._waiting.get(reply.id):
            waiting.put_nowait(reply)

    async def _check_server(self) -> None:
        try:
            async with asyncio.timeout(5):
                version = (await self.redis.info("server"))["redis_version"]
        except (RedisError, OSError) as error:
            reason = str(error).rstrip(".") or "no answer"
            fix = "start it, or correct FOURGOT_REDIS_URL or `redis-url`"
            raise OperatorError(f"cannot reach Redis at {self._address} ({reason}); {fix}") from None
        if int(str(version).partition(".")[0]) < 7:
            raise OperatorError(f"Redis at {self._address} is version {version}; 4got needs 7 or later")


@contextmanager
def reaching_redis() -> Iterator[None]:
    """Wrap direct use of `Bus.redis`, so that callers have only BusError to handle."""
    try:
        yield
    except OutOfMemoryError:
        raise Unavailable("Redis is out of memory") from None
    except RedisError:
        raise Unavailable("Redis cannot be reached") from None
