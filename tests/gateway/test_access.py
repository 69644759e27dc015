import re
import sqlite3
from base64 import b64encode
from contextlib import closing
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import make_mocked_request

from fourgot.config import Config
from fourgot.config.research import ProfileSettings, ResearchSettings
from fourgot.config.server import ServerSettings
from fourgot.store.revocations import digest_of
from fourgot_gateway.access import may_spend
from fourgot_gateway.context import SNAPSHOT, VISITOR
from fourgot_gateway.proxies import Proxies
from fourgot_gateway.signing import Signer
from tests.harness import Cluster, eventually, fourgot

PRIVATE = """
server {
    require "user"
    searches-per-minute 2
    trusted-proxies "127.0.0.1"
    metrics-token env="SCRAPE_TOKEN"
}
ai-research {
    require "deluxe"
}
"""


@pytest.fixture(scope="module")
def site():
    with Cluster(["gateway", "search-worker"], PRIVATE, env={"SCRAPE_TOKEN": "for-prometheus"}) as cluster:
        cluster.user = cluster.token("user", "user")
        yield cluster


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def cookie_of(response):
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/search?q=a",
        "/search?q=a&format=json",
        "/config",
        "/autocompleter?q=a",
        "/opensearch.xml",
        "/preferences",
        "/research",
        "/api/v1/research?q=a",
        "/admin",
        "/metrics",
        "/no-such-page",
    ],
)
def test_a_private_instance_shows_a_stranger_nothing(site, path):
    assert site.request(path).status == 401
    assert site.request(path, headers=bearer("4got_wrong")).status == 401


@pytest.mark.parametrize("path", ["/login", "/admin/engines/resume"])
def test_a_form_that_cannot_be_read_is_a_400(site, path):
    odd = {"Content-Type": "multipart/form-data"} | bearer(site.token(path.replace("/", ""), "admin"))
    response = site.request(path, form={"token": "a"}, headers=odd)
    assert (response.status, "The form cannot be read" in response.text) == (400, True)


def test_a_token_needs_a_name_that_shows(site):
    refused = fourgot("token", "add", " ", "--data", site.data)
    assert (refused.stdout, "name is 1 to 64" in refused.stderr) == ("", True)


def test_health_needs_no_token(site):
    assert site.request("/healthz").text == "OK"
    assert site.request("/readyz").status == 503


def test_a_token_is_accepted_in_every_form(site):
    basic = [b64encode(pair.encode()).decode() for pair in (f"me:{site.user}", f"{site.user}:")]
    forms = [bearer(site.user), {"X-API-Key": site.user}, *({"Authorization": f"Basic {b}"} for b in basic)]
    assert [site.request("/", headers=headers).status for headers in forms] == [200] * 4
    assert site.request("/", headers={"Authorization": "Basic \xe9="}).status == 401


def test_a_tier_opens_only_what_it_reaches(site):
    assert site.request("/admin", headers=bearer(site.user)).status == 403
    assert site.request("/api/v1/research?q=a", headers=bearer(site.user)).status == 403


def test_a_sign_in_lasts_until_its_token_is_revoked(site):
    secret = site.token("phone", "user")
    response = site.request("/login", form={"token": f" {secret}\r\n", "next": "/preferences"})
    assert (response.status, response.headers["Location"]) == (303, "/preferences")
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert secret not in response.headers["Set-Cookie"]
    assert site.request("/", headers=cookie_of(response)).status == 200
    assert site.request("/", headers={"Cookie": cookie_of(response)["Cookie"][:-4] + "AAAA"}).status == 401
    listed = fourgot("token", "list", "--data", site.data).stdout
    assert "phone" in listed
    assert secret not in listed
    assert fourgot("token", "revoke", "phone", "--data", site.data).returncode == 0
    eventually(lambda: site.request("/", headers=cookie_of(response)).status == 401)


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "https://other.example", "/\t/x"])
def test_signing_in_never_leads_to_another_site(site, target):
    assert site.request("/login", form={"token": site.user, "next": target}).headers["Location"] == "/"


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://a.example"}, {"Origin": "null"}]
)
def test_another_site_cannot_send_a_form(site, headers):
    assert site.request("/login", form={"token": site.user}, headers=headers).status == 403


def test_the_first_start_prints_a_link_that_signs_an_admin_in_once(site):
    form = {"invitation": re.search(r"/login\?invitation=(\S+)", site.log)[1]}
    assert site.request("/login", form).status == 200
    assert site.request("/admin", headers=cookie_of(site.request("/login", form=form))).status == 200
    assert site.request("/login", form=form).status == 401


def test_a_cookie_of_the_last_release_works_and_one_with_no_id_does_not(site):
    with closing(sqlite3.connect(site.data / "state/4got.db")) as database:
        [(key,)] = database.execute("SELECT key FROM signing_keys")

    def cookie(session):
        return {"Cookie": f"4got_session={session}.{Signer(key).sign('session', session)}"}

    digest = digest_of(site.user)
    assert [site.request("/", headers=cookie(each)).status for each in (f"{digest}.id", digest)] == [200, 401]
    site.request("/logout", form={}, headers=cookie(f"{digest}.id"))
    assert site.request("/", headers=cookie(f"{digest}.id")).status == 401


