"""Traffic through `4got serve`: too much coming in, a proxy on the way out, and its trace in the log."""

import asyncio
import json

import aiohttp

from fourgot.bus.client import MAX_QUEUE_LENGTH
from tests.harness import Instance, free_port
from tests.harness.upstreams import json_engine
from tests.system.world import QUESTION, World


async def test_a_full_queue_is_refused_at_once_and_the_instance_recovers(web):
    world = World(web)
    with Instance(world.config, world.files) as instance:
        world.check_search(instance)
        (worker,) = instance.children("fourgot_search")
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

            async def search():
                params = {"q": QUESTION, "format": "json"}
                async with session.get(f"{instance.url}/search", params=params) as response:
                    return response.status, "Retry-After" in response.headers, await response.json()

            worker.suspend()
            searches = [asyncio.create_task(search()) for _ in range(MAX_QUEUE_LENGTH + 50)]
            status, says_when, body = await next(asyncio.as_completed(searches))
            worker.resume()
            assert (status, says_when) == (503, True) and "overloaded" in body["error"]
            assert {status for status, *_ in await asyncio.gather(*searches)} == {200, 503}
        world.check_search(instance)


def test_a_local_engine_is_asked_directly_unless_it_names_a_proxy(web):
    local = web.serve("/proxied", {"results": [{"url": "https://a.example/", "title": "Tides"}]})
    nowhere = f"http://127.0.0.1:{free_port()}/proxied"  # so only a proxy can answer
    config = (
        f'search {{ proxy "http://all:x@{web.address}"; }}\n'
        + json_engine("direct", local)
        + json_engine("own", nowhere, f'proxy "http://own:x@{web.address}"')
    )
    with Instance(config) as instance:
        assert sorted(instance.search("tides")["results"][0]["engines"]) == ["direct", "own"]
    sent = {request.headers.get("Proxy-Authorization") for request in web.seen("/proxied")}
    assert sent == {None, "Basic b3duOng="}


def test_a_request_keeps_its_id_as_far_as_a_plugins_log(web):
    world = World(web)
    with Instance(world.config, world.files) as instance:
        ids = [instance.request("/search", {"q": QUESTION}).headers["X-Request-Id"] for _ in range(2)]
        logged = [json.loads(line) for line in instance.log.splitlines() if "Blocked ad" in line]
    assert [line["request_id"] for line in logged] == ids
