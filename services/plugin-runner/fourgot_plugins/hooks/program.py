"""One version of a plugin, running."""

import asyncio
import hashlib
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import json

from fourgot.config import Config
from fourgot.config.plugins import PluginSettings
from fourgot.errors import OperatorError
from fourgot.messages.plugins import HOOKS, Hook
from fourgot.service.logs import redact
from fourgot.tiers import Requirement
from fourgot_plugins.definition import settings
from fourgot_plugins.definition.files import LANGUAGES, mentions, read_source
from fourgot_plugins.definition.manifest import Loaded, Manifest, read_manifest
from fourgot_plugins.definition.permissions import Permissions, asked_for, is_personal
from fourgot_plugins.errors import Ended, PluginError, with_name_hint, with_syntax_hint
from fourgot_plugins.functions.calls import RunnerFunctions
from fourgot_plugins.functions.fetching import Fetcher, RateLimit
from fourgot_plugins.functions.store import Store, TemporaryStore
from fourgot_plugins.sandbox.process import CallContext, Sandbox
from fourgot_plugins.sandbox.protocol import Columns, Done, Setup

log = logging.getLogger(__name__)

LOAD_FETCH_SECONDS = 5  # for a plugin that fetches a list as it loads
START_SECONDS = 30  # far more than a process needs, even on a crowded machine
REPLY_SECONDS = 0.1  # left after the last fetch, for the hook to return
MAX_LOG_BYTES = 16 * 1024  # for one batch
MAX_LOG_LINES = 100  # likewise
MAX_ERROR_LENGTH = 600


async def _unlimited(*_: object) -> bool:
    return True


@dataclass(frozen=True)
class Backend:
    """What a runner gives its plugins. The defaults are for trying one with no server."""

    store: Store = field(default_factory=TemporaryStore)
    rate: RateLimit = _unlimited
    on_failure: Callable[["Program"], None] = lambda _: None


