"""Processes die under a light load. Each test leaves two of every service running."""

import secrets
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from fourgot.store import Database
from fourgot.store.runs import Runs
from tests.harness import eventually, eventually_async, program
from tests.harness.model import hangs, says
from tests.harness.sse import Stream, research
from tests.system.hosts import two_hosts
from tests.system.world import FACT, QUESTION, World

CLIENTS = 4


@pytest.fixture(scope="module")
def world(web):
    world = World(web)
    world.serve_engine(delay=0.2)  # so that there is always work in flight
    return world


@pytest.fixture(scope="module")
def hosts(world, tmp_path_factory):
    with two_hosts(world, tmp_path_factory.mktemp("hosts")) as started:
        yield started


def search(hosts):
    return hosts.request("/search", {"q": f"canal {secrets.token_hex(4)}", "format": "json"})


def is_whole(response, world):
    """The engine answered and the plugin removed the ad."""
    return response.status == 200 and [found["url"] for found in response.json()["results"]] == [world.page]


def is_clear_error(response):
    return response.status == 503 and "Retry-After" in response.headers and bool(response.json()["error"])


@contextmanager
def light_load(hosts):
    """Gives the responses, all of which have arrived when the block ends."""
    responses, stop = [], threading.Event()

    def keep_searching():
        while not stop.wait(0.05):
            responses.append(search(hosts))

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(keep_searching) for _ in range(CLIENTS)]
        try:
            eventually(lambda: len(responses) >= CLIENTS)
            yield responses
            so_far = len(responses)
            eventually(lambda: len(responses) >= so_far + CLIENTS)
        finally:
            stop.set()
        for client in clients:
            client.result()


@pytest.mark.parametrize("service", ["search-worker", "plugin-runner", "research-agent", "mcp-bridge"])
def test_a_killed_worker_costs_only_its_work_in_flight(hosts, world, service):
    with light_load(hosts) as responses:
        hosts.copies[service].pop(0).stop(signal.SIGKILL)
    assert all(response.status == 200 or is_clear_error(response) for response in responses)
    assert sum(not is_whole(response, world) for response in responses) <= CLIENTS
    assert all(is_whole(search(hosts), world) for _ in range(4))
    world.check_research(hosts)
    hosts.add(service)


def test_a_rolling_restart_fails_no_search(hosts, world):
    with light_load(hosts) as responses:
        for service in ("search-worker", "plugin-runner") * 2:
            assert hosts.copies[service].pop(0).stop() == 0
            hosts.add(service)
    assert all(is_whole(response, world) for response in responses)


def test_an_agent_that_is_told_to_stop_finishes_its_run(hosts, world):
    go_on = threading.Event()
    world.model.script(says(FACT, go_on.is_set, " [1]"))
    with Stream(hosts, {"q": QUESTION}) as stream:
        stream.until("delta")
        agents, hosts.copies["research-agent"] = hosts.copies["research-agent"], []
        for agent in agents:
            agent.popen.terminate()
        eventually(lambda: "research-agent" in hosts.request("/readyz").text)
        go_on.set()
        assert "41 kilometres" in stream.until("done").data
    assert [agent.popen.wait(30) for agent in agents] == [0, 0]
    hosts.add("research-agent", "research-agent")


def test_all_services_outlive_a_restart_of_redis(hosts, world):
    with light_load(hosts) as responses:
        hosts.redis.stop()
        eventually(lambda: is_clear_error(search(hosts)))
        assert hosts.request("/api/v1/research", {"q": QUESTION}).status == 503
        assert hosts.request("/healthz").status == 200
        hosts.redis.start()
        eventually(lambda: hosts.ready() and is_whole(search(hosts), world), 10)
    assert all(response.status == 200 or is_clear_error(response) for response in responses)
    assert all(copy.popen.poll() is None for copies in hosts.copies.values() for copy in copies)
    world.check_research(hosts)


def test_a_client_whose_gateway_is_killed_resumes_on_the_other(hosts, world):
    go_on = threading.Event()
    world.model.script(says(FACT, go_on.is_set, " Barges carried", " grain along it. [1]"))
    with Stream(hosts, {"q": QUESTION}, port=hosts.other_port) as stream:
        last = stream.until("delta")
        hosts.copies["gateway"].pop().stop(signal.SIGKILL)
    go_on.set()
    events = stream.events + Stream(hosts, {"q": QUESTION}, last_id=last.id).rest()
    numbers = [int(event.id.partition(":")[2]) for event in events]
    assert numbers == list(range(numbers[0], numbers[0] + len(events)))
    assert events[-1].name == "done"
    assert len(world.model.requests) == 1
    hosts.add("gateway", port=hosts.other_port)


async def test_a_killed_agent_loses_no_finished_run_and_its_own_is_recorded(hosts, world):
    world.model.script(says(f"{FACT} [1]"), hangs())
    finished = research(hosts, QUESTION)[-1]
    with Stream(hosts, {"q": QUESTION}) as stream:
        eventually(lambda: len(world.model.requests) == 2)
        while hosts.copies["research-agent"]:
            hosts.copies["research-agent"].pop().stop(signal.SIGKILL)
        cut_short = stream.until("error")
    async with Database(hosts.env["FOURGOT_DATABASE_URL"]) as database:
        runs = Runs(database)

        async def is_interrupted():
            return (await runs.get(cut_short.run)).outcome == "interrupted"

        assert (finished.name, (await runs.get(finished.run)).outcome) == ("done", "answered")
        await eventually_async(is_interrupted)
    hosts.add("research-agent", "research-agent")


@contextmanager
def database_away(url):
    name = urlsplit(url).path[1:]

    def sql(*statements):
        commands = [word for statement in statements for word in ("-c", statement)]
        subprocess.run([program("psql"), url.replace(name, "postgres"), *commands], check=True)

    sql(
        f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'",
    )
    try:
        yield
    finally:
        sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_without_the_database_only_tokens_stop_working(hosts, world):
    admin = {"Authorization": f"Bearer {hosts.token('keeper', 'admin')}"}
    world.model.script(says(f"{FACT} [1]"))
    with database_away(hosts.env["FOURGOT_DATABASE_URL"]):
        world.check_search(hosts)
        assert world.page in hosts.request("/search", {"q": QUESTION}).text
        answer = research(hosts, QUESTION)[-1].data
        assert "has not been saved" in answer and FACT in answer
        assert hosts.request("/admin", headers=admin).status == 503
    assert hosts.request("/admin", headers=admin).status == 200
