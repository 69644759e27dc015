"""The admin panel and `4got doctor`, on an instance where several things are wrong."""

import asyncio
import csv
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from fourgot.store import Database
from fourgot.store.runs import Run, Runs
from tests.harness import Instance, fourgot, free_port
from tests.harness.model import refuses, says
from tests.harness.sse import research
from tests.harness.support import TOOLS, missing
from tests.harness.upstreams import json_engine
from tests.system.world import FACT, QUESTION, World

KEY = "sk-not-for-any-page"
PAGES = (
    "/admin",
    "/admin/model",
    "/admin/engines",
    "/admin/plugins",
    "/admin/runs",
    "/admin/friction",
    "/admin/people",
)


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def site(world, web):
    limited = web.serve("/limited", "Slow down", status=429, headers={"Retry-After": "600"})
    config = f"""{world.config}{json_engine("limited", limited)}
    ai-research {{
        api-key "{KEY}"
        mcp-server "broken" {{ command "sh" "-c" "echo no licence file >&2; exit 1"; }}
    }}"""
    instance = Instance(
        config, world.files | {"plugins/typo.lua": "\nfunction on_result(result) retrun 1 end"}
    )
    instance.write("ai-research.kdl", world.knowledge_base(instance.data))
    with instance:
        instance.secret = instance.token("operator", "admin")
        instance.run = world.check_research(instance)
        yield instance


@pytest.fixture
def admin(site, page):
    page.set_extra_http_headers({"X-API-Key": site.secret})
    page.goto(f"{site.url}/admin")
    return page


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=re.compile(f"^{name}")))


def test_the_overview_shows_what_is_wrong(admin):
    verdict = admin.inner_text(".verdict")
    assert all(part in verdict for part in ("needs your attention", "typo.lua:2", "broken", "limited"))
    assert "just now" in row(admin, "broken").inner_text() or "ago" in row(admin, "broken").inner_text()
    assert admin.get_by_text("1 running").count() == 5
    assert "100%" in row(admin, "local").inner_text()
    assert "typo.lua:2" in row(admin, "typo").inner_text()
    assert "active" in row(admin, "block_ads").inner_text()
    assert "search_knowledge_base" in row(admin, "kb").inner_text()
    assert "no licence file" in row(admin, "broken").text_content()


def test_a_suspended_engine_is_resumed(admin, site, web):
    assert "suspended for 10 minutes" in row(admin, "limited").inner_text()
    site.search("while suspended")
    assert len(web.seen("/limited")) == 1
    with admin.expect_navigation():
        admin.get_by_role("button", name="Resume").click()
    site.search("after resuming")
    assert len(web.seen("/limited")) == 2


def test_a_run_shows_its_trace_tokens_and_outcome(admin):
    admin.get_by_role("link", name="Research runs").click()
    admin.get_by_role("link", name="Open", exact=True).last.click()
    assert QUESTION in admin.inner_text("main")
    assert "41000" in row(admin, "lua").inner_text()
    assert "answered" in admin.inner_text("main")
    assert "200 tokens" in admin.inner_text("main")


def test_lists_do_not_show_what_people_asked(site):
    for path in ("/admin", "/admin/runs", "/admin/friction", "/admin/friction.csv"):
        shown = site.request(path, headers={"X-API-Key": site.secret})
        assert shown.status == 200 and "Kestrel" not in shown.text


def test_no_page_is_wider_than_a_phone(admin, site):
    admin.set_viewport_size({"width": 390, "height": 800})
    overflows = "[...document.querySelectorAll('html, table')].some(e => e.scrollWidth > 390)"
    for path in (*PAGES, f"/admin/runs/{site.run}"):
        admin.goto(site.url + path)
        assert not admin.evaluate(overflows), path


def test_friction_is_found_by_text_and_date_and_exported_as_text(site):
    def export(**params):
        response = site.request("/admin/friction.csv", params, headers={"X-API-Key": site.secret})
        return [report["report"] for report in csv.DictReader(response.text.splitlines())]

    today = datetime.now(UTC).date()
    assert export(text="KNOWS canals", to=today) == ["'=No engine knows canals"]
    assert export(text="%") == export(**{"from": today + timedelta(1)}) == []
    assert site.request("/admin/friction?from=soon", headers={"X-API-Key": site.secret}).status == 400


