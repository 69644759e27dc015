"""4got installed outside the checkout, on a machine with no Redis."""

import shutil
import subprocess
import sys

import pytest

from tests.harness import Instance
from tests.harness.support import ROOT
from tests.system.world import World

NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "dist", "state")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def uv(*arguments, cwd):
    run(sys.executable, "-m", "uv", "--native-tls", *arguments, cwd=cwd)


def wheel(source):
    uv("build", cwd=source)  # the wheel is built from the source distribution
    return next(source.glob("dist/*.whl"))


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "All", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_does_the_whole_job_in_an_empty_folder(package, web, tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=NOT_SOURCE)
    programs = tmp_path / "venv/bin"
    uv("venv", "--python", sys.executable, "venv", cwd=tmp_path)
    pinned = ["--constraint", source / "constraints.txt"]
    uv("pip", "install", "--python", programs / "python", *pinned, package(source), cwd=tmp_path)
    shutil.rmtree(source)

    world = World(web)
    bare = {"PATH": programs, "XDG_CACHE_HOME": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": ""}
    instance = Instance(env=bare, command=programs / "4got")
    shutil.rmtree(instance.data)
    with instance:
        assert "installing conda-forge's Valkey" in instance.log
        assert (instance.data / "metaprompt.md").is_file()
        assert list(instance.data.glob("plugins/*.lua"))
        assert instance.request("/").status == 200
        assert instance.request("/readyz").status == 200

        # The shipped settings name real engines, so point them at stand-ins before any search.
        with (instance.data / "4got.kdl").open("a") as settings:
            settings.write(f"search {{ default-engines false; }}\n{world.config}")
            settings.write(world.knowledge_base(instance.data))
        for name, content in world.files.items():
            instance.write(name, content)
        instance.restart()
        assert instance.log.count("installing") == 1
        world.check_search(instance)
        world.check_research(instance)
