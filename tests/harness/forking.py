"""4got's processes, forked from one that has their libraries loaded, as `4got serve` forks its own.

Importing those costs a second or two, and the tests start several hundred processes.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
from contextlib import suppress

from fourgot_cli.supervisor.services import SHARED_MODULES, shares_memory

# No service's own package: it would bring that service's metrics into the others.
LIBRARIES = (
    *SHARED_MODULES,
    "alembic.command",
    "alembic.config",
    "asyncpg",
    "babel.dates",
    "babel.messages.pofile",
    "curl_cffi",
    "fourgot_cli.main",
    "jinja2.ext",
    "mcp.client.stdio",
    "openai.resources.chat",
    "pint",
    "rich.markdown",
    "sqlalchemy.dialects.postgresql.asyncpg",
    __name__,
)

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(list(LIBRARIES))


def can_fork(env):
    """Not for a benchmark, which measures memory, nor with a variable that Python reads as it starts."""
    changed = (name for name, value in env.items() if value != os.environ.get(name))
    is_test = "PYTEST_CURRENT_TEST" in os.environ
    return is_test and shares_memory() and not any(name.startswith("PYTHON") for name in changed)


class Forked:
    """Like the `Popen` of `python -m module arguments`, with files for its three streams."""

    def __init__(self, module, arguments, env, stdin, stdout, stderr, cwd="."):
        self.args = [module, *map(str, arguments)]
        options = self.args, env, (stdin, stdout, stderr), cwd
        self._process = _context.Process(target=_run, args=options, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _run(arguments, env, streams, cwd):
    gc.freeze()  # or the collector would copy every shared page
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if descriptor else os.O_RDONLY), descriptor)
    sys.argv, sys.stdin = arguments, os.fdopen(0)
    runpy.run_module(arguments[0], run_name="__main__")
