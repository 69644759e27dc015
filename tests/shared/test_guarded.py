import asyncio
import gzip
import socket

import pytest
from aiohttp.web import Response

from fourgot.config.fetch import FetchSettings
from fourgot.config.values import Secret
from fourgot.web.addresses import AllowList, is_local_name, is_public, parse_address
from fourgot.web.guarded import FetchError, GuardedClient
from fourgot.web.outbound import proxy_for, trusting
from tests.harness import Web

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:100.64.0.1 ::127.0.0.1
    64:ff9b::7f00:1 2002:7f00:1:: 2001::1 2001:db8::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_lead_inside_are_not_public(address):
    assert not is_public(parse_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:4700::1111", "::ffff:93.184.216.34"])
def test_ordinary_addresses_are_public(address):
    assert is_public(parse_address(address))


@pytest.mark.parametrize(
    ("entry", "address", "port", "permitted"),
    [
        ("127.0.0.1:7002", "127.0.0.1", 7002, True),
        ("127.0.0.1:7002", "127.0.0.1", 7003, False),
        ("127.0.0.1", "127.0.0.1", 1, True),
        ("10.0.0.0/8", "10.9.9.9", 80, True),
        ("10.0.0.0/8", "192.168.0.1", 80, False),
        ("[::1]:80", "::1", 80, True),
        ("::1", "::1", 81, True),
        ("fd00::/8", "fd12::1", 80, True),
    ],
)
def test_an_exception_covers_what_it_names_and_no_more(entry, address, port, permitted):
    assert AllowList([entry]).permits(parse_address(address), port) is permitted


@pytest.fixture
async def client(web):
    async with GuardedClient(FetchSettings(allow=(web.address,))) as guarded:
        yield guarded


@pytest.fixture(scope="module")
def forbidden():
    with Web() as server:
        server.serve("/", "inside")
        yield server


async def test_it_follows_redirects_and_says_where_it_ended(client, web):
    final = web.serve("/final", "héllo", "text/plain")
    fetched = await client.get(web.serve("/start", "", status=302, headers={"Location": "/final"}))
    assert (fetched.url, fetched.content_type, fetched.body) == (final, "text/plain", "héllo".encode())


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_never_dialled_directly_or_by_redirect(client, web, forbidden, host):
    target = forbidden.url.replace("127.0.0.1", host)
    for url in (target, web.serve("/hop", "", status=307, headers={"Location": target})):
        with pytest.raises(FetchError, match="not a public address"):
            await client.get(url)
    assert forbidden.requests == []


async def test_a_host_allowed_by_name_cannot_redirect_elsewhere(web, forbidden):
    name = web.address.replace("127.0.0.1", "localhost")
    web.serve("/named", "fine")
    web.serve("/away", "", status=302, headers={"Location": forbidden.url})
    async with GuardedClient(FetchSettings(allow=(name,))) as client:
        assert (await client.get(f"http://{name}/named")).body == b"fine"
        with pytest.raises(FetchError, match="not a public address"):
            await client.get(f"http://{name}/away")


async def test_each_failure_has_a_plain_reason(client, web):
    bomb = gzip.compress(bytes(6_000_000))
    reasons = {
        f"ws://{web.address}/": "only http and https",
        "not a url": "only http and https",
        "http://[": "not a valid URL",
        web.serve(
            "/ftp", "", status=302, headers={"Location": f"ftp://{web.address}/"}
        ): "only http and https",
        web.serve("/loop", "", status=302, headers={"Location": "/loop"}): "too many redirects",
        web.serve("/bomb", bomb, headers={"Content-Encoding": "gzip"}): "larger than",
        f"{web.url}/missing": "HTTP 404",
        f"{web.url}/{'a' * 9000}": "longer than",
    }
    for url, reason in reasons.items():
        with pytest.raises(FetchError, match=reason):
            await client.get(url)
    with pytest.raises(FetchError, match="timed out"):
        await client.get(web.serve("/slow", "", delay=30), timeout=0.1)


async def test_the_caller_s_rule_is_asked_about_every_redirect(client, web):
    start = web.serve("/ok", "", status=302, headers={"Location": "/leak"})
    with pytest.raises(FetchError, match="not allowed"):
        await client.get(start, permit=lambda url: url.path == "/ok")
    assert web.seen("/leak") == []


async def test_a_redirect_is_asked_for_as_written_and_gets_its_cookie_for_that_fetch_only(client, web):
    async def echo(request):
        return Response(text=f"{request.raw_path} {request.headers.get('Cookie')}")

    web.handle("/t*", echo)
    moves = {"Location": "/t%7E é?sig=a%2Fb+%2b&x[]", "Set-Cookie": "id=a/b=; Path=/"}
    fetched = await client.get(web.serve("/signed", "", status=302, headers=moves))
    assert fetched.body == b"/t%7E%20%C3%A9?sig=a%2Fb+%2b&x[] id=a/b="
    assert (await client.get(f"{web.url}/t?sig=a%2Fb#top")).body == b"/t?sig=a%2Fb None"


async def test_large_and_many_headers_are_read(client, web):
    headers = {"Content-Security-Policy": "a" * 30_000} | {f"X-{n}": "1" for n in range(200)}
    assert (await client.get(web.serve("/strict", "fine", headers=headers))).body == b"fine"


async def test_any_method_gets_any_status_and_headers_stay_with_their_origin(web):
    with Web() as other:
        other.serve("/", "no", status=418, headers={"X-Why": "tea"})
        async with GuardedClient(FetchSettings(allow=(web.address, other.address))) as client:
            for status in (307, 303):
                url = web.serve("/put", "", status=status, headers={"Location": other.url})
                fetched = await client.request("PUT", url, headers={"X-Key": "k"}, body=b"data")
                assert (fetched.status, fetched.headers["x-why"], fetched.body) == (418, "tea", b"no")
    assert web.seen("/put")[0].headers["X-Key"] == "k"
    assert [(r.method, r.body, "X-Key" in r.headers) for r in other.requests] == [
        ("PUT", b"data", False),
        ("GET", b"", False),
    ]


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h"])
async def test_a_proxy_carries_public_fetches_and_the_guard_still_holds(web, forbidden, scheme, monkeypatch):
    asked, looked_up = [], []

    async def proxy(reader, writer):
        if scheme != "http":
            await reader.readexactly(3)
            writer.write(b"\5\0")
            await reader.readexactly((await reader.readexactly(5))[-1] + 2)
            writer.write(b"\5\0\0\1" + bytes(6))
        asked.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\nConnection: close\r\n\r\nproxied")
        writer.close()

    async def look_up(host, port, **_):
        looked_up.append(host)
        if host.endswith(".invalid"):
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", port))]

    server = await asyncio.start_server(proxy, "127.0.0.1")
    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", look_up)
    address = Secret(f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    async with server, GuardedClient(FetchSettings(allow=(web.address,), proxy=address)) as client:
        assert (await client.get("http://far.invalid/")).body == b"proxied"
        assert (await client.get(web.serve("/near", "direct"))).body == b"direct"
        for host in ("127.0.0.1", "localhost", "0x7f.1", "127.1"):
            with pytest.raises(FetchError, match="not a public address"):
                await client.get(forbidden.url.replace("127.0.0.1", host))
        server.close()
        with pytest.raises(FetchError, match="through the proxy") as raised:
            await client.get("http://far.invalid/")
    assert raised.value.notice.code == "fetch-proxy-failed"
    assert len(asked) == 1 and not forbidden.requests
    assert ("far.invalid" in looked_up) is (scheme != "socks5h")


@pytest.mark.parametrize(
    ("endpoint", "is_proxied"),
    [
        ("https://api.example.org/v1", True),
        ("http://abcdefgh.onion/", True),
        ("http://localhost:11434/v1", False),
        ("http://ollama:11434", False),
        ("http://192.168.1.5/", False),
        ("http://[::1]:8000/", False),
        ("https://llm.home.example.org/v1", False),
    ],
)
def test_an_operators_endpoint_takes_the_proxy_unless_it_is_local(endpoint, is_proxied):
    settings = FetchSettings(allow=("llm.home.example.org",), proxy=Secret("socks5h://127.0.0.1:9050"))
    assert proxy_for(endpoint, settings) == ("socks5h://127.0.0.1:9050" if is_proxied else None)
    assert (trusting(endpoint, settings) == settings) is is_proxied
    assert proxy_for(endpoint, FetchSettings()) is None


def test_a_name_that_only_the_proxy_can_look_up_is_judged_by_its_form():
    assert all(map(is_local_name, ["router", "nas.lan", "a.localhost.", "db.corp.internal"]))
    assert not any(map(is_local_name, ["example.org", "lan.example.org", "example.milan"]))
