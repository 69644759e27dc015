"""The client for upstreams, in both its guises."""

import asyncio
import gzip
import socket
import time
from contextlib import asynccontextmanager, suppress
from email.utils import formatdate

import pytest

from fourgot.config import Config
from fourgot.config.search import SearchSettings
from fourgot.config.values import Secret
from fourgot.web.outbound import proxy_url
from fourgot_search.engines import Request, Response, UpstreamError
from fourgot_search.upstreams.client import MAX_BYTES, Client
from tests.harness import free_port

either_way = pytest.mark.parametrize("browser", [False, True])


@pytest.fixture
async def client(web):
    web.requests.clear()
    async with Client(Config(search=SearchSettings(contact="ops@example.org", timeout_seconds=30))) as opened:
        yield opened


async def test_an_api_is_told_who_asks_and_a_scraped_page_sees_a_browser(client, web):
    url = web.serve("/who", "hello")
    await client.send(Request(url))
    await client.send(Request(url, browser=True))
    api, scraped = (request.headers["User-Agent"] for request in web.requests)
    assert api.startswith("4got/")
    assert "ops@example.org" in api
    assert "Chrome/" in scraped
    assert "4got" not in scraped


@either_way
async def test_base_url_replaces_scheme_and_host_and_the_query_arrives_intact(client, web, browser):
    web.serve("/prefix/find", "found")
    query = 'c++ & "東京" 100% #1 a=b;c %20'
    request = Request("https://upstream.invalid/find?fixed=1", {"q": query, "none": None}, browser=browser)
    await client.send(request, base_url=f"{web.url}/prefix/")
    assert web.requests[0].query == {"fixed": "1", "q": query}


@either_way
async def test_text_is_read_in_the_charset_that_the_upstream_names(client, web, browser):
    url = web.serve(
        "/latin", "café".encode("latin-1"), None, headers={"Content-Type": "text/html; charset=latin1"}
    )
    assert (await client.send(Request(url, browser=browser))).text == "café"


@either_way
async def test_a_body_is_capped_after_decompression(client, web, browser):
    def packed(size):
        url = web.serve("/packed", gzip.compress(b" " * size), headers={"Content-Encoding": "gzip"})
        return client.send(Request(url, browser=browser))

    assert len((await packed(MAX_BYTES)).body) == MAX_BYTES
    with pytest.raises(UpstreamError, match=r"too much.*megabytes: 4"):
        await packed(MAX_BYTES + 1)


@either_way
async def test_failures_do_not_repeat_the_query(client, web, browser):
    loop = web.serve("/loop", "", status=302, headers={"Location": "/loop?q=privatewords"})
    for url in (f"http://127.0.0.1:{free_port()}/", loop):
        with pytest.raises(UpstreamError, match=r"^could not be reached$"):
            await client.send(Request(url, {"q": "privatewords"}, browser=browser))


@either_way
async def test_a_request_that_is_given_up_frees_its_connection(client, web, browser):
    closed = asyncio.Event()

    async def hang(reader, writer):
        await reader.read(1)
        asking.cancel()
        await reader.read()
        writer.close()
        closed.set()

    async with await asyncio.start_server(hang, "127.0.0.1", 0) as hanging:
        url = f"http://127.0.0.1:{hanging.sockets[0].getsockname()[1]}/"
        asking = asyncio.create_task(client.send(Request(url, browser=browser)))
        await asyncio.wait_for(closed.wait(), 30)
    assert (await client.send(Request(web.serve("/after", "fine"), browser=browser))).text == "fine"


@asynccontextmanager
async def socks_proxy(web, asked_for):
    """A SOCKS5 proxy that notes the name it is asked for, and connects to `web` whatever that is."""

    async def relay(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def serve(reader, writer):
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\x05\x00")
        *_, length = await reader.readexactly(5)
        asked_for.append((await reader.readexactly(length + 2))[:-2].decode())
        writer.write(b"\x05\x00\x00\x01" + socket.inet_aton("127.0.0.1") + b"\x00\x00")
        far_reader, far_writer = await asyncio.open_connection(*web.address.split(":"))
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as proxy:
        yield f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"


@either_way
async def test_a_socks_proxy_carries_the_request_and_resolves_its_name(web, browser):
    web.serve("/socks", "through")
    asked_for = []
    async with (
        socks_proxy(web, asked_for) as proxy,
        Client(Config(search=SearchSettings(proxy=Secret(proxy)))) as client,
    ):
        response = await client.send(Request("http://upstream.invalid/socks", browser=browser))
        local = await client.send(Request(f"{web.url}/socks", browser=browser))
    assert (response.text, local.text, asked_for) == ("through", "through", ["upstream.invalid"])


@either_way
async def test_an_engines_own_http_proxy_replaces_the_common_one(web, browser):
    web.serve("/proxied", "through")
    nobody = f"127.0.0.1:{free_port()}"
    request = Request(f"http://{nobody}/proxied", browser=browser)
    async with Client(Config(search=SearchSettings(proxy=Secret(f"socks5://{nobody}")))) as client:
        response = await client.send(request, proxy=proxy_url(Secret(f"http://me:secret@{web.address}")))
        assert response.text == "through"
        assert web.seen("/proxied")[-1].headers["Proxy-Authorization"] == "Basic bWU6c2VjcmV0"
        with pytest.raises(UpstreamError, match="could not be reached"):  # never directly instead
            await client.send(Request("http://upstream.invalid/proxied", browser=browser))


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), (600, 600), (-5, 0), ("soon", None), ("", None), ("-1", None)]
)
def test_retry_after_is_read_as_seconds_or_a_date(header, seconds):
    value = header if isinstance(header, str) else formatdate(time.time() + header, usegmt=True)
    with pytest.raises(UpstreamError) as raised:
        Response(b"", 429, {"Retry-After": value}).raise_for_status()
    assert raised.value.retry_after == pytest.approx(seconds, abs=30)
