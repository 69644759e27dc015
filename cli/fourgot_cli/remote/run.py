"""What is known of a research run so far."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec

from fourgot.messages.reports import Plan
from fourgot_cli.remote.instance import Instance, ResearchFailed


@dataclass
class Run:
    question: str = ""
    options: dict[str, str] = field(default_factory=dict)  # the API's other parameters
    files: list[Path] = field(default_factory=list)
    on_start: Callable[[str], None] | None = None  # is given the id
    id: str = ""
    url: str = ""
    steps: list[str] = field(default_factory=list)
    plan: Plan | None = None
    job: str = "Researching"
    due: float = 0  # when `job` should be done, by the monotonic clock
    draft: str = ""
    answer: dict[str, Any] = field(default_factory=dict)
    markdown: str = ""

    async def follow(
        self, instance: Instance, report: Callable[[str], Awaitable[None]] | None = None
    ) -> None:
        """Start the run, unless it has an id, and follow it to its end. Cancelling this stops the run."""
        if self.id:
            self.url, self.draft = instance.page_of(self.id), ""
            stream = instance.events(self.id)
        else:
            stream = instance.research({"q": self.question, **self.options}, self.files)
        try:
            async with aclosing(stream) as events:
                async for event in events:
                    if (news := self._hear(event.event, event.data)) and report:
                        await report(news)
        except asyncio.CancelledError:
            if self.id:
                await instance.stop(self.id)
            raise

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "question": self.question,
            "url": self.url,
            "markdown": self.markdown,
            **self.answer,
        }

    def _hear(self, event: str, data: str) -> str:
        match event:
            case "run":
                about = json.loads(data)
                self.id, self.url = about["id"], about["url"]
                if self.on_start:
                    self.on_start(self.id)
            case "plan":
                self.plan = msgspec.json.decode(data, type=Plan)
            case "message":
                self.steps.append(data)
                return data
            case "eta":
                eta = json.loads(data)
                self.job, self.due = eta["job"], monotonic() + eta["seconds"]
                return f"{self.job} (about {eta['seconds']} s)"
            case "delta":
                self.draft += data
            case "reset":
                self.draft = ""
            case "answer":
                self.answer = json.loads(data)
            case "done":
                self.markdown = data
            case "error":
                raise ResearchFailed(data)
        return ""
