import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from msgspec import Raw

from fourgot.bus import Bus, Failed, NoReply, Overloaded, Unavailable
from fourgot.bus.channels import QUIET_SECONDS
from fourgot.bus.client import MAX_QUEUE_LENGTH
from fourgot.bus.roster import SILENCE_SECONDS
from fourgot.bus.server import Limits, Server
from fourgot.bus.wire import encode
from fourgot.errors import OperatorError
from fourgot.messages import Endpoint
from fourgot.messages.operations import FINISH_RELOAD, PREPARE_RELOAD, Heartbeat
from fourgot.rate_limit import reserve
from fourgot.service.logs import request_id
from fourgot.service.reloading import reload_all
from tests.harness import eventually_async, free_port

CALL = Endpoint("search-worker", "call", str, str)
JOB = Endpoint("search-worker", "job", str, str, job=True)


@asynccontextmanager
async def serving(url, *, call=None, job=None, concurrency=10):
    async with Bus(url) as bus:
        server = Server(bus, "search-worker")
        server.answer(CALL, call)
        server.work(JOB, job, limits=lambda: Limits(concurrency, 30))
        for consumer in server.consumers:
            await consumer.start()
        yield bus
        await asyncio.gather(*(consumer.drain() for consumer in server.consumers))


async def shout(text):
    return text.upper()


async def test_a_job_streams_its_replies_and_leaves_no_key_behind(bus, redis_server):
    async def spell(word, send):
        for letter in word:
            await send(letter + request_id.get())

    request_id.set("-1")
    async with serving(redis_server.url, job=spell), bus.stream(JOB, "ab", timeout=10) as next_reply:
        assert [await next_reply(), await next_reply()] == ["a-1", "b-1"]
    assert redis_server.client.keys() == []


async def test_a_caller_knows_at_once_that_nobody_is_there(bus):
    with pytest.raises(Unavailable, match="no search-worker"):
        await bus.call(CALL, "x", timeout=3600)


async def test_a_call_can_name_its_instance(bus, redis_server):
    async def other(_):
        return "other"

    async with serving(redis_server.url, call=other), serving(redis_server.url, call=shout) as chosen:
        assert {await bus.call(CALL, "a", timeout=10, instance=chosen.instance) for _ in range(6)} == {"A"}


async def test_a_fault_in_a_handler_is_reported_without_its_text(bus, redis_server):
    async def broken(text):
        raise ValueError(text)

    async with serving(redis_server.url, call=broken):
        with pytest.raises(Failed) as raised:
            await bus.call(CALL, "private words", timeout=10)
    assert "private" not in str(raised.value)


async def test_a_full_queue_refuses_and_expired_work_is_dropped(bus, redis_server):
    release, seen = asyncio.Event(), []

    async def slow(word, send):
        seen.append(word)
        await release.wait()
        await send(word)

    async with serving(redis_server.url, job=slow, concurrency=1):
        await bus.send(JOB, "first", timeout=30)
        await eventually_async(lambda: seen)
        for _ in range(MAX_QUEUE_LENGTH - 1):
            await bus.send(JOB, "stale", timeout=0.01)
        with pytest.raises(NoReply):
            await bus.call(JOB, "stale", timeout=0.05)
        with pytest.raises(Overloaded):
            await bus.send(JOB, "refused", timeout=30)
        release.set()
        await eventually_async(lambda: not redis_server.client.keys("4got:jobs:*"))
        assert await bus.call(JOB, "last", timeout=30) == "last"
    assert seen == ["first", "last"]


async def test_both_sides_recover_when_redis_comes_back_empty(bus, redis_server):
    async def answered():
        try:
            return await bus.call(CALL, "back", timeout=1)
        except (Unavailable, NoReply):
            return None

    async with serving(redis_server.url, call=shout):
        redis_server.stop()
        with pytest.raises(Unavailable, match="Redis"):
            await bus.call(CALL, "away", timeout=10)
        redis_server.start()
        assert await eventually_async(answered) == "BACK"


async def test_a_process_that_stalls_while_it_prepares_a_reload_still_applies_it(bus, caplog):
    decisions = []

    async def prepare(_):
        time.sleep(max(QUIET_SECONDS, SILENCE_SECONDS) + 0.1)  # as a long import on a busy machine does
        return ""

    async def finish(decision):
        decisions.append(decision.apply)

    server = Server(bus, "mcp-bridge")
    server.answer(PREPARE_RELOAD, prepare)
    server.answer(FINISH_RELOAD, finish)
    (consumer,) = server.consumers
    await consumer.start()
    bus.roster.hear(encode(Heartbeat("mcp-bridge", bus.instance, "bridge", "", 0, Raw(encode(None)))))
    outcome = await reload_all(bus)
    await consumer.drain()
    assert (decisions, outcome.errors, outcome.silent) == ([True], [], [])
    assert "lost the connection" not in caplog.text


@pytest.mark.parametrize(
    "url", ["redis://:hunter22@127.0.0.1:{port}", "127.0.0.1:{port}", "redis://:hunter22@a:b"]
)
async def test_a_bad_address_is_one_line_without_the_password(url):
    with pytest.raises(OperatorError, match="Redis") as raised:
        async with Bus(url.format(port=free_port())):
            pass
    assert "hunter22" not in str(raised.value)


async def test_slots_allow_a_burst_and_then_keep_their_distance(bus):
    async def turn(max_wait):
        return await reserve(bus, "key", interval=100, burst=2, max_wait=max_wait)

    assert [await turn(0), await turn(0)] == [(True, 0), (True, 0)]
    assert await turn(0) == (False, pytest.approx(100, abs=20))
    assert await turn(150) == (True, pytest.approx(100, abs=20))
    assert await turn(150) == (False, pytest.approx(200, abs=20))
