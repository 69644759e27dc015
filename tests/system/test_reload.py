"""An operator changes the settings while people search."""

import re
import secrets
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.harness import Instance, eventually
from tests.harness.model import says
from tests.harness.sse import Stream, research
from tests.harness.upstreams import json_engine
from tests.system.world import FACT, QUESTION, World


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def instance(world):
    with Instance(files=world.files) as started:
        started.admin = {"X-API-Key": started.token("operator", "admin")}
        yield started


def reload(instance, config):
    """Press the panel's button, and give what the panel then says."""
    instance.configure(config)
    assert instance.request("/admin/reload", form={}, headers=instance.admin).status == 303
    return instance.request("/admin", headers=instance.admin).text


def processes(instance, word):
    found = set()
    for each in psutil.Process(instance.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if each.status() != "zombie" and word in " ".join(each.cmdline()):
                found.add(each.pid)
    return found


def test_a_model_an_engine_and_a_tier_are_added_while_searches_run(instance, world, web):
    without_model = world.config.partition("ai-research")[0]
    reload(instance, without_model)
    services, statuses, stop = processes(instance, "(fourgot_"), [], threading.Event()

    def keep_searching():
        while not stop.wait(0.02):
            params = {"q": secrets.token_hex(4), "format": "json"}
            response = instance.request("/search", params, headers=instance.admin)
            statuses.append((response.status, world.page in response.text))

    second = web.serve(
        "/second", {"results": [{"url": "https://second.example/", "title": "Canal"}]}, delay=0.1
    )
    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_searching) for _ in range(2)]
        try:
            eventually(lambda: statuses)
            instance.configure(world.config + json_engine("second", second) + 'server { require "user"; }')
            instance.process.popen.send_signal(signal.SIGHUP)
            eventually(lambda: instance.request("/").status == 401)
            eventually(lambda: web.seen("/second"))
        finally:
            stop.set()
        for client in clients:
            client.result()
    assert set(statuses) == {(200, True)}
    world.model.script(says(f"{FACT} [1]"))
    assert research(instance, QUESTION, headers=instance.admin)[-1].name == "done" and world.model.requests
    assert "second" in instance.request("/config", headers=instance.admin).text
    assert len(services) == 5 and processes(instance, "(fourgot_") == services


@pytest.mark.parametrize(
    ("mistake", "place"),
    [
        ("server {\n  name Mine\n}", r"4got\.kdl, line \d"),
        (
            'engine "duckduckgoo" { enabled true; }',
            r"4got\.kdl, line 3: .*duckduckgoo",
        ),  # only a search worker can tell
        ('search { bang "x" "nowhere"; }', r"4got\.kdl, line 3: .*bang"),  # only a gateway can
        ('server { metrics-token env="UNSET"; }', r"4got\.kdl, line 3: server \S+ metrics-token"),
    ],
)
def test_a_mistake_changes_nothing_in_any_service(instance, world, mistake, place):
    reload(instance, world.config)
    logged = len(instance.log)
    panel = reload(
        instance, f'server {{ require "admin"; }}\nplugin "block_ads" {{ enabled false; }}\n{mistake}'
    )
    assert "nothing changed" in panel and re.search(place, panel)
    assert re.search(place, instance.log[logged:])
    world.check_search(instance)


def test_a_run_under_way_finishes_and_the_cache_and_an_unchanged_mcp_server_stay(instance, world, web):
    instance.write("ai-research.kdl", world.knowledge_base(instance.data))
    reload(instance, world.config)
    eventually(lambda: "search_knowledge_base" in instance.request("/admin", headers=instance.admin).text)
    world.check_research(instance)
    server, asked, go_on = processes(instance, "knowledge_base"), len(web.seen("/engine")), threading.Event()
    world.model.script(says(FACT, go_on.is_set, " [1]"))
    with Stream(instance, {"q": QUESTION}) as stream:
        stream.until("delta")
        reload(instance, world.config.replace('"scripted"', '"another"'))
        go_on.set()
        assert FACT in stream.until("done").data
    world.check_research(instance)
    assert world.model.requests[-1]["model"] == "another"
    assert server and processes(instance, "knowledge_base") == server
    assert len(web.seen("/engine")) == asked
    instance.write("ai-research.kdl", "")
    reload(instance, world.config)
    eventually(lambda: not processes(instance, "knowledge_base"))


