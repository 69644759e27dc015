"""Signing in through a real nginx, with the manual's recipe, and with a real OpenID provider."""

import re
import time
from base64 import b64encode
from pathlib import Path
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from fourgot_gateway.accounts.provider import ProviderError, verified_claims
from tests.gateway.visitors import PASSWORD, Admin, Visitor
from tests.harness import Cluster, free_port, program
from tests.harness.nginx import nginx, serving
from tests.harness.support import ROOT, TOOLS, missing

SECRET = "a secret: with+signs"
SETTINGS = """
server {{ require "user"; trusted-proxies "127.0.0.0/8"; }}
sign-in {{
    proxy {{ header "Remote-User"; from "127.0.0.2"; sign-out-url "https://id.example/out"; }}
    oidc {{ issuer "http://localhost:{port}/"; client-id "4got"; client-secret env="OIDC_SECRET"; }}
}}
"""


@pytest.fixture(scope="module")
def site():
    if not (library := TOOLS / "node_modules/oidc-provider/lib/index.js").exists():
        missing("oidc-provider")
    port, script = free_port(), Path(__file__).with_name("provider.mjs")
    with Cluster(["gateway"], SETTINGS.format(port=port), env={"OIDC_SECRET": SECRET}) as cluster:
        callback = f"{cluster.url}/login/oidc/callback"
        with serving([program("node"), script, library, str(port), callback, SECRET], port):
            cluster.admin = Admin(cluster)
            yield cluster


@pytest.fixture(scope="module")
def front(site, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    (folder / "passwords").write_text("".join(f"{name}:{{PLAIN}}secret\n" for name in ("ann", "ben", "boss")))
    recipe = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/people.md").read_text(), re.DOTALL)[1]
    recipe = recipe.replace(":8080", f":{site.port}").replace("/etc/nginx/htpasswd", "passwords")
    with nginx(folder, port, f"proxy_bind 127.0.0.2; {recipe}"):
        yield SimpleNamespace(port=port)


def through(front, name, headers=None, cookies=None):
    basic = b64encode(f"{name}:secret".encode()).decode()
    return Visitor(front, {"Authorization": f"Basic {basic}", **(headers or {})}, cookies)


def test_the_proxy_s_word_wins_over_a_cookie_and_a_visitor_s_own_header(site, front):
    cookies = site.admin.add("with a cookie").cookies
    assert through(front, "ann", {"Remote-User": "ben"}, cookies).name == "ann"
    assert through(front, "ben").name == "ben"
    assert through(front, "ann").post("/logout").headers["Location"] == "https://id.example/out"


def test_a_newcomer_gets_the_lowest_tier_and_nobody_s_account(front):
    newcomer = through(front, "boss")
    assert (newcomer.name, newcomer.name, newcomer.get("/admin").status) == ("boss 2", "boss 2", 403)


def test_the_header_counts_only_from_its_peer_and_not_on_the_api(site, front):
    forged = {"Remote-User": "ann", "X-Forwarded-For": "127.0.0.2"}
    assert Visitor(site, forged).name is None
    assert Visitor(front, forged).get("/api/v1/preferences").status == 401
    token = through(front, "ann").make_token("script").headers["X-API-Key"]
    assert Visitor(front, {"X-API-Key": token}).get("/api/v1/preferences").status == 200


def at_the_provider(page, login):
    page.fill("[name=login]", login)
    page.fill("[name=password]", "any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("http://127.0.0.1*/**")


def sign_in_with_provider(page, site, login):
    page.context.clear_cookies()
    page.goto(f"{site.url}/account")
    page.get_by_role("main").get_by_role("link", name="Sign in").click()
    page.get_by_role("link", name="Sign in with localhost").click()
    at_the_provider(page, login)
    return page.inner_text("h1")


def test_a_provider_s_subject_is_one_person_who_takes_over_nobody(site, page):
    site.admin.add("carol", tier="admin")
    names = [sign_in_with_provider(page, site, login) for login in ("1:carol", "2:carol", "1:carol")]
    assert names == ["carol 2 user", "carol 3 user", "carol 2 user"]
    assert SECRET not in site.log


def test_a_person_connects_the_provider_to_their_account(site, page):
    site.admin.add("dora", tier="deluxe")
    page.request.post(f"{site.url}/login", form={"name": "dora", "password": PASSWORD})
    page.goto(f"{site.url}/account")
    page.get_by_role("button", name="Connect localhost").click()
    at_the_provider(page, "3:someone")
    assert sign_in_with_provider(page, site, "3:someone") == "dora deluxe"


def test_an_answer_counts_only_in_the_browser_that_asked_and_with_a_real_code(site):
    asker = Visitor(site)
    state = re.search(r"state=([^&]+)", asker.get("/login/oidc").headers["Location"])[1]
    assert Visitor(site).get("/login/oidc/callback", state=state, code="a").status == 401
    assert asker.get("/login/oidc/callback", state="another", code="a").status == 401
    assert asker.get("/login/oidc/callback", state=state, code="made up").status == 502
    assert asker.name is None


@pytest.mark.parametrize(
    "wrong",
    [{"iss": "other"}, {"aud": "other"}, {"nonce": "other"}, {"exp": 1}, {"azp": "other"}, "key", "none"],
)
def test_an_id_token_must_be_for_this_sign_in(wrong):
    key, other = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    keys = {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True)]}
    claims = {"iss": "id", "aud": "4got", "sub": "1", "nonce": "n", "iat": 1, "exp": time.time() + 600}
    assert verified_claims(jwt.encode(claims, key, "ES256"), keys, "id", "4got", "n") == claims
    signing = {"key": (other, "ES256"), "none": (None, "none")}.get(str(wrong), (key, "ES256"))
    token = jwt.encode(claims | (wrong if isinstance(wrong, dict) else {}), *signing)
    with pytest.raises(ProviderError):
        verified_claims(token, keys, "id", "4got", "n")