def test_a_wrong_key_is_named_to_the_admin_and_never_shown(site, world):
    world.model.script(refuses(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}))
    run = research(site, QUESTION)[-1].run
    paths = (*PAGES, f"/admin/runs/{run}", "/metrics", "/config")
    shown = "".join(site.request(path, headers={"X-API-Key": site.secret}).text for path in paths)
    assert "Incorrect API key" in shown
    assert KEY not in shown + site.log


def test_no_page_has_a_serious_accessibility_fault(admin, site):
    axe = TOOLS / "node_modules/axe-core/axe.min.js"
    if not axe.exists():
        missing("axe-core")
    for path in (*PAGES, f"/admin/runs/{site.run}"):
        admin.goto(site.url + path)
        admin.evaluate(axe.read_text())
        found = admin.evaluate("axe.run()")["violations"]
        assert [fault["id"] for fault in found if fault["impact"] in ("serious", "critical")] == []


def test_the_doctor_names_each_fault_and_its_fix(site, world, tmp_path):
    world.model.script(refuses(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}))
    elsewhere = {"FOURGOT_REDIS_URL": f"redis://127.0.0.1:{free_port()}", "FOURGOT_HOST": "0.0.0.0"}
    report = fourgot("doctor", "--data", site.data, "--save-responses", tmp_path, env=elsewhere)
    print(report.stdout)
    failures = "\n".join(line for line in report.stdout.splitlines() if line.startswith("failure"))
    assert report.returncode == 1
    assert all(word in failures for word in ("Redis", "typo", "broken", "limited", "key"))
    assert not any(word in failures for word in ("database", "block_ads", "kb", "local"))
    assert report.stdout.count("fix: ") >= 4
    assert re.search(r"^warning .*\n.*require", report.stdout, re.MULTILINE)
    assert KEY not in report.stdout + report.stderr
    assert any(world.page in saved.read_text() for saved in tmp_path.iterdir())


def test_a_token_stops_at_its_model_tokens(site, world):
    added = fourgot("token", "add", "thrifty", "--tokens-per-day", 100, "--data", site.data)
    thrifty = {"X-API-Key": added.stdout.strip()}
    world.model.script(says(f"{FACT} [1]", tokens=100))
    research(site, QUESTION, headers=thrifty)
    assert "model tokens (100)" in site.request("/api/v1/research", {"q": QUESTION}, headers=thrifty).text


def test_a_run_that_lost_its_model_is_counted_marked_and_explained(admin, site, world):
    world.model.script(refuses(402, {"error": {"message": "No credit left"}}))
    research(site, "how many locks has the Kestrel canal")
    admin.reload()
    admin.get_by_role("link", name="See why").click()
    assert admin.locator("tbody tr").count() == admin.locator("tbody").get_by_text("lost its model").count()
    admin.get_by_role("link", name="Open", exact=True).first.click()
    assert "No credit left" in admin.inner_text("main") and "scripted" in admin.inner_text("main")


def test_old_runs_and_reports_are_reached_by_paging_and_filtering(admin, site):
    async def store_runs():
        async with Database(f"sqlite:///{site.data}/state/4got.db") as database:
            for number in range(60):
                started = time.time() - 1000 - number
                ended = {"outcome": "interrupted", "friction": [f"Über {number}."]}
                await Runs(database).start(
                    Run(f"old{number}", "", f"old {number}?", started, started, **ended)
                )

    with ThreadPoolExecutor() as pool:  # Playwright holds this thread's event loop
        pool.submit(asyncio.run, store_runs()).result()
    admin.goto(f"{site.url}/admin/friction?text=über")
    admin.get_by_role("link", name="Older").click()
    expect(admin.locator("tbody tr")).to_have_count(10)
    admin.get_by_role("link", name="Research runs").click()
    admin.get_by_label("Outcome").select_option("interrupted")
    with admin.expect_navigation():
        admin.get_by_role("button", name="Filter").click()
    admin.get_by_role("link", name="Older").click()
    expect(admin.locator("tbody tr")).to_have_count(10)
    admin.get_by_role("link", name="Open", exact=True).last.click()
    assert "Cause:" in admin.inner_text("main")
