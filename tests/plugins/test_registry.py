"""Publishing, installing and what the runner holds an installed plugin to."""

import asyncio
import json
import os
import re
from pathlib import Path

import pytest
from aiohttp import web as server
from typer.testing import CliRunner

from fourgot.errors import OperatorError
from fourgot.messages.plugins import CHANGE_PLUGIN, Change, Changed
from fourgot_cli.plugin import app
from fourgot_plugins.registry.lock import read_lock
from tests.plugins.support import result

FIRST = 'plugin = { version = "1.0", description = "Says hello" }\nfunction on_answer() end\n'
HARMLESS = FIRST.replace("1.0", "1.1")
HUNGRY = """plugin = { version = "2.0", allow_hosts = { "api.example.org" },
    settings = { key = { type = "secret" } } }
function on_answer(query) store_set("last", http_get(query)) end
"""


class Folders:
    """A registry in a folder, and a data folder that installs from it."""

    def __init__(self, folder):
        self.registry, self.data = folder / "registry", folder / "data"
        self.file = self.data / "plugins/hello.lua"
        self.registry.mkdir()
        self.data.mkdir()
        self.point_at("../registry")
        self.publish(FIRST)

    def point_at(self, location):
        (self.data / "4got.kdl").write_text(f'plugins {{ registry "mine" "{location}"; }}')

    def publish(self, source, name="hello.lua"):
        (self.registry / name).write_text(source)
        command("index", self.registry)

    def edit_index(self, version=-1, **fields):
        index = json.loads((self.registry / "index.json").read_text())
        index["plugins"]["hello"]["versions"][version] |= fields
        (self.registry / "index.json").write_text(json.dumps(index))

    def run(self, *arguments, **options):
        return command(*arguments, "--data", self.data, **options)

    def contents(self):
        return {path: path.read_bytes() for path in self.data.parent.rglob("*") if path.is_file()}


def command(*arguments, answer=None, status=0):
    ran = CliRunner().invoke(app, list(map(str, arguments)), input=answer, catch_exceptions=False)
    assert ran.exit_code == status, ran.output
    return ran.output


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)


def test_installing_says_what_it_asks_for_and_waits_for_a_yes(folders):
    folders.publish(HUNGRY)
    assert folders.run("search", "HELLO").split() == ["hello", "2.0", "mine"]
    for answer in ("n\n", ""):
        asked = folders.run("install", "hello", answer=answer, status=1)
        assert not (folders.data / "plugins").exists()
    assert (
        "It sees your queries; can show an answer above the results; can contact api.example.org; "
        'keeps data on this server; is given the secret in its setting "key".'
    ) in asked
    folders.run("install", "hello", answer="y\n")
    assert folders.file.read_text() == HUNGRY
    (record,) = read_lock(folders.file.parent).plugins["hello"]
    assert (record.source, record.release.permissions.hosts) == ("../registry", ("api.example.org",))
    assert "already installed" in folders.run("install", "hello")


def test_an_update_asks_only_for_more_and_a_rollback_needs_no_registry(folders):
    folders.run("install", "hello", "--yes")
    with pytest.raises(OperatorError, match="no earlier version"):
        folders.run("rollback", "hello")
    folders.publish(HARMLESS)
    assert "1.1 is available" in folders.run("list")
    assert "Updated hello from 1.0 to 1.1" in folders.run("update")
    folders.publish(HUNGRY)
    assert "Unlike before, it can contact api.example.org;" in folders.run("update", answer="n\n", status=1)
    assert folders.file.read_text() == HARMLESS
    folders.run("update", "hello", answer="y\n")

    folders.registry.rename(folders.registry.with_name("away"))
    assert "from 2.0 to 1.1" in folders.run("rollback", "hello")
    assert folders.file.read_text() == HARMLESS
    assert read_lock(folders.file.parent).installed(folders.file).release.permissions.hosts == ()
    assert "cannot be used" in (listed := folders.run("list")) and "hello  1.1  mine" in listed
    folders.run("remove", "hello")
    assert [
        path.name for path in folders.file.parent.rglob("*") if path.is_file() and path.stat().st_size
    ] == ["plugins.lock"]