def kill_all_and_wait(instance, world):
    killed = processes(instance, "(fourgot_")
    for pid in killed:
        psutil.Process(pid).kill()

    def is_back():
        with suppress(OSError):
            return (
                len(processes(instance, "(fourgot_") - killed) == 5
                and instance.request("/readyz").status == 200
            )

    eventually(is_back, 90)
    eventually(lambda: [each["url"] for each in instance.search(QUESTION)["results"]] == [world.page])


@pytest.mark.parametrize("mistake", ["server {\n  name Mine\n}", 'engine "locl" { weight 2; }'])
def test_services_that_die_after_a_refused_reload_restart_from_what_worked(instance, world, mistake):
    reload(instance, world.config + 'server { name "Worked"; }')
    assert "nothing changed" in reload(instance, world.config + mistake)
    kill_all_and_wait(instance, world)
    assert "the last settings that worked" in instance.request("/admin", headers=instance.admin).text
    assert "Worked" in instance.request("/").text
    assert "that worked" not in reload(instance, world.config)


def test_services_come_back_with_a_broken_metaprompt_and_without_a_secret_file(instance, world):
    config = world.config.replace('provider "custom"', 'provider "custom"\napi-key file="key"')
    instance.write("key", key := secrets.token_hex(8))
    reload(instance, config)
    (instance.data / "metaprompt.md").write_bytes(b"caf\xe9")
    (instance.data / "key").unlink()
    assert "nothing changed" in reload(instance, config)
    kill_all_and_wait(instance, world)
    assert "cannot read" in instance.request("/admin", headers=instance.admin).text
    world.model.script(says(f"{FACT} [1]"))
    assert FACT in research(instance, QUESTION)[-1].data and not world.model.requests
    assert not any(key in copy.read_text() for copy in (instance.data / "state/last-settings").iterdir())

    instance.write("key", key)
    panel = reload(instance, config)
    assert "that worked" not in panel and "metaprompt.md: is not UTF-8" in panel
    assert FACT in research(instance, QUESTION)[-1].data and world.model.requests
    (instance.data / "metaprompt.md").unlink()


def test_a_misspelt_engine_is_matched_with_the_operator_s_own(instance, world):
    panel = reload(instance, 'engine "locl" { weight 2; }\n' + world.config)
    assert re.search(r"4got\.kdl, line 1: .*locl.*did you mean \S+local", panel)


def test_a_reload_says_what_did_not_take_effect(instance, world):
    assert "All is well" in reload(instance, world.config)
    instance.write("plugins/typo.lua", "retrun 1")
    panel = reload(instance, world.config + 'plugin "block_adds" { enabled false; }')
    (instance.data / "plugins/typo.lua").unlink()
    assert "All is well" not in panel
    assert "A plugin failed to load: typo.lua:1" in panel and "Did you mean “block_ads”?" in panel


def test_it_starts_with_the_settings_of_engine_plugins_that_are_gone(instance, world):
    for name in ("locale", "handbook"):  # the first is much like the name of an engine
        instance.write(f"plugins/{name}.lua", "function on_engine() return {} end")
    blocks = (
        'engine "locale" { weight 2; }\nengine "handbook" { weight 2; }\nlens "a" { engines "locale"; }\n'
    )
    assert "nothing changed" not in reload(instance, blocks + world.config)
    instance.request("/admin/plugins", form={"action": "remove", "name": "locale"}, headers=instance.admin)
    (instance.data / "plugins/handbook.lua").unlink()
    instance.restart()
    world.check_search(instance)


def test_a_new_address_is_said_to_need_a_restart(instance):
    assert "“port” has changed, which takes a restart" in reload(instance, 'server { port 1; name "Moved"; }')
    assert "Moved" in instance.request("/").text


def test_watching_reloads_any_file():
    with Instance(arguments=["--watch"]) as watched:

        def renamed():
            watched.configure('server { name "Renamed"; }')
            time.sleep(0.3)  # the watcher waits for writes to pause
            return "Renamed" in watched.request("/").text

        eventually(renamed)
