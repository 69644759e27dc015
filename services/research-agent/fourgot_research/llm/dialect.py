"""How to word a request for one model, as learned from the requests that it refused, and kept in Redis."""

import hashlib
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct, json
from redis.exceptions import RedisError

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config.research import SMALLEST_WINDOW, ProfileSettings
from fourgot_research.llm.errors import ModelError

REMEMBER_SECONDS = 3600
ESSENTIAL = {"model", "messages", "stream", "tools", "role", "content", "tool_calls", "tool_call_id"}
NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class Dialect(Struct):
    context_tokens: int | None = None
    tools: bool = True
    thinks_unannounced: bool = False
    dropped: set[str] = set()
    renamed_cap: bool = False
    reasoning_off: bool = False
    needs_signatures: bool = False

    def reword(self, body: dict[str, Any]) -> dict[str, Any]:
        body = {**body, "messages": [self._without_dropped(message) for message in body["messages"]]}
        if self.needs_signatures or "gemini" in body["model"]:
            body["messages"] = [_signed(message) for message in body["messages"]]
        if self.renamed_cap and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        if self.reasoning_off and "tools" in body:
            body["reasoning_effort"] = "none"
        return self._without_dropped(body)

    def repair(self, error: ModelError, sent: dict[str, Any]) -> bool:
        """Learn from an error that names a field. False if it names none that could be changed."""
        words = set(re.findall(r"\w+", str(error)))
        fields = {*sent, *(name for message in sent["messages"] for name in message)}
        sent_none = sent.get("reasoning_effort") == "none"
        if self.reasoning_off and sent_none and words & {"reasoning_effort", "none", "medium"}:
            # It takes tools only with reasoning off, and its reasoning cannot be turned off.
            self.reasoning_off = self.tools = False
            error.kind = "no-tools"
            return False
        if {"reasoning_effort", "none"} <= words and "tools" in sent and not sent_none:
            self.reasoning_off = True
        elif sent_none and "none" in words:  # an older Ollama, which calls the field "think"
            self.dropped |= {"reasoning_effort"}
        elif "thought_signature" in words and not self.needs_signatures:
            self.needs_signatures = True
        elif "bound to a different conversation" in str(error) and "reasoning_details" in fields:
            self.dropped |= {"reasoning_details", "reasoning"}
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


async def recall_dialect(bus: Bus, profile: ProfileSettings) -> Dialect:
    with suppress(RedisError):
        if learned := await bus.redis.get(_key(profile)):
            return json.decode(learned, type=Dialect)
    return Dialect()


async def remember_dialect(bus: Bus, profile: ProfileSettings, dialect: Dialect) -> None:
    """Use does not extend its life, since a server may be upgraded."""
    if dialect != Dialect():
        with suppress(RedisError):
            saving = bus.redis.pipeline().set(_key(profile), json.encode(dialect), keepttl=True)
            await saving.expire(_key(profile), REMEMBER_SECONDS, nx=True).execute()


def _key(profile: ProfileSettings) -> str:
    identity = profile.provider, profile.base_url, profile.model, profile.context_tokens, profile.extra_body
    return keys.model_quirks(hashlib.sha256(json.encode(identity)).hexdigest()[:16])


def _signed(message: dict[str, Any]) -> dict[str, Any]:
    """Gemini refuses a turn of calls that it has not signed, such as those that it wrote as text."""
    calls = message.get("tool_calls", [])
    if not calls or "reasoning_details" in message or any("extra_content" in call for call in calls):
        return message
    return message | {"tool_calls": [call | {"extra_content": NO_SIGNATURE} for call in calls]}
