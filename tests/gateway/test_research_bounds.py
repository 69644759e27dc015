"""What a stream may cost a gateway. In one process, so that its limits can be made small."""

import asyncio
import socket
from functools import partial

import pytest
from aiohttp.test_utils import TestClient, TestServer
from msgspec import json

from fourgot.config import Config
from fourgot.messages.answers import Answer
from fourgot.messages.research import ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.research.runlog import RunLog
from fourgot.service.snapshots import Snapshots
from fourgot.store import Database
from fourgot.store.runs import Runs
from fourgot_gateway.accounts.directory import Directory
from fourgot_gateway.app import build_app
from fourgot_gateway.context import Gateway
from fourgot_gateway.research import event_relay
from fourgot_gateway.research.owners import HOLDER_OF_ID
from fourgot_gateway.signing import Signer
from fourgot_gateway.snapshot import build_snapshot
from tests.harness import eventually_async

RUN = "a" * 32
EVENTS = f"/api/v1/research/{RUN}/events"


@pytest.fixture
async def client(bus, tmp_path):
    snapshots = Snapshots(partial(build_snapshot, tmp_path))
    snapshots.swap(await snapshots.prepare(Config()))
    async with Database(f"sqlite:///{tmp_path}/4got.db") as database:
        stores = database, Directory(database), Runs(database)
        app = build_app(Gateway(snapshots, bus, tmp_path, *stores, Signer(b"key")))
        async with TestClient(TestServer(app)) as connected:
            yield connected
    await snapshots.close()


@pytest.fixture
async def log(bus, monkeypatch):
    monkeypatch.setattr(event_relay, "QUIET_SECONDS", 0.1)
    opened = RunLog(bus, RUN)
    await opened.start(ResearchRequest(RUN, HOLDER_OF_ID, "a", SearchRequest("a")), 1, "client")
    return opened


async def test_a_client_that_never_reads_holds_little_and_is_dropped(client, log, monkeypatch):
    monkeypatch.setattr(event_relay, "WRITE_SECONDS", 1)
    large = json.encode(Answer("x" * 50_000)).decode()
    with socket.create_connection((client.host, client.port)) as deaf:
        deaf.sendall(f"GET {EVENTS} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        [follower] = await eventually_async(lambda: list(event_relay._followers))
        [connection] = client.server.runner.server.connections
        transport, buffered = connection.transport, []
        async with asyncio.timeout(30):
            while event_relay._followers:
                await log.renew()
                await log.append("answer", large)  # the one event that the log takes past its cap
                buffered.append(transport.get_write_buffer_size())
                await asyncio.sleep(0.005)
    assert transport.is_closing()
    assert 0 < max(buffered) < 500_000
    assert len(follower._heard) <= event_relay.BACKLOG


async def test_a_stream_ends_with_an_error_when_redis_goes(client, log, redis_server):
    await log.append("delta", "begun")
    async with client.get(EVENTS) as stream:
        await stream.content.readuntil(b"begun")
        redis_server.stop()
        assert "event: error\ndata: Redis cannot be reached" in await stream.text()
    assert (await client.get("/api/v1/research?q=a")).status == 503
