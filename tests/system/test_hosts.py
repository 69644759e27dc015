"""Several hosts behave as one instance."""

import asyncio
import ssl
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from fourgot import keys
from fourgot.bus import Bus
from tests.harness import eventually
from tests.harness.upstreams import json_engine
from tests.system.hosts import PASSWORD, two_hosts
from tests.system.world import QUESTION, World

SEARCHES_PER_MINUTE = 20


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def hosts(world, web, tmp_path_factory):
    paced = json_engine(
        "paced", web.serve("/paced", {"results": []}), 'category "it"', "min-interval-seconds 600"
    )
    config = f"{paced}server {{ searches-per-minute {SEARCHES_PER_MINUTE}; }}"
    with two_hosts(world, tmp_path_factory.mktemp("hosts"), config) as started:
        yield started


def signed_in(hosts, name, tier="user"):
    response = hosts.request("/login", form={"token": hosts.token(name, tier)})
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def search_on_both(hosts, count, headers, query="canal {}", **params):
    def search(number):
        asked = {"q": query.format(number), "format": "json", **params}
        return hosts.request(
            "/search", asked, headers=headers, port=(hosts.port, hosts.other_port)[number % 2]
        )

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(search, range(count)))


def test_a_sign_in_and_a_run_are_known_to_the_other_gateway(hosts, world):
    admin = signed_in(hosts, "admin", "admin")
    run = world.check_research(hosts, headers=admin)
    assert QUESTION in hosts.request(f"/admin/runs/{run}", headers=admin, port=hosts.other_port).text
    assert "41 kilometres" in hosts.request(f"/research/{run}", headers=admin, port=hosts.other_port).text
    assert hosts.request("/admin", headers=admin, port=hosts.other_port).text.count("2 running") == 5
    assert not (hosts.data / "state/4got.db").exists()


def test_a_client_has_one_allowance_on_both_gateways(hosts):
    responses = search_on_both(hosts, 2 * SEARCHES_PER_MINUTE, signed_in(hosts, "hasty"))
    statuses = [response.status for response in responses]
    # Each gateway got no more than the allowance, so only a shared count refuses any.
    assert set(statuses) == {200, 429}
    assert statuses.count(200) >= SEARCHES_PER_MINUTE


async def test_a_burst_of_connections_loads_the_certificates_once(hosts):
    with patch("ssl.create_default_context", wraps=ssl.create_default_context) as loading:
        async with Bus(hosts.env["FOURGOT_REDIS_URL"]) as bus:
            assert len(set(await asyncio.gather(*(bus.redis.client_id() for _ in range(4))))) > 1
    assert loading.call_count == 1


def test_all_workers_keep_to_one_pace(hosts, web):
    headers = signed_in(hosts, "patient")
    search_on_both(hosts, 10, headers, categories="it")
    burst = len(web.seen("/paced"))
    assert 1 <= burst <= 3
    search_on_both(hosts, 10, headers, "lock {}", categories="it")
    assert len(web.seen("/paced")) == burst


def test_a_reload_reaches_every_runner(hosts):
    admin = signed_in(hosts, "operator", "admin")
    hosts.write("plugins/mark.lua", "function on_result(r) r.title = 'Marked' return r end")
    assert hosts.request("/admin/reload", form={}, headers=admin).status == 303
    titles = {response.json()["results"][0]["title"] for response in search_on_both(hosts, 12, admin)}
    assert titles == {"Marked"}


def test_every_key_in_redis_expires_and_none_holds_a_query(hosts, world):
    world.check_research(hosts)
    names = hosts.redis.client.keys()
    assert len(names) > 3
    # arq's queue holds the agent's tidying for a moment in each half minute, and goes when it is empty.
    queue = keys.durable_jobs("research-agent").encode()
    assert [name for name in names if name != queue and hosts.redis.client.ttl(name) == -1] == []
    eventually(lambda: not hosts.redis.client.exists(queue))
    assert [name for name in names if b"kestrel" in name.lower()] == []
    assert "kestrel" not in hosts.log.lower()
    assert PASSWORD not in hosts.log