def test_a_change_that_keeps_its_version_is_told_apart_by_its_hash(folders):
    folders.run("install", "hello", "--yes")
    folders.publish(FIRST + "-- mended")
    assert re.search(r"from 1\.0 to 1\.0\+[0-9a-f]{8}\.", folders.run("update"))


def test_an_update_may_change_the_language(folders):
    folders.run("install", "hello", "--yes")
    (folders.registry / "hello.lua").unlink()
    folders.publish("export function on_answer() {}", "hello.ts")
    folders.run("update")
    assert [path.name for path in folders.file.parent.glob("hello*")] == ["hello.ts"]
    folders.run("rollback", "hello")
    assert [path.name for path in folders.file.parent.glob("hello*")] == ["hello.lua"]


def test_a_withdrawn_version_is_flagged_and_not_installed(folders):
    folders.run("install", "hello", "--yes")
    folders.edit_index(withdrawn="It leaks \x1b[2Jqueries")
    command("index", folders.registry)
    assert "withdrawn: It leaks \\x1b[2Jqueries" in folders.run("list")
    assert "withdrawn" in folders.run("update")
    folders.run("remove", "hello")
    with pytest.raises(OperatorError, match="it was withdrawn"):
        folders.run("install", "hello", "--yes")


def test_an_edited_file_is_never_lost(folders):
    folders.run("install", "hello", "--yes")
    folders.file.write_text("-- mine")
    folders.publish(HARMLESS)
    assert "edited" in folders.run("list")
    assert "--force" in folders.run("update", "--yes", status=1)
    assert folders.file.read_text() == "-- mine"
    assert "hello.lua.bak" in folders.run("update", "--force")
    folders.file.write_text("-- mine again")
    with pytest.raises(OperatorError, match="edited here"):
        folders.run("rollback", "hello")
    folders.run("remove", "hello")
    assert sorted(path.read_text() for path in folders.file.parent.glob("hello*")) == [
        "-- mine",
        "-- mine again",
    ]


def replace_in_index(old, new):
    def spoil(folders):
        index = folders.registry / "index.json"
        index.write_text(index.read_text().replace(old, new))

    return spoil


def link_outside(folders):
    (folders.registry / "hello.lua").rename(folders.data / "outside.lua")
    (folders.registry / "hello.lua").symlink_to(folders.data / "outside.lua")


BAD_REGISTRIES = {
    "does not match its SHA-256": lambda folders: (folders.registry / "hello.lua").write_text(HUNGRY),
    "is larger than 2 MB": lambda folders: (folders.registry / "hello.lua").write_text(" " * 3_000_000),
    "No such file": lambda folders: (folders.registry / "hello.lua").unlink(),
    "leads outside the registry": link_outside,
    "'../hello.lua', lies outside": lambda folders: folders.edit_index(file="../hello.lua"),
    "'/hello.lua', lies outside": lambda folders: folders.edit_index(file="/hello.lua"),
    "does not end in one of": lambda folders: folders.edit_index(file="hello.py"),
    "a plugin's name is up to": replace_in_index('"hello":', '"../hello":'),
    "is not an index of plugins: JSON is malformed.*line 2": replace_in_index('"plugins"', "<html>"),
    "needs a newer 4got": lambda folders: folders.edit_index(api=2),
    "must start with https://": lambda folders: folders.point_at("ftp://127.0.0.1/"),
}


@pytest.mark.parametrize("error", BAD_REGISTRIES)
def test_a_bad_registry_is_explained_and_changes_nothing(folders, error):
    BAD_REGISTRIES[error](folders)
    before = folders.contents()
    with pytest.raises(OperatorError, match=error):
        folders.run("install", "hello", "--yes")
    assert folders.contents() == before


def test_a_registry_at_an_address_and_a_download_that_breaks_off(folders, web):
    async def break_off(request):
        response = server.StreamResponse(headers={"Content-Length": str(len(FIRST))})
        await response.prepare(request)
        await response.write(FIRST[:9].encode())
        request.transport.close()
        return response

    index = (folders.registry / "index.json").read_text()
    web.serve("/raw/index.json", index.replace("\n", "\r\n").encode("utf-8-sig"))
    web.handle("/raw/hello.lua", break_off)
    folders.point_at(f"http://me:password@{web.address}/raw")
    before = folders.contents()
    with pytest.raises(OperatorError, match=r"cannot fetch hello\.lua: the connection broke"):
        folders.run("install", "hello", "--yes")
    assert folders.contents() == before
    web.serve("/raw/hello.lua", FIRST)
    folders.run("install", "mine/hello", "--yes")
    assert read_lock(folders.file.parent).installed(folders.file).source == f"{web.url}/raw"