class Program:
    """It runs until its first fault, which `failure` then holds, or until its last user has released it."""

    def __init__(self, file: Path, config: Config, grants: Permissions | None, backend: Backend) -> None:
        """`grants` is None for a plugin that the operator put in the folder by hand. Raises PluginError."""
        self.id = file.stem
        self._file = file
        self._source = read_source(file)
        self._limits = config.plugins
        self._settings = config.plugin.get(self.id, PluginSettings())
        self._grants = grants
        self._on_failure = backend.on_failure
        try:
            self._values = settings.reveal(self._settings.config, grants.secrets if grants else None)
        except OperatorError as error:
            raise PluginError(f"{file.name}: {error}") from None
        self._fetcher = Fetcher(
            config.fetch, self.id, self._settings, self._limits.http_timeout_seconds, backend.rate
        )
        if grants:
            self._fetcher.restrict_to([*grants.hosts, *settings.hosts_in(self._values, grants.addresses)])
        self._functions = RunnerFunctions(
            self.id, self._fetcher, None if grants and not grants.store else backend.store
        )
        self._restarting = asyncio.Lock()
        self._turn: asyncio.Lock | nullcontext[None] = nullcontext()
        self._sandbox: Sandbox | None = None
        self._users = 1
        self.digest = hashlib.sha256(repr((self._source, self._settings, self._limits)).encode()).hexdigest()
        self.manifest = Manifest()
        self.hooks: frozenset[Hook] = frozenset()  # those that are defined and granted
        self.personal = False
        self.failure = ""
        self.failed_at = 0.0

    @property
    def permissions(self) -> Permissions:
        return asked_for(self.manifest, self._source)

    @property
    def require(self) -> Requirement | None:
        return self._settings.require or ("user" if self.personal else None)

    @property
    def warnings(self) -> tuple[str, ...]:
        refused = [
            f"{hook} was not granted, and is not called" for hook in self.manifest.hooks.keys() - self.hooks
        ]
        refused += [
            f'the secret "{key}" was not granted' for key in self._settings.config.keys() - self._values
        ]
        unknown = settings.unknown(self._settings.config, self.manifest.settings)
        return (*self.manifest.warnings, *sorted(refused), *unknown)

    async def start(self) -> None:
        """Run the file in a new process. Raises PluginError."""
        printed: list[str] = []  # held back until the manifest has said which settings are secret
        try:
            self.manifest = await self._load(printed.append)
            settings.hide_secrets(self._values, self.manifest.settings)
        except (Ended, TimeoutError, ValueError, RecursionError) as error:
            problem = str(error) or "it did not load in time"
            if not isinstance(error, PluginError):
                problem = f"{self._file.name}: {problem}"
            elif isinstance(self._source, str):
                problem = with_syntax_hint(problem, self._source)
            raise PluginError(_fit_to_show(problem)) from None
        finally:
            write = self._logger()
            for line in printed:
                write(line)
        granted = self._grants.hooks if self._grants else HOOKS
        self.hooks = frozenset(hook for hook in self.manifest.hooks if hook in granted)
        self.personal = is_personal(self.manifest, self.permissions, from_registry=bool(self._grants))
        if self.personal and self.permissions.store and isinstance(self._turn, nullcontext):
            self._turn = asyncio.Lock()  # one call at a time, so that two people's values cannot mix
        if self.manifest.allow_hosts is not None:
            named = settings.hosts_in(self._values, self.permissions.addresses)
            self._fetcher.restrict_to([*self.manifest.allow_hosts, *named])

    def check_settings(self) -> None:
        """Raises PluginError."""
        try:
            settings.check(self.id, self._values, self.manifest.settings)
        except ValueError as error:
            raise PluginError(f"{self._file.name}: {error}") from None

    async def call(self, hook: Hook, columns: Columns, until: float, person: str) -> Done | None:
        """None if the plugin has failed. Raises TimeoutError."""
        problem = ""
        for _ in range(2):  # a process that was killed from outside, or frozen, gets another chance
            try:
                async with self._turn:
                    sandbox = await self._running_sandbox()
                    context = self._context(hook, until, person if self.personal else "")
                    return await sandbox.call(hook, columns, context, self._logger())
            except PluginError as error:
                self.fail(str(error))
                return None
            except Ended as error:
                problem = f"{error}, twice"
        self.blame(hook, problem)
        return None

    def blame(self, hook: Hook, problem: str) -> None:
        assert self._sandbox
        self.fail(str(self._sandbox.blame(problem, hook)))

    def fail(self, error: str) -> None:
        if self.disable(_fit_to_show(error)):
            self._on_failure(self)

    def disable(self, error: str) -> bool:
        """Whether it was running until now."""
        if self.failure or not self._users or not self._sandbox:
            return False
        self.failure, self.failed_at = error, time.time()
        self._sandbox.stop()
        log.error("disabled a plugin until the next reload: %s", error, extra={"plugin": self.id})
        return True

    def acquire(self) -> bool:
        """Become one more of its users, if it is still running."""
        if is_running := bool(self._users and not self.failure):
            self._users += 1
        return is_running

    async def release(self) -> None:
        self._users -= 1
        if not self._users:
            if self._sandbox:
                await self._sandbox.close()
            await self._fetcher.aclose()

    async def _load(self, on_print: Callable[[str], None]) -> Manifest:
        limits, now = self._limits, time.time()
        setup = Setup(
            self._file.name,
            limits.timeout_seconds,
            limits.memory_megabytes,
            MAX_LOG_BYTES,
            self._values,
            selects_html=mentions(self._source, "html_select"),
        )
        runtime = LANGUAGES[self._file.suffix.lower()].runtime
        self._sandbox = sandbox = Sandbox(runtime, setup, self._functions.serve)
        context = CallContext(now + START_SECONDS + limits.timeout_seconds, now + LOAD_FETCH_SECONDS)
        done = await sandbox.call("load", [[self._source]], context, on_print)
        (loaded,) = json.decode(done.values, type=tuple[Loaded])
        sandbox.hook_lines = loaded.functions
        sandbox.ended.add_done_callback(self._report)
        return read_manifest(loaded)

    async def _running_sandbox(self) -> Sandbox:
        async with self._restarting:
            assert self._sandbox
            if self.failure:
                raise PluginError(self.failure)
            if self._sandbox.ended.done():
                if isinstance(cause := self._sandbox.ended.result(), PluginError):
                    raise cause
                log.warning("restarting a plugin: %s", cause, extra={"plugin": self.id})
                await self.start()
            return self._sandbox

    def _context(self, hook: Hook, until: float, person: str) -> CallContext:
        if hook in ("on_engine", "on_tool"):  # the caller waits for this plugin alone
            return CallContext(until, until - REPLY_SECONDS, person)
        # Slow sites leave time for the plugins that come after this one.
        now = time.time()
        return CallContext(until, now + min(self._limits.http_timeout_seconds, (until - now) / 2), person)

    def _report(self, ended: asyncio.Future[Ended]) -> None:
        """A fault counts even if its caller has stopped waiting."""
        if isinstance(ended.result(), PluginError):
            self.fail(str(ended.result()))

    def _logger(self) -> Callable[[str], None]:
        lines = itertools.count()
        caller = copy_context()  # it holds the request id, which the sandbox's own task lacks

        def write(text: str) -> None:
            if next(lines) < MAX_LOG_LINES:
                caller.run(log.info, "%s", redact(text), extra={"plugin": self.id})

        return write


def _fit_to_show(error: str) -> str:
    return with_name_hint(redact(error)[:MAX_ERROR_LENGTH])
