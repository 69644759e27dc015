"""4got and Redis as real processes."""

import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import psutil
import redis
from msgspec import msgpack

from fourgot import keys
from fourgot_cli.redis_server import provide_server
from fourgot_cli.supervisor.services import PACKAGES
from tests.harness.forking import Forked, can_fork
from tests.harness.support import eventually, free_port

FOURGOT = str(Path(sys.executable).parent / "4got")
START_SECONDS = 120  # generous: test workers share the cores

# Unless it asks to, no test reaches an upstream, loads a model or trips over a visitor's limits.
TEST_DEFAULTS = {
    "default-engines": "search { default-engines false; }",
    "local-models": "local-models { enabled false; }",
    "searches-per-minute": "server { searches-per-minute 0; }",
    "research-per-hour": "server { research-per-hour 0; }",
}


def environment(extra=None):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("FOURGOT_")}
    return clean | {name: str(value) for name, value in (extra or {}).items()}


def fourgot(*arguments, env=None, input="", cwd="."):
    """Run a `4got` command to its end."""
    command, env = [FOURGOT, *map(str, arguments)], environment(env)
    if not can_fork(env):
        return subprocess.run(
            command, env=env, input=input, cwd=cwd, capture_output=True, text=True, timeout=START_SECONDS
        )
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for stream, text in zip(streams, (input, "", ""), strict=True):
            stream.write_text(text)
        process = Forked("fourgot_cli", arguments, env, *streams, cwd)
        try:
            status = process.wait(START_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, status, *(stream.read_text() for stream in streams[1:]))


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


class Process:
    def __init__(self, command, log, env=None, **options):
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                command,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **options,
            )
        self.pid = self.popen.pid
        self._log = log

    def wait_until(self, check):
        eventually(lambda: self.popen.poll() is not None or check(), START_SECONDS)
        assert self.popen.poll() is None, self._log.read_text()

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        try:
            return self.popen.wait(60)
        finally:
            self.popen.kill()


class ForkedService(Process):
    def __init__(self, service, log, env):
        self.popen = Forked(PACKAGES[service], [service], env, os.devnull, log, log)
        self.pid = self.popen.pid
        self._log = log


class RedisServer:
    def __init__(self, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(port=self.port, host="127.0.0.1")
        self._options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *options]

    def start(self):
        self._process = subprocess.Popen([provide_server(), *self._options], stdout=subprocess.DEVNULL)
        eventually(self._answers)
        return self

    def stop(self, *_):
        self._process.kill()
        self._process.wait()
        self.client.close()

    __enter__, __exit__ = start, stop

    def _answers(self):
        try:
            return self.client.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False


class Site:
    """A data folder, and an HTTP client for the gateway that uses it."""

    def __init__(self, config="", files=None, env=None):
        self._folder = Path(tempfile.mkdtemp(prefix="4got-test-"))
        self._log = self._folder / "log"
        self.data = self._folder / "data"
        self.env = env or {}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._log.touch()
        self.configure(config)
        for name, content in (files or {}).items():
            self.write(name, content)

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._stop()
        shutil.rmtree(self._folder)

    @property
    def log(self):
        return self._log.read_text()

    def configure(self, config):
        defaults = [line for setting, line in TEST_DEFAULTS.items() if setting not in config]
        self.write("4got.kdl", "\n".join([config, *defaults, ""]))

    def write(self, name, content):
        """Put text, bytes or a copy of a file into the data folder."""
        path = self.data / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content.read_bytes() if isinstance(content, Path) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def token(self, name, tier):
        added = fourgot("token", "add", name, "--tier", tier, "--data", self.data, env=self.env)
        assert added.returncode == 0, added.stderr
        return added.stdout.strip()

    def open(self, path, params=None, *, form=None, headers=None, method=None, port=None):
        """Send a request and give the response unread. Redirects are not followed."""
        connection = http.client.HTTPConnection("127.0.0.1", port or self.port, timeout=90)
        headers = {"Connection": "close", **(headers or {})}
        if form is not None:
            headers = {"Content-Type": "application/x-www-form-urlencoded", **headers}
        target = f"{path}?{urlencode(params, doseq=True)}" if params else path
        body = None if form is None else urlencode(form, doseq=True)
        connection.request(method or ("GET" if form is None else "POST"), target, body, headers)
        return connection.getresponse()

    def request(self, path, params=None, **options):
        with self.open(path, params, **options) as response:
            return Response(response.status, response.headers, response.read())

    def search(self, query, **params):
        response = self.request("/search", {"q": query, "format": "json", **params})
        assert response.status == 200, response.text
        return response.json()


class Instance(Site):
    """`4got serve`, in a data folder of its own."""

    def __init__(self, config="", files=None, env=None, arguments=(), command=FOURGOT):
        super().__init__(config, files, env)
        self._command = [command, "serve", "--data", self.data, "--port", str(self.port), *arguments]

    def children(self, word):
        """The supervisor's children whose command line holds `word`, such as "fourgot_search"."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            try:
                if word in " ".join(child.cmdline()):
                    found.append(child)
            except psutil.Error:
                continue
        return found

    @property
    def redis_url(self):
        """Of its private Redis."""
        (server,) = self.children("-server")
        return f"unix://{Path(server.cwd()) / 'redis.sock'}"

    def restart(self):
        self._stop()
        self._start()

    def _start(self):
        earlier = len(self.log)
        self.process = Process(self._command, self._log, self.env, cwd=self._folder)
        self.process.wait_until(lambda: "4got is ready at" in self.log[earlier:])

    def _stop(self):
        self.process.stop()


class Cluster(Site):
    """Chosen services, on one Redis. Lighter than an Instance; nothing restarts.

    They are forked with their libraries loaded, except those in `fresh`, which `4got run` starts.
    """

    def __init__(self, services, config="", files=None, env=None, fresh=()):
        super().__init__(config, files, env)
        self.redis = RedisServer()
        self.processes = []
        self._services = services
        self._fresh = fresh

    def start(self, *services, port=None, env=None):
        """Start more services and wait for their heartbeats."""
        shared = {
            "FOURGOT_REDIS_URL": self.redis.url,
            "FOURGOT_PORT": port or self.port,
            **self.env,
            **(env or {}),
        }
        heard = set()
        with self.redis.client.pubsub(ignore_subscribe_messages=True) as heartbeats:
            heartbeats.subscribe(keys.HEARTBEATS)

            def is_beating(process):
                while message := heartbeats.get_message():
                    if message["data"]:
                        heard.add(msgpack.decode(message["data"])["replica"].rpartition("-")[2])
                return str(process.pid) in heard

            started = [self._run(service, shared) for service in services]
            self.processes += started
            for process in started:
                process.wait_until(lambda process=process: is_beating(process))
        return started

    def _run(self, service, env):
        if service in self._fresh or not can_fork(whole := environment(env | {"FOURGOT_DATA": self.data})):
            return Process([FOURGOT, "run", service, "--data", self.data], self._log, env)
        return ForkedService(service, self._log, whole)

    def _start(self):
        self.redis.start()
        self.start(*self._services)

    def _stop(self):
        for process in self.processes:
            process.stop(signal.SIGKILL)
        self.redis.stop()