def test_an_update_that_stops_before_its_last_step_leaves_the_old_version_and_grants(folders, monkeypatch):
    def interrupt(source, target):
        if Path(target) == folders.file:
            raise KeyboardInterrupt
        return os.replace(source, target)  # noqa: PTH105

    folders.run("install", "hello", "--yes")
    folders.publish(HUNGRY)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt)
        folders.run("update", "--yes", status=130)
    assert folders.file.read_text() == FIRST
    assert not read_lock(folders.file.parent).installed(folders.file).release.permissions.store
    assert folders.run("list").split() == ["hello", "1.0", "mine", "2.0", "is", "available"]
    assert "Updated" in folders.run("update", "--yes")


def test_a_name_that_two_registries_have_must_be_spelt_out(folders):
    folders.publish(FIRST, "colour.lua")
    with pytest.raises(OperatorError, match="4got/colour or mine/colour"):
        folders.run("install", "colour")
    with pytest.raises(OperatorError, match='did you mean "colour"'):
        folders.run("install", "color")


def test_a_broken_plugin_is_not_published(folders):
    before = (folders.registry / "index.json").read_text()
    with pytest.raises(OperatorError, match='did you mean "on_result"'):
        folders.publish("function on_results() end")
    assert (folders.registry / "index.json").read_text() == before


GREEDY = """
    plugin = { settings = { key = { type = "secret" } } }
    function on_result() end
    function on_search(url)
        return table.concat({ select(-1, http_get(url)), select(-1, store_get("a")),
            config_get("key") or "no key" }, "; ")
    end
"""


async def test_one_plugin_s_change_leaves_the_others_as_they_are(runners):
    counting = "local calls = 0 function on_answer() calls = calls + 1 return { text = tostring(calls) } end"
    await runners.install(
        counting=counting, other="function on_rank() end", bad="function on_search() error() end"
    )
    await runners.on_answer("counting", "a")
    await runners.on_search("a")
    for action in ("off", "on", "remove"):
        assert await runners.bus.call(CHANGE_PLUGIN, Change(action, "other"), timeout=30) == Changed()
    assert [answer.text for answer in await runners.on_answer("counting", "a")] == ["2"]
    (bad,) = await runners.info("bad")
    assert (bad.state, bad.crashed, await runners.info("other")) == ("disabled", True, [])


async def test_the_runner_follows_the_commands_and_enforces_the_grants(runners, site, tmp_path):
    def install_with_few_grants():
        folders = Folders(tmp_path)
        folders.publish(GREEDY)
        folders.edit_index(permissions={"hooks": ["on_search"], "hosts": ["localhost"]})
        command("install", "hello", "--yes", "--data", runners.cluster.data)

    async def states():
        return [info.state for info in await runners.info("hello")]

    async def reaches(*wanted):
        while await states() != list(wanted):
            await asyncio.sleep(0.05)

    registry = f'plugins {{ registry "mine" "{tmp_path}/registry"; }}'
    await runners.install(f'{registry}\nplugin "hello" {{ config {{ key env="PLUGIN_TOKEN"; }}; }}')
    await asyncio.to_thread(install_with_few_grants)
    await reaches("active")
    assert await runners.on_result() == [result()]
    by_address, rest = site.serve("/granted", "reached"), "this plugin was not granted the store; no key"
    assert await runners.on_search(by_address.replace("127.0.0.1", "localhost")) == f"reached; {rest}"
    info = (await runners.update(hello=GREEDY + "-- edited"))["hello"]
    assert info.warnings == ("on_result was not granted, and is not called",)
    assert await runners.on_search(by_address) == f"this URL is not allowed; {rest}"

    await asyncio.to_thread(command, "disable", "hello", "--data", runners.cluster.data)
    await reaches("off")
