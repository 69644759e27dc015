"""Things hang or fill: Redis, the disk, the database, a worker, and clients."""

import contextlib
import re
import signal
import socket
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis

from fourgot_gateway.admission import SHARE, Room
from fourgot_gateway.refusals import Refusal
from fourgot_research.main import TIDY_SECONDS
from tests.harness import Instance, eventually, program
from tests.harness.model import says
from tests.harness.processes import FOURGOT, environment
from tests.harness.sse import Stream, research
from tests.system.world import FACT, QUESTION, World


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def instance(world):
    with Instance(world.config, world.files) as started:
        started.admin = {"X-API-Key": started.token("operator", "admin")}
        # Opened now and looked at by the last test, so that their deadlines pass meanwhile.
        started.unfinished = [send(started, start) for start in UNFINISHED]
        yield started


UNFINISHED = (
    b"GET / HTTP/1.1\r\nHost: a",
    b"POST /search HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n"
    b"Content-Type: application/x-www-form-urlencoded\r\n\r\nq=",
)


def send(instance, start):
    connection = socket.create_connection(("127.0.0.1", instance.port), timeout=60)
    connection.sendall(start)
    return connection


def recovers(instance, world):
    eventually(lambda: instance.request("/readyz").status == 200)
    eventually(lambda: instance.request("/search", {"q": QUESTION, "format": "json"}).status == 200)
    world.check_search(instance)


def test_a_frozen_redis_hangs_no_request(instance, world):
    (server,) = instance.children("-server")
    world.model.script(says(FACT, (go_on := threading.Event()).is_set))
    with Stream(instance, {"q": QUESTION}) as stream, ThreadPoolExecutor() as pool:
        stream.until("delta")
        server.suspend()
        try:
            paths = ("/metrics", "/admin", "/readyz", "/search?q=a&format=json") * 2
            first = list(pool.map(lambda path: instance.request(path, headers=instance.admin), paths[:4]))
            later = [instance.request(path, headers=instance.admin) for path in paths[4:]]
            stream.rest()
        finally:
            server.resume()
            go_on.set()
    assert [response.status for response in first + later] == [200, 200, 503, 503] * 2
    assert "Redis cannot be reached" in later[1].text
    recovers(instance, world)


def test_redis_out_of_memory_is_named(instance, world):
    with redis.Redis.from_url(instance.redis_url) as server:
        server.config_set("maxmemory", 1)
        try:
            paths = ("/readyz", "/admin", "/search?q=a&format=json", "/api/v1/research?q=a")
            shown = [instance.request(path, headers=instance.admin).text for path in paths]
        finally:
            server.config_set("maxmemory", 0)
    assert ["Redis is out of memory" in text for text in shown] == [True] * 4
    recovers(instance, world)


def test_a_reader_of_the_database_does_not_keep_an_answer_from_being_saved(instance, world):
    world.model.script(says(f"{FACT} [1]"))
    with contextlib.closing(sqlite3.connect(instance.data / "state/4got.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM ai_research").fetchall()
        run = research(instance, QUESTION)[-1].run
        eventually(lambda: FACT in instance.request(f"/admin/runs/{run}", headers=instance.admin).text)


def test_the_searches_of_a_killed_worker_are_told_so(instance, world, web):
    world.serve_engine(delay=2)
    asked = len(web.seen("/engine"))
    with ThreadPoolExecutor() as pool:
        search = pool.submit(instance.request, "/search", {"q": "slow", "format": "json"})
        eventually(lambda: len(web.seen("/engine")) > asked)
        instance.children("fourgot_search")[0].send_signal(signal.SIGKILL)
    world.serve_engine()
    assert search.result().status == 503 and "search-worker stopped" in search.result().text
    recovers(instance, world)


def test_a_malformed_request_is_refused_and_its_address_is_not_logged(instance):
    logged = len(instance.log)
    with send(instance, b"GET / HTTP/1.1\r\nno colon\r\n\r\n") as connection:
        assert b" 400 " in connection.recv(100)
    assert instance.request("/healthz").status == 200
    assert "127.0.0.1" not in instance.log[logged:]


def test_unfinished_headers_and_bodies_are_given_up_on(instance):
    headers, body = instance.unfinished
    with headers, body:
        assert (headers.recv(100), body.recv(12)) == (b"", b"HTTP/1.1 408")


def test_one_client_cannot_fill_the_gateway():
    room, admitted = Room(1000), 0
    with contextlib.ExitStack() as requests:
        with pytest.raises(Refusal, match="your requests"):
            while True:
                requests.enter_context(room.enter("greedy"))
                admitted += 1
        for _ in range(SHARE):
            requests.enter_context(room.enter("another"))
    assert admitted == 750
    with room.enter("greedy"):
        pass


def test_on_a_full_disk_search_goes_on_the_budget_holds_and_the_cause_is_named(world, tmp_path):
    small_disk = tmp_path / "4got"  # in a mount namespace of its own
    mount = 'mkdir "$3/state" && mount -t tmpfs -o size=2m tmpfs "$3/state"'
    small_disk.write_text(
        f'#!/bin/sh\nexec {program("unshare")} -rm sh -c \'{mount} && exec {FOURGOT} "$@"\' sh "$@"\n'
    )
    small_disk.chmod(0o755)
    world.model.script(says(f"{FACT} [1]", tokens=5000))
    config = world.config + "ai-research { tokens-per-day 4000; }"
    with Instance(config, world.files, command=small_disk) as instance:
        inside = [
            program("nsenter"),
            "-U",
            "-m",
            "--preserve-credentials",
            "-t",
            str(instance.process.pid),
            FOURGOT,
        ]

        def fourgot(*arguments):
            command = [*inside, *arguments, "--data", instance.data]
            return subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment()).stdout

        admin = {"X-API-Key": fourgot("token", "add", "operator", "--tier", "admin").strip()}
        state = Path(f"/proc/{instance.process.pid}/root{instance.data}/state")
        with pytest.raises(OSError, match="No space"):
            (state / "filler").write_bytes(bytes(2 << 20))
        for _ in range(2):
            done = research(instance, QUESTION)[-1]
            assert done.name == "done"
            assert re.search("has not been saved, because the server.*s disk is full", done.data)
        assert len(world.model.requests) == 1
        assert "the disk is full" in fourgot("doctor")
        (gateway,) = instance.children("fourgot_gateway")
        gateway.kill()
        eventually(lambda: "starting it again" in instance.log)
        eventually(lambda: socket.socket().connect_ex(("127.0.0.1", instance.port)) == 0)
        recovers(instance, world)
        assert "the disk is full" in instance.request("/admin", headers=admin).text

        (state / "filler").unlink()
        done = research(instance, QUESTION)[-1]
        assert done.name == "done" and "has not been saved" not in done.data
        assert FACT in instance.request(f"/admin/runs/{done.run}", headers=admin).text

        def log_is_empty():
            with contextlib.suppress(FileNotFoundError):
                return not (state / "4got.db-wal").stat().st_size
            return True

        eventually(log_is_empty, 2 * TIDY_SECONDS)
