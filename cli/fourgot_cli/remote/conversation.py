"""Questions that follow each other up. The last run's id is kept in a file, for the next `4got ask`."""

import asyncio
import hashlib
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from platformdirs import user_state_path

from fourgot_cli.remote.instance import Instance, ResearchFailed, run_id
from fourgot_cli.remote.output import print_answer, print_json
from fourgot_cli.remote.run import Run


class Conversation:
    def __init__(
        self, url: str, token: str, options: dict[str, str], files: list[Path], as_json: bool
    ) -> None:
        self.parent: str | None = None
        self._options = options
        self._files = files
        self._as_json = as_json
        name = hashlib.sha256(
            f"{url.strip().rstrip('/')} {token.strip()}".encode(errors="replace")
        ).hexdigest()
        self._memory = user_state_path("4got") / f"last-run-{name[:16]}"

    def last_run(self) -> str | None:
        with suppress(FileNotFoundError):
            return self._memory.read_text() or None
        return None

    async def ask(self, question: str, instance: Instance) -> None:
        options = self._options | ({"parent": run_id(self.parent)} if self.parent else {})
        run = Run(question, options, self._files, on_start=self._remember)
        try:
            await self._follow(run, instance)
        except (ResearchFailed, asyncio.CancelledError):
            if run.id and self.parent:  # the thread goes on from its last answer
                self._remember(self.parent)
            raise
        finally:
            if run.id:  # files and depth belong to one question
                self._files = []
                self._options.pop("depth", None)
        self.parent = run.id

    async def resume(self, instance: Instance) -> None:
        await self._follow(Run(id=run_id(self.parent or "")), instance)

    async def _follow(self, run: Run, instance: Instance) -> None:
        with _progress(run):
            try:
                await run.follow(instance)
            except asyncio.CancelledError:
                if not (run.plan and (task := asyncio.current_task())):
                    raise
                task.uncancel()  # a deep report that is stopped still has something to show
                await run.follow(instance)
        if self._as_json:
            print_json(run.summary())
        else:
            print_answer(run)

    def _remember(self, run: str) -> None:
        with suppress(OSError):  # only --continue and --resume need it
            self._memory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._memory.write_text(run)


def _progress(run: Run) -> AbstractContextManager[object]:
    if not sys.stderr.isatty():
        return nullcontext()
    from fourgot_cli.remote.screen import live_progress

    return live_progress(run)
