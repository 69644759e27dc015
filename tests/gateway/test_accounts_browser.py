"""A new operator moves a household in, in Chromium, on PostgreSQL."""

import re

import pytest
from playwright.sync_api import expect

from tests.gateway.visitors import PASSWORD
from tests.harness import Cluster
from tests.harness.model import says
from tests.harness.postgres import postgres_server
from tests.harness.support import TOOLS, missing
from tests.harness.upstreams import json_engine
from tests.system.world import FACT, QUESTION, World

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def site(web, world):
    results = [
        {"url": f"https://{host}/", "title": host, "content": ""} for host in ("a.example", "b.example")
    ]
    engine = json_engine("news", web.serve("/news", {"results": results}), 'category "news"')
    config = world.config + engine.replace("{query}", "{query}&safe={safesearch}")
    with postgres_server() as new_database:
        env = {"FOURGOT_DATABASE_URL": new_database()}
        with Cluster(["gateway", "search-worker", "research-agent"], config, env=env) as cluster:
            yield cluster


@pytest.fixture(scope="module")
def device(browser, site):
    def new_device(**options):
        page = browser.new_context(base_url=site.url, **options).new_page()
        page.set_default_timeout(60_000)
        return page

    return new_device


@pytest.fixture(scope="module")
def admin(site, device):
    page = device()
    page.goto(re.search(r"/login\?invitation=\S+", site.log)[0])
    check_access(page)
    press(page, "Sign in")
    assert page.url == f"{site.url}/admin"
    return page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def check_access(page):
    if not (axe := TOOLS / "node_modules/axe-core/axe.min.js").exists():
        missing("axe-core")
    page.evaluate(axe.read_text())
    found = page.evaluate("axe.run()")["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def invite(admin, name):
    admin.goto("/admin/people")
    admin.get_by_label("Name").fill(name)
    admin.get_by_role("button", name="Invite").dblclick()
    return admin.inner_text(".secret")


def accept(page, link):
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")


def sign_in(page, name):
    page.goto("/login")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_a_site_rule_and_a_thread_follow_a_person_to_another_browser(admin, device, site, world):
    laptop, phone = device(), device(viewport={"width": 390, "height": 800}, java_script_enabled=False)
    link = invite(admin, "Ann")
    check_access(admin)
    admin.reload()
    expect(admin.get_by_role("alert")).to_have_count(0)
    laptop.goto("/preferences")
    laptop.get_by_label("Block").fill("site:b.example")
    press(laptop, "Save")
    accept(laptop, link)
    assert laptop.url == f"{site.url}/"
    check_access(laptop)
    press(laptop, "Keep them")
    world.model.script(says(f"{FACT} [1]"))
    laptop.fill("input[name=q]", QUESTION)
    press(laptop, "Research")
    expect(laptop.locator(".oracle-box:not([data-events])")).to_contain_text(FACT)

    sign_in(phone, "ann")
    phone.goto("/search?q=anything&categories=news")
    assert ("a.example" in phone.inner_text("main"), "b.example" in phone.inner_text("main")) == (True, False)
    phone.goto("/research")
    assert QUESTION in phone.inner_text("main")

    laptop.goto("/account")
    laptop.get_by_label("What the token is for").fill("editor")
    press(laptop, "Make a token")
    check_access(laptop)
    press(laptop, "Sign out all other devices")
    assert phone.goto("/account").status == 401


def test_a_locked_safe_search_cannot_be_lifted(admin, device, web):
    tom = device(viewport={"width": 390, "height": 800}, color_scheme="dark")
    accept(tom, invite(admin, "Tom"))
    admin.get_by_role("link", name="Tom").click()
    admin.get_by_label("Safe search").select_option("Strict")
    press(admin, "Save")
    check_access(admin)

    tom.goto("/preferences")
    check_access(tom)
    expect(tom.get_by_label("Safe search")).to_be_disabled()
    tom.get_by_label("Safe search").evaluate("menu => { menu.disabled = false; menu.value = 0; }")
    press(tom, "Save")
    expect(tom.get_by_label("Safe search")).to_have_value("2")
    before = len(web.seen("/news"))
    tom.goto("/search?q=first&categories=news&safesearch=0")
    tom.goto("/account")
    press(tom, "Sign out")
    check_access(tom)
    tom.goto("/search?q=second&categories=news&safesearch=0")
    assert [seen.query["safe"] for seen in web.seen("/news")[before:]] == ["2", "2"]
