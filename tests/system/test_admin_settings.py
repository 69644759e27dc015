"""An admin chooses a model and engines in the panel."""

import pytest
from aiohttp import web as server
from playwright.sync_api import expect

from fourgot.config import load_config
from tests.harness import Instance, eventually
from tests.harness.model import Model, calls, refuses
from tests.harness.upstreams import json_engine

KEY = "sk-typed-into-the-panel"
COMMENT = "// Mine, and not to be lost\n"


@pytest.fixture(scope="module")
def model(web):
    return Model(web, models=("small", "large"))


@pytest.fixture(scope="module")
def site(web):
    found = web.serve("/engine", {"results": [{"url": "https://a.example/", "title": "A"}]})
    config = COMMENT + json_engine("first", found) + json_engine("second", found)
    with Instance(config, {"ai-research.kdl": COMMENT}) as instance:
        instance.admin = {"X-API-Key": instance.token("operator", "admin")}
        yield instance


@pytest.fixture
def admin(site, page):
    page.set_extra_http_headers(site.admin)
    return page


def test_a_model_is_found_tried_and_saved_and_its_key_never_shown(admin, site, model, web):
    admin.goto(f"{site.url}/admin/model")
    admin.get_by_role("combobox").select_option("custom")
    admin.get_by_label("Address").fill(model.url)
    admin.get_by_role("button", name="Look for models").click()
    expect(admin.locator(".found")).to_have_count(2)

    model.script(refuses(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}))
    admin.get_by_label("Name of the model").fill(" large ")
    admin.get_by_label("API key").fill(KEY)
    admin.get_by_label("API key").press("Enter")
    expect(admin.get_by_role("alert")).to_contain_text("Incorrect API key", timeout=30_000)
    shown = admin.content()
    assert (site.data / "ai-research.kdl").read_text() == COMMENT

    model.script(calls(("send", {"text": "hello"})))
    admin.get_by_label("API key").fill(KEY)
    admin.get_by_role("button", name="Try and save").dblclick()
    expect(admin.get_by_text("Saved, and in use.")).to_be_visible(timeout=30_000)
    assert "written by large" in admin.inner_text(".card")
    assert (site.data / "ai-research.kdl").read_text().startswith(COMMENT)
    assert load_config(site.data).ai_research.api_key.reveal() == KEY
    assert web.seen("/v1/chat/completions")[-1].headers["Authorization"] == f"Bearer {KEY}"

    asked = len(web.seen("/v1/chat/completions"))
    admin.reload()
    admin.go_back()
    assert len(web.seen("/v1/chat/completions")) == asked
    admin.goto(f"{site.url}/admin/model")
    assert KEY not in shown + admin.content() + site.log

    elsewhere = {"provider": "custom", "base_url": f"{web.url}/other", "model": "small", "unchecked": "true"}
    site.request("/admin/model", form=elsewhere, headers=site.admin)
    assert load_config(site.data).ai_research.api_key is None


def test_engines_are_switched_and_an_older_page_undoes_nothing(admin, site):
    def engines():
        return {engine["name"] for engine in site.request("/config").json()["engines"]}

    older = admin.context.new_page()
    older.set_extra_http_headers(site.admin)
    for tab in (older, admin):
        tab.goto(f"{site.url}/admin/engines")
    for tab, name in ((admin, "first"), (older, "second")):
        tab.get_by_label(name).uncheck()
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_text("Saved, and in use.")).to_be_visible(timeout=30_000)
    assert engines() == set()
    older.get_by_label("second").check()
    with older.expect_navigation():
        older.get_by_role("button", name="Save").click()
    assert engines() == {"second"}
    assert (site.data / "4got.kdl").read_text().startswith(COMMENT)


def test_a_change_that_a_service_refuses_is_taken_back(site):
    before = (site.data / "4got.kdl").read_text()
    led = site.request(
        "/admin/engines", form={"was:brave_api": "off", "on:brave_api": ""}, headers=site.admin
    )
    assert "needs `api-key`" in site.request(led.headers["Location"], headers=site.admin).text
    assert (site.data / "4got.kdl").read_text() == before
    assert "refused" not in site.request("/admin", headers=site.admin).text


