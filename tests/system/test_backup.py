import asyncio
import gzip
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest

from fourgot.store import Database
from fourgot.store.upkeep import erase_expired
from tests.harness import Cluster, Instance, fourgot, program
from tests.harness.model import says
from tests.harness.postgres import postgres_server
from tests.harness.processes import FOURGOT
from tests.harness.sse import research
from tests.system.world import FACT, QUESTION, World


@pytest.fixture(scope="module")
def backed_up(web, tmp_path_factory):
    """A backup made while serving, with an admin's secret and the id of a run."""
    world, file = World(web), tmp_path_factory.mktemp("backup") / "4got.tar.gz"
    world.model.script(says(f"{FACT} [1]"))
    with Instance(world.config, world.files) as instance:
        admin = {"X-API-Key": instance.token("keeper", "admin")}
        run = research(instance, QUESTION)[-1].run
        assert fourgot("backup", file, "--data", instance.data).returncode == 0
        assert "in use by" in fourgot("restore", file, "--yes", "--data", instance.data).stderr
    return file, admin, run, world


def test_a_backup_is_private_and_moves_to_postgresql(backed_up):
    file, admin, run, world = backed_up
    assert file.stat().st_mode & 0o777 == 0o600
    with postgres_server() as new_database:
        instance = Instance(files={"plugins/stray.lua": "-"}, env={"FOURGOT_DATABASE_URL": new_database()})
        instance.token("newer", "user")
        declined = fourgot("restore", file, "--data", instance.data, env=instance.env, input="n\n")
        assert declined.returncode and (instance.data / "plugins/stray.lua").exists()
        assert fourgot("restore", file, "--yes", "--data", instance.data, env=instance.env).returncode == 0
        with instance:
            world.check_search(instance)
            assert FACT in instance.request(f"/admin/runs/{run}", headers=admin).text
            assert "newer" not in instance.request("/admin/tokens", headers=admin).text
            assert not (instance.data / "plugins/stray.lua").exists()
            with tarfile.open(next(instance.data.glob("state/before-restore-*"))) as previous:
                assert "data/plugins/stray.lua" in previous.getnames()


def test_a_restore_keeps_old_research_and_revives_nothing_that_was_revoked(web, tmp_path):
    world, file = World(web), tmp_path / "4got.tar.gz"
    with Cluster(["gateway", "research-agent", "search-worker"], world.config) as site:
        key, lost = ({"X-API-Key": site.token(name, "user")} for name in ("keeper", "lost"))
        key["Accept"] = "application/json"
        world.model.script(says(f"{FACT} [1]"))
        runs = kept, withdrawn, deleted = [
            research(site, f"{QUESTION} {n}", headers=key)[-1].run for n in "abc"
        ]
        shared = (site.request(f"/research/{run}/share", form={}, headers=key).json()["url"] for run in runs)
        links = [url.removeprefix(site.url) for url in shared]
        site.request("/api/v1/library", form={"url": world.page}, headers=key)
        with closing(sqlite3.connect(site.data / "state/4got.db", timeout=30)) as database, database:
            database.execute("UPDATE threads SET updated = updated - 29 * 86400")
        fourgot("backup", file, "--data", site.data)
        site.request(f"/research/{withdrawn}/unshare", form={}, headers=key)
        site.request(f"/research/{deleted}/delete", form={}, headers=key)
        fourgot("token", "revoke", "lost", "--data", site.data)
        for process in site.processes:
            process.stop()

        assert fourgot("restore", file, "--yes", "--data", site.data).returncode == 0
        asyncio.run(erase_as_if_much_later(site.data))
        site.start("gateway")
        assert [site.request(link).status for link in links] == [200, 404, 404]
        assert FACT in site.request(f"/research/{kept}", headers={"X-API-Key": key["X-API-Key"]}).text
        assert len(site.request("/api/v1/library", headers=key).json()["items"]) == 1
        assert site.request("/api/v1/library", headers=lost).status == 401


async def erase_as_if_much_later(data):
    async with Database(f"sqlite:///{data}/state/4got.db") as database:
        await erase_expired(database, keep_days=1)


def test_a_backup_onto_a_full_disk_names_the_cause(tmp_path):
    data, disk = tmp_path / "data", tmp_path / "disk"
    data.mkdir(), disk.mkdir()
    (data / "4got.kdl").touch()
    script = 'mount -t tmpfs -o size=16k tmpfs "$1" && exec "$0" backup "$1/4got.tar.gz" --data "$2"'
    command = [program("unshare"), "-rm", "sh", "-c", script, FOURGOT, disk, data]
    failure = subprocess.run(command, capture_output=True, text=True, timeout=120).stderr
    assert "the disk is full" in failure and "permissions" not in failure


def test_a_broken_backup_changes_nothing(backed_up, tmp_path):
    whole = backed_up[0].read_bytes()
    for broken in (whole[: len(whole) // 2], b"server { }"):
        (tmp_path / "broken").write_bytes(broken)
        assert (
            "not a whole backup" in fourgot("restore", tmp_path / "broken", "--data", tmp_path / "new").stderr
        )
    assert not (tmp_path / "new").exists()


def test_a_backup_with_a_changed_byte_is_not_restored(tmp_path):
    data, file = tmp_path / "data", tmp_path / "backup"
    data.mkdir()
    (data / "4got.kdl").write_text("server { port 8081; }")
    assert fourgot("backup", file, "--data", data).returncode == 0
    uncompressed = gzip.compress(gzip.decompress(file.read_bytes()), 0)
    file.write_bytes(uncompressed.replace(b"port 8081", b"port 8091"))
    assert "not a whole backup" in fourgot("restore", file, "--data", tmp_path / "new").stderr
    assert not (tmp_path / "new").exists()


def test_settings_that_name_a_key_outside_the_folder_are_restored_with_their_database(tmp_path):
    data, file, database = tmp_path / "data", tmp_path / "backup", tmp_path / "elsewhere.db"
    data.mkdir()
    (tmp_path / "key").write_text("a-long-secret")
    (data / "url").write_text(f"sqlite:///{database}")
    (data / "4got.kdl").write_text('Server { metrics-token file="../key"; database_url file="url"; }')
    fourgot("token", "add", "keeper", "--data", data)
    fourgot("backup", file, "--data", data)
    database.unlink()
    assert fourgot("restore", file, "--data", tmp_path / "new").returncode == 0
    assert database.exists()
    assert "keeper" in fourgot("token", "list", "--data", tmp_path / "new").stdout


def test_a_token_is_not_added_in_the_wrong_folder(tmp_path):
    assert f"{tmp_path}/data is not a 4got data folder" in fourgot("token", "add", "me", cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
