"""From the manual's TypeScript engine to a cited answer, by way of a registry and the admin panel."""

import re

import pytest

from tests.harness import Instance, Web, eventually, fourgot
from tests.harness.model import Model, calls, says
from tests.harness.support import ROOT

MANUAL = (ROOT / "docs/plugins.md").read_text()
HANDBOOK = re.search(r"```ts\n(.*?)```", MANUAL, re.DOTALL)[1]
FACT = "Every employee has thirty days of paid holiday in each calendar year."
LOCAL = """
    local visits = (store_get("starts") or 0) + 1
    store_set("starts", visits)
    plugin = { tools = { { name = "office", description = "Where the office is" } } }
    function on_search(query) return (query:gsub("^ask hr", "!hb")) end
    function on_answer(query) if query == "starts" then return { text = "Started " .. visits } end end
    function on_rank(results)
        table.sort(results, function(a, b) return a.title < b.title end)
        return results
    end
    function on_tool() return "The office is in Graz." end
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    registry = tmp_path_factory.mktemp("registry")
    (registry / "handbook.ts").write_text(HANDBOOK)
    assert fourgot("plugin", "index", registry).returncode == 0
    with Web() as web:
        pages = [
            {"path": f"/{name}", "heading": name, "excerpt": "On paid holiday"} for name in ("Leave", "Days")
        ]
        web.serve("/search", {"pages": pages})
        for page in pages:
            web.serve(page["path"], f"<article><h1>Holiday</h1><p>{FACT}</p></article>")
        model = Model(web)
        settings = f"""
            plugins {{ registry "team" "{registry}"; }}
            plugin "handbook" {{ config {{ url "{web.url}"; }}; }}
            fetch {{ allow "{web.address}"; }}
            ai-research {{\n{model.settings}}}
        """
        with Instance(settings, {"plugins/local.lua": LOCAL}) as instance:
            instance.admin = {"Authorization": f"Bearer {instance.token('boss', 'admin')}"}
            yield instance, registry, web, model


def titles(instance, query="paid holiday"):
    return [(result["title"], result["engines"]) for result in instance.search(query)["results"]]


def test_an_engine_from_a_registry_is_installed_searched_cited_updated_and_removed(world, page):
    instance, registry, web, model = world
    page.set_extra_http_headers(instance.admin)
    page.goto(f"{instance.url}/admin/plugins")
    page.get_by_role("link", name="Install handbook").click()
    assert page.locator(".review li").all_inner_texts()[:2] == ["sees your queries", "can add results"]
    page.get_by_role("button", name="Install").dblclick()
    card = page.locator("#plugin-handbook")
    assert card.locator(".state").inner_text() == "active"

    ranked = [("Days", ["handbook"]), ("Leave", ["handbook"])]
    eventually(lambda: titles(instance) == ranked)
    assert titles(instance) == ranked and len(web.seen("/search")) == 1
    assert titles(instance, "ask hr holiday") == ranked
    assert web.seen("/search")[-1].query == {"q": "holiday", "page": "1"}
    assert "Handbook" in instance.request("/preferences").text

    model.script(calls(("office", {})), says(f"{FACT[:-1]} [1]."))
    headers = {"Accept": "application/json"}
    answer = instance.request("/api/v1/research", form={"q": "paid holiday"}, headers=headers).json()
    assert "The office is in Graz." in model.tool_results()[0]
    assert answer["sources"][0]["url"].startswith(web.url) and "[1]" in answer["markdown"]

    (registry / "handbook.ts").write_text(
        HANDBOOK.replace('"1.0"', '"2.0"')
        .replace("[],", '["more.example"],', 1)
        .replace("page.heading,", "`${page.heading}!`,")
    )
    fourgot("plugin", "index", registry)
    page.reload()
    card.get_by_role("link", name="Update to 2.0").click()
    assert page.locator(".review strong").all_inner_texts() == ["can contact more.example"]
    page.get_by_role("button", name="Update").click()
    eventually(lambda: titles(instance)[0][0] == "Days!")
    card.get_by_role("button", name="Go back to 1.0").click()
    eventually(lambda: titles(instance) == ranked)
    card.get_by_role("button", name="Switch off").click()
    eventually(lambda: "Handbook" not in instance.request("/preferences").text)
    card.get_by_text("Remove…").click()
    card.get_by_role("button", name="Remove handbook").click()
    card.wait_for(state="detached")
    assert not (instance.data / "plugins/handbook.ts").exists()
    assert "Traceback" not in instance.log and "a request failed" not in instance.log


def test_notes_belong_to_who_saved_them(world):
    def research(headers, *call):
        model.script(calls(call), says("Done."))
        instance.request(
            "/api/v1/research", form={"q": "notes"}, headers=headers | {"Accept": "application/json"}
        )
        return model.tool_results()[0]

    instance, _, _, model = world
    assert fourgot("plugin", "install", "notes", "--yes", "--data", instance.data).returncode == 0
    eventually(lambda: "needs a sign-in" in instance.request("/admin/plugins", headers=instance.admin).text)
    assert "Saved" in research(instance.admin, "save_note", {"title": "Door", "text": "Its code is 4711"})
    assert "4711" in research(instance.admin, "find_notes", {})
    assert "No note matches" in research({"X-API-Key": instance.token("ann", "user")}, "find_notes", {})
    assert "there is no tool" in research({}, "find_notes", {})


def test_only_an_admin_changes_plugins_and_only_what_was_shown(world):
    instance, *_ = world
    change = {"action": "install", "name": "colour", "registry": "4got", "digest": "0" * 64}
    assert (
        instance.request("/admin/plugins", form=change, headers={"Accept": "application/json"}).status == 401
    )
    refused = instance.request("/admin/plugins", form=change, headers=instance.admin)
    assert refused.status == 409 and "has changed in the registry" in refused.text
    assert instance.request("/admin/plugins", form={"action": "eat"}, headers=instance.admin).status == 400
    assert not (instance.data / "plugins/colour.ts").exists()


def test_a_read_only_folder_shows_the_commands(world):
    instance, *_ = world
    (instance.data / "plugins").chmod(0o555)
    try:
        listed = instance.request("/admin/plugins", headers=instance.admin).text
        asked = {"registry": "4got", "name": "colour"}
        review = instance.request("/admin/plugins/review", asked, headers=instance.admin).text
    finally:
        (instance.data / "plugins").chmod(0o755)
    assert "4got plugin disable local" in listed and "4got plugin install 4got/colour" in review
    assert 'name="action"' not in listed + review


def test_the_store_outlasts_a_restart(world):
    def starts():
        (answer,) = eventually(lambda: instance.search("starts")["answers"])
        return int(answer.split()[1])

    instance, *_ = world
    before = starts()
    instance.restart()
    assert starts() == before + 1