def test_metrics_take_their_own_token(site):
    assert site.request("/metrics", headers=bearer(site.user)).status == 401
    assert "fourgot_http_requests_total" in site.request("/metrics", headers=bearer("for-prometheus")).text


def test_too_many_searches_get_429_and_the_time_to_wait(site):
    headers = bearer(site.token("hasty", "user")) | {"User-Agent": "python-requests/2"}
    responses = [site.request("/search?q=a&format=json", headers=headers) for _ in range(3)]
    assert [response.status for response in responses] == [200, 200, 429]
    assert 1 <= int(responses[-1].headers["Retry-After"]) <= 30


def visitor(peer, headers, **settings):
    request = make_mocked_request("GET", "/", headers={"Host": "inner:8080", **headers}).clone(remote=peer)
    return Proxies(ServerSettings(trusted_proxies=("10.0.0.0/8",), **settings)).visitor(request)


FORWARDED = {
    "X-Forwarded-For": "192.0.2.1, 198.51.100.7, 10.0.0.2",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "example.com",
    "X-Forwarded-Prefix": "/find/",
}


def test_forwarded_headers_are_believed_only_from_a_configured_proxy():
    proxied, direct = visitor("10.0.0.1", FORWARDED), visitor("203.0.113.9", FORWARDED)
    assert (proxied.network, proxied.origin, proxied.root) == ("198.51.100.7", "https://example.com", "/find")
    assert (direct.network, direct.origin, direct.root) == ("203.0.113.9", "http://inner:8080", "")


def test_the_public_url_overrides_any_header():
    found = visitor("10.0.0.1", FORWARDED, public_url="https://home.example/4got/")
    assert (found.origin, found.root) == ("https://home.example", "/4got")


@pytest.mark.parametrize(
    ("peer", "headers", "settings", "is_local"),
    [
        ("127.0.0.1", {"Host": "localhost:8080"}, {}, True),
        ("::1", {"Host": "[::1]:8080"}, {"host": "::"}, True),
        ("192.168.1.9", {"Host": "localhost:8080"}, {"host": "0.0.0.0"}, False),
        ("127.0.0.1", {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, {}, False),
        ("127.0.0.1", {"Host": "nas.local"}, {}, False),
        ("127.0.0.1", {"Host": "localhost"}, {"public_url": "https://example.com"}, False),
    ],
)
def test_who_is_at_the_machine_itself(peer, headers, settings, is_local):
    assert visitor(peer, headers, **settings).is_local == is_local


def test_in_a_container_nobody_is_at_the_machine(monkeypatch):
    monkeypatch.setenv("FOURGOT_CONTAINER", "1")
    assert not visitor("127.0.0.1", {"Host": "localhost"}).is_local


@pytest.mark.parametrize(
    ("peer", "headers", "is_accepted"),
    [
        ("10.0.0.1", {"Host": "any.example", "X-Forwarded-For": "192.0.2.1"}, True),
        ("10.0.0.1", {"Host": "any.example"}, False),
        ("192.0.2.1", {"Host": "any.example", "X-Forwarded-Host": "localhost"}, False),
        ("192.0.2.1", {"Host": "Home.Example:443"}, True),
        ("192.0.2.1", {"Host": "localhost.any.example"}, False),
    ],
)
def test_a_proxy_s_names_and_the_public_one_need_no_setting(peer, headers, is_accepted):
    proxies = Proxies(ServerSettings(trusted_proxies=("10.0.0.0/8",), public_url="https://home.example"))
    assert proxies.accepts_host(make_mocked_request("GET", "/", headers).clone(remote=peer)) == is_accepted


@pytest.mark.parametrize(
    ("server", "research", "profile", "open_profiles"),
    [
        (None, None, None, []),
        ("anyone", None, None, ["default", "free"]),
        (None, "anyone", "user", ["default"]),
        (None, None, "anyone", ["free"]),
    ],
)
def test_only_require_anyone_gives_a_stranger_a_model(server, research, profile, open_profiles):
    research = ResearchSettings(require=research, profile={"free": ProfileSettings(require=profile)})
    config = Config(server=ServerSettings(require=server), ai_research=research)
    request = {VISITOR: visitor("192.0.2.1", {}), SNAPSHOT: SimpleNamespace(config=config)}
    assert [name for name in research.profiles() if may_spend(request, name)] == open_profiles


def test_an_ipv6_client_is_its_network():
    networks = [visitor(peer, {}).network for peer in ("2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1")]
    assert networks[0] == networks[1] != networks[2]


def test_the_admin_is_told_when_redis_is_away():
    with Cluster(["gateway"]) as alone:
        admin = bearer(alone.token("boss", "admin"))

        def is_told():
            return "Redis cannot be reached" in alone.request("/admin", headers=admin).text

        assert not is_told()
        alone.redis.stop()
        eventually(is_told)
