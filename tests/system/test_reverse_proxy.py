"""The manual's nginx recipe, as it is written, in front of a real instance."""

import re
import threading

import pytest

from tests.harness import Instance, free_port
from tests.harness.model import says
from tests.harness.nginx import nginx
from tests.harness.sse import Stream
from tests.harness.support import ROOT
from tests.system.world import FACT, QUESTION, World


def from_the_manual(language):
    section = (ROOT / "docs/operations.md").read_text().partition("## Behind a reverse proxy")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def site(world, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    settings = from_the_manual("kdl").replace("https://example.com", f"http://127.0.0.1:{port}")
    with Instance(settings + 'server { require "anyone"; }\n' + world.config, world.files) as instance:
        location = from_the_manual("nginx").replace(":8080", f":{instance.port}")
        with nginx(folder, port, location):
            instance.port, instance.url = port, f"http://127.0.0.1:{port}/4got"
            yield instance


@pytest.mark.parametrize(
    "path",
    ["/", "/search?q=canal", "/preferences", "/login", "/research", "/admin", "/account", "/admin/people"],
)
def test_every_link_stays_under_the_sub_path(site, path):
    admin = {"X-API-Key": site.token(f"admin {re.sub(r'[^a-z]', '', path)}", "admin")}
    response = site.request(f"/4got{path}", headers=admin)
    links = re.findall(r'(?:href|src|action)="(/[^"]*)"', response.text)
    assert response.status == 200
    assert links
    assert [link for link in links if not link.startswith("/4got/")] == []


def test_the_browser_is_told_the_public_address(site):
    assert f'template="{site.url}/search?' in site.request("/4got/opensearch.xml").text


def test_events_pass_through_as_they_happen(site, world):
    go_on = threading.Event()
    world.model.script(says(FACT, go_on.is_set, " [1]"))
    with Stream(site, {"q": QUESTION}, path="/4got/api/v1/research") as stream:
        stream.until("delta")
        go_on.set()
        assert "quot" not in stream.until("done").data.lower()


def test_a_person_searches_twice_and_gets_an_answer(site, world, page):
    world.model.script(says(f"{FACT} [1]"))
    failures = []
    page.on("response", lambda response: response.status >= 400 and failures.append(response.url))
    page.goto(f"{site.url}/")
    page.fill("input[name=q]", QUESTION)
    for _ in range(2):
        with page.expect_navigation():
            page.press("input[name=q]", "Enter")
    page.locator(".oracle-box:not([data-events])", has_text=FACT).wait_for()
    assert failures == []