def test_an_engines_mistyped_key_is_corrected(admin, site, web):
    async def documents(request):
        is_right = request.headers["Authorization"].endswith(f" {KEY}")
        found = {"results": [{"id": 1, "title": "Tax return", "content": "tax"}]}
        return server.json_response(found, status=200 if is_right else 401)

    def save(key):
        card.get_by_label("API key").fill(key)
        card.get_by_role("button").click()
        expect(admin.get_by_text("Saved, and in use.")).to_be_visible(timeout=30_000)
        assert key.strip() not in admin.content()
        return site.request("/search", {"q": "tax !paperless"}, headers=site.admin).text

    admin.goto(f"{site.url}/admin/engines")
    card = admin.locator("details", has_text="Paperless")
    card.locator("summary").click()
    card.get_by_label("Address").fill(web.handle("/paperless/*", documents))
    assert "HTTP 401" in save("mistyped")
    admin.goto(f"{site.url}/admin")
    admin.get_by_role("link", name="Check its key").click()
    assert "Tax return" in save(f" {KEY} ")

    elsewhere = {"engine": "paperless", "base_url": f"{web.url}/other"}
    led = site.request("/admin/engines", form=elsewhere, headers=site.admin)
    assert "Enter the API key again" in site.request(led.headers["Location"], headers=site.admin).text
    assert "/paperless" in load_config(site.data).engine["paperless"].base_url


@pytest.fixture(scope="module")
def guarded(web):
    locked = web.url.replace("//", "//me:hunter22@")
    config = f"""
        engine "locked" {{ extends "mediawiki"; default false; base-url "{locked}/wiki"; }}
        engine "headed" {{
            extends "mediawiki"; default false; base-url "{web.url}/wiki"; header "X-Token" "{KEY}";
        }}
    """
    with Instance(config) as instance:
        instance.admin = {"X-API-Key": instance.token("operator", "admin")}
        yield instance


def save_address(site, engine, address):
    led = site.request("/admin/engines", form={"engine": engine, "base_url": address}, headers=site.admin)
    return site.request(led.headers["Location"], headers=site.admin).text


def test_the_password_in_an_engines_address_is_neither_shown_nor_lost(guarded, web):
    failed = guarded.request("/search", {"q": "tax !locked"}, headers=guarded.admin).text
    assert "HTTP 404" in failed and "hunter22" not in failed
    for path in ("/admin", "/preferences", "/admin/engines"):
        shown = guarded.request(path, headers=guarded.admin).text
        assert "hunter22" not in shown
    assert f'value="{web.url}/wiki"' in shown.partition('id="engine-locked"')[2].partition("</details>")[0]
    assert "Saved, and in use." in save_address(guarded, "locked", f"{web.url}/wiki")
    assert "me:hunter22@" in load_config(guarded.data).engine["locked"].base_url

    refused = save_address(guarded, "locked", web.url.replace("//", "//me:hunter22@") + "/a b")
    assert "Nothing was saved" in refused and "hunter22" not in refused
    assert "Saved, and in use." in save_address(guarded, "locked", f"{web.url}/other")
    assert load_config(guarded.data).engine["locked"].base_url == f"{web.url}/other"


def test_an_engine_with_a_header_cannot_be_pointed_elsewhere(guarded, web):
    assert "Change its address in 4got.kdl" in save_address(guarded, "headed", f"{web.url}/other")
    assert load_config(guarded.data).engine["headed"].base_url == f"{web.url}/wiki"
    assert "Saved, and in use." in save_address(guarded, "headed", f"{web.url}/wiki")


def test_a_read_only_folder_is_said_to_be_so(site):
    before = (site.data / "4got.kdl").read_text()
    site.data.chmod(0o555)
    try:
        for path, form in (("/admin/model", {"provider": "none"}), ("/admin/engines", {"was:second": "on"})):
            led = site.request(path, form=form, headers=site.admin)
            shown = site.request(led.headers["Location"], headers=site.admin).text
            assert "read-only here" in shown and "Nothing was saved" in shown
    finally:
        site.data.chmod(0o755)
    assert (site.data / "4got.kdl").read_text() == before


def test_a_server_that_is_starting_is_not_said_to_be_down(site):
    site.write("ai-research.kdl", 'mcp-server "slow" { command "sleep" "600"; connect-timeout-seconds 600; }')
    site.request("/admin/reload", form={}, headers=site.admin)
    shown = eventually(lambda: "slow" in (text := site.request("/admin", headers=site.admin).text) and text)
    assert "4got is starting" in shown and "cannot be reached" not in shown
