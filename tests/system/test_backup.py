import tarfile

import pytest

from tests.harness import Instance, fourgot
from tests.harness.model import says
from tests.harness.postgres import postgres_server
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


def test_a_broken_backup_changes_nothing(backed_up, tmp_path):
    whole = backed_up[0].read_bytes()
    for broken in (whole[: len(whole) // 2], b"server { }"):
        (tmp_path / "broken").write_bytes(broken)
        assert (
            "not a whole backup" in fourgot("restore", tmp_path / "broken", "--data", tmp_path / "new").stderr
        )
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
