"""Where a library's matches stand when the web's results were sent first."""

import subprocess
import time

import pytest
from playwright.sync_api import expect

from fourgot_gateway.library.search import SLOT_SECONDS
from tests.gateway.upstreams import Upstreams
from tests.harness import Cluster, eventually, program
from tests.harness.postgres import postgres_server

NOTE = b"Slow tides fill the harbour. Slow tides suit a beginner, and the tides are slow at neaps."


@pytest.fixture(scope="module")
def site(web):
    """On PostgreSQL, because there a test can hold a reader up."""
    upstreams = Upstreams(web)
    with postgres_server() as new_database:
        env = {"FOURGOT_DATABASE_URL": new_database()}
        with Cluster(["gateway", "search-worker", "research-agent"], upstreams.config(), env=env) as cluster:
            cluster.upstreams, cluster.key = upstreams, cluster.token("ann", "user")
            yield cluster


@pytest.fixture
def matches(site, page):
    page.context.set_extra_http_headers({"X-API-Key": site.key})
    file = {"name": "slow tides.txt", "mimeType": "text/plain", "buffer": NOTE}
    assert page.request.post(f"{site.url}/api/v1/library", multipart={"file": file}).ok
    return page.get_by_role("region", name="From your library")


def test_they_stand_above_results_from_the_cache(site, page, matches):
    page.goto(f"{site.url}/search?q=tides")
    eventually(lambda: page.reload() and matches.count() and matches.get_attribute("slot"))
    assert matches.bounding_box()["y"] < page.locator("#r1").bounding_box()["y"]
    matches.get_by_role("link").focus()
    page.keyboard.press("Tab")
    expect(page.locator("#r1 h2 a")).to_be_focused()


def test_a_slow_library_delays_and_moves_no_result_and_waits_for_no_engine(site, page, matches):
    command = [program("psql"), "-qAt", site.env["FOURGOT_DATABASE_URL"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        print("BEGIN; LOCK library_parts; SELECT 'held';", file=holder.stdin, flush=True)
        assert holder.stdout.readline() == "held\n"
        page.goto(f"{site.url}/search?q=slow+tides", wait_until="commit")
        expect(page.locator("#r1")).to_be_visible(timeout=30_000)
        time.sleep(2 * SLOT_SECONDS)
        before = page.locator("#r1").bounding_box()
    expect(matches).to_be_visible(timeout=30_000)
    assert page.locator("#r1").bounding_box() == before
    assert page.get_by_role("link", name="From your library").bounding_box()["y"] < before["y"]
    site.upstreams.release.set()
    expect(page.get_by_role("link", name="A late result")).to_be_visible(timeout=30_000)
