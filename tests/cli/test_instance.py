"""The client of an instance, when the address, the input or the connection is wrong."""

import pytest
from aiohttp import web as server

from fourgot_cli.remote import instance as module
from fourgot_cli.remote.instance import Instance, InstanceError
from fourgot_cli.remote.run import Run

ROUTE = "/api/v1/research"


def stream(*frames):
    text = "".join(f"id: {id}\nevent: {name}\ndata: {data}\n\n" for id, name, data in frames)
    return server.Response(text=text, content_type="text/event-stream")


def in_turn(web, name, *responses):
    """An instance under `/name` that gives these responses in order, and then 502."""
    remaining = iter(responses)

    async def answer(_):
        response = next(remaining, None)
        return server.Response(status=502) if response is None else response

    web.handle(f"/{name}{ROUTE}", answer)
    return Instance(f"{web.url}/{name}", "")


async def follow(instance):
    run = Run("why?")
    async with instance.http:
        await run.follow(instance)
    return run


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(module, "RESUME_PAUSES", (0, 0, 0))


async def test_a_dropped_stream_is_resumed_from_the_last_event(web):
    instance = in_turn(
        web,
        "drops",
        stream(("r:1", "message", "one"), ("r:2", "novelty", "ignored")),
        server.Response(status=502),
        stream(),
        stream(("r:3", "message", "two"), ("r:4", "done", "So.")),
    )
    run = await follow(instance)
    assert (run.steps, run.markdown) == (["one", "two"], "So.")
    asked = [
        (seen.query, seen.body, seen.headers.get("Last-Event-ID")) for seen in web.seen(f"/drops{ROUTE}")
    ]
    assert asked == [({}, b"q=why%3F", None), *[({}, b"", "r:2")] * 3]  # a proxy would log a query


async def test_a_run_is_never_started_twice(web):
    with pytest.raises(InstanceError, match="ended before the answer"):
        await follow(in_turn(web, "silent", stream()))
    assert len(web.seen(f"/silent{ROUTE}")) == 1


@pytest.mark.parametrize("name", ["refusing", "empty"])
async def test_resuming_is_given_up_in_the_end(web, name):
    later = [stream() for _ in range(9)] if name == "empty" else []
    with pytest.raises(InstanceError, match="Try again"):
        await follow(in_turn(web, name, stream(("r:1", "message", "one")), *later))
    assert len(web.seen(f"/{name}{ROUTE}")) == 4


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("<h1>My router</h1>", {}, "does not answer as 4got does"),
        ({"hello": "world"}, {}, "does not answer as 4got does"),
        ("", {"status": 301, "headers": {"Location": "/moved"}}, "redirects to /moved"),
        ({"error": "There is no such page."}, {"status": 404}, r"\(HTTP 404\). Give its address with --url"),
        ({"error": "Wait a minute."}, {"status": 429}, "^Wait a minute.$"),
        ({"results": [], "unresponsive_engines": [["bing", "timeout"]]}, {}, r"from bing \(timeout\)"),
    ],
)
async def test_a_search_that_fails_says_why(web, body, options, message):
    web.serve("/search", body, **options)
    instance = Instance(web.url, "")
    async with instance.http:
        with pytest.raises(InstanceError, match=message):
            await instance.search("words", None)


@pytest.mark.parametrize(
    ("url", "token", "query", "message"),
    [
        ("ftp://127.0.0.1", "", "a", "address must look like"),
        ("http://127.0.0.1:port", "", "a", "address must look like"),
        ("127.0.0.1:99999", "", "a", "address must look like"),
        ("", "", "a", "address must look like"),
        (None, "“quoted”", "a", "not a token"),
        (None, "", "a" * 2001, "limit of 2000"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_bad_input_is_refused_before_anything_is_sent(web, url, token, query, message):
    web.requests.clear()
    with pytest.raises(InstanceError, match=message):
        await Instance(web.url if url is None else url, token).search(query, None)
    assert not web.requests
