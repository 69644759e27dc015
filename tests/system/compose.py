"""The compose file's services as plain processes, each with its own commands, environment and mounts."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.harness import Cluster, free_port, program
from tests.harness.processes import FOURGOT, Process, fourgot
from tests.harness.support import ROOT

METRICS_PORT = "9464"


def read_compose(folder, dotenv):
    """The services as docker-compose resolves them, with all profiles, for a project in `folder`."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(dotenv)
    command = [program("docker-compose"), "--profile", "*", "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


class Compose(Cluster):
    """Only host names and ports are changed, since all the containers share one loopback here."""

    def __init__(self, config, files, dotenv):
        super().__init__([], config, files)
        self.services = read_compose(self._folder, dotenv)
        self.metrics_ports = {}
        self._data_of = {}

    def up(self, *names):
        started = [self._start_container(name) for name in names]
        for process, health_check in started:
            process.wait_until(lambda c=health_check: subprocess.run(c, capture_output=True).returncode == 0)

    def exec(self, name, *arguments):
        return fourgot(*arguments, env={"FOURGOT_DATA": self._data_of[name]}).stdout.strip()

    def _start_container(self, name):
        service, port = self.services[name], free_port()
        self.metrics_ports[port] = name
        changes = {
            "redis://redis:6379": self.redis.url,
            f"localhost:{METRICS_PORT}": f"127.0.0.1:{port}",
            f":{METRICS_PORT}": f"127.0.0.1:{port}",
            "0.0.0.0": "127.0.0.1",
            "8080": str(self.port),
        }

        def local(word):
            return next((word.replace(old, new) for old, new in changes.items() if old in word), word)

        env = {variable: local(value) for variable, value in service["environment"].items()}
        env["FOURGOT_DATA"] = self._mount(service, self._folder / f"container-{port}")
        self._data_of[name] = env["FOURGOT_DATA"]
        self.processes.append(Process([FOURGOT, *map(local, service["command"])], self._log, env))
        _, _, *arguments = service["healthcheck"]["test"]
        return self.processes[-1], [sys.executable, *map(local, arguments)]

    def _mount(self, service, root):
        for mount in service["volumes"]:
            source = self._folder / mount.get("source", f"volume-of-{root.name}")
            target = root / Path(mount["target"]).relative_to("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            if mount["type"] == "volume":
                source.mkdir(exist_ok=True)
                target.symlink_to(source)
            elif mount["target"] == "/data":
                # File by file, so that a volume can be mounted inside. Links follow edits, as a mount does.
                target.mkdir()
                for entry in source.iterdir():
                    (target / entry.name).symlink_to(entry)
            else:
                assert source.is_dir(), "a mounted file is not updated when an editor replaces it"
                target.symlink_to(source)
        return root / "data"
