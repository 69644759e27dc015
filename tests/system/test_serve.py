"""`4got serve` as a process: how it starts, fails and ends."""

import os
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from fourgot import __version__
from tests.harness import Instance, eventually, fourgot, free_port

PACKAGES = ("fourgot_gateway", "fourgot_search", "fourgot_plugins", "fourgot_research", "fourgot_mcp")
PLUGIN = {"plugins/keep.lua": "function on_result(result) return result end"}


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def answers(instance):
    try:
        return instance.search("6 * 7")["answers"]
    except (OSError, AssertionError):
        return None


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_behind(how):
    with Instance(files=PLUGIN) as instance:
        assert [len(instance.children(package)) for package in PACKAGES] == [1] * 5
        family = psutil.Process(instance.process.pid).children(recursive=True)
        redis_socket = Path(instance.redis_url.removeprefix("unix://"))
        assert redis_socket.exists()
        assert instance.process.stop(how) == (-how if how == signal.SIGKILL else 0)
        eventually(lambda: not any(map(is_running, family)) and not redis_socket.parent.exists())
        assert "Traceback" not in instance.log
        assert '"error"' not in instance.log


def test_whatever_dies_is_started_again():
    with Instance() as instance:
        victims = [process for word in (*PACKAGES, "-server") for process in instance.children(word)]
        assert len(victims) == 6
        for victim in victims:
            victim.kill()
        eventually(lambda: answers(instance) and instance.request("/readyz").status == 200, 90)
        assert "starting it again" in instance.log


def test_on_macos_each_service_starts_afresh_and_is_still_watched(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import fourgot_cli.supervisor.services as services, sys\n"
        "services.shares_memory = lambda: False\n"
        "sys.modules['setproctitle'] = None\n"
    )
    with Instance(env={"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}) as instance:
        (worker,) = instance.children("-m fourgot_search")
        worker.kill()
        eventually(lambda: answers(instance), 90)


def test_a_second_serve_on_one_folder_names_the_first():
    with Instance() as instance:
        second = fourgot("serve", "--data", instance.data, "--port", free_port())
        assert second.returncode != 0
        assert f"{instance.url}, process {instance.process.pid}" in second.stderr
        assert answers(instance)


def test_the_version_is_printed():
    assert fourgot("--version").stdout == f"4got {__version__}\n"


def failed_start(tmp_path, config="", port=None, env=None):
    (tmp_path / "4got.kdl").write_text(config + "\nsearch { default-engines false; }")
    result = fourgot("serve", "--data", tmp_path, "--port", port or free_port(), env=env)
    assert result.returncode != 0
    (line,) = [line for line in result.stderr.splitlines() if '"level": "info"' not in line]
    return line


def test_a_taken_port_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in failed_start(tmp_path, port=taken.getsockname()[1])


def test_an_unreachable_redis_is_one_line(tmp_path):
    assert "cannot reach Redis" in failed_start(
        tmp_path, env={"FOURGOT_REDIS_URL": f"redis://127.0.0.1:{free_port()}"}
    )


def test_a_mistake_in_the_settings_is_one_line(tmp_path):
    assert "4got.kdl, line 2" in failed_start(tmp_path, "server {\n  require user\n}")


def test_a_mistake_that_only_one_service_can_see_stops_them_all(tmp_path):
    assert '"duckduckgo"' in failed_start(tmp_path, 'engine "duckduckgoo" {\n}')
