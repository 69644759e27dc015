"""How to word a request for one model, as learned from the requests that it refused."""

import re
from typing import Any

from msgspec import Struct

from fourgot.config.research import SMALLEST_WINDOW
from fourgot_research.model.errors import ModelError

ESSENTIAL = {"model", "messages", "stream", "tools", "role", "content", "tool_calls", "tool_call_id"}


class Dialect(Struct):
    context_tokens: int | None = None
    tools: bool = True
    thinks_unannounced: bool = False
    dropped: set[str] = set()
    renamed_cap: bool = False
    reasoning_off: bool = False

    def reword(self, body: dict[str, Any]) -> dict[str, Any]:
        body = {**body, "messages": [self._without_dropped(message) for message in body["messages"]]}
        if self.renamed_cap and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if self.reasoning_off and "tools" in body:
            body["reasoning_effort"] = "none"
        return self._without_dropped(body)

    def repair(self, error: ModelError, sent: dict[str, Any]) -> bool:
        """Learn from an error that names a field. False if it names none that could be changed."""
        words = set(re.findall(r"\w+", str(error)))
        fields = {*sent, *(name for message in sent["messages"] for name in message)}
        if {"reasoning_effort", "none"} <= words and "tools" in sent and not self.reasoning_off:
            self.reasoning_off = True
        elif "max_completion_tokens" in words and "max_tokens" in sent:
            self.renamed_cap = True
        elif named := (words & fields) - ESSENTIAL:
            self.dropped |= named
        else:
            return False
        return True

    def shrink(self, error: ModelError, window: int) -> bool:
        """Learn from an overflow. False if the window cannot get any smaller."""
        # An overflow within the stated window means that this text takes more tokens than estimated.
        smaller = min(error.window, window) if error.window else window // 2
        self.context_tokens = max(SMALLEST_WINDOW, smaller if smaller < window else window * 2 // 3)
        return self.context_tokens < window

    def _without_dropped(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if name not in self.dropped}
