import gzip

import pytest

from fourgot.addresses import AllowList, is_public, parse_address
from fourgot.config.fetch import FetchSettings
from fourgot.guarded import FetchError, GuardedClient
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
