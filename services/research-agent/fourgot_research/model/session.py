"""The model as one run sees it: how much fits, what to send, and what an error teaches."""

from __future__ import annotations

import re
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from fourgot.config.research import ResearchSettings
from fourgot_research.model.dialect import Dialect
from fourgot_research.model.errors import ModelError
from fourgot_research.model.probing import Abilities
from fourgot_research.model.reply import Message, Reply
from fourgot_research.model.text import thinks_unannounced

if TYPE_CHECKING:
    from fourgot_research.model.endpoint import Endpoint

BYTES_PER_TOKEN = 3.5  # English takes about 4.3; an overflow corrects the estimate for denser text
LISTED_MODELS = 20
THINKS_UNANNOUNCED = re.compile(r"\br1\b|qwq|thinking", re.I)  # their templates open <think> themselves


class Model:
    def __init__(
        self, endpoint: Endpoint, settings: ResearchSettings, abilities: Abilities, dialect: Dialect
    ) -> None:
        self.endpoint = endpoint
        self.dialect = dialect
        self._settings = settings
        self.abilities = abilities

    @property
    def window(self) -> int:
        stated = self._settings.context_tokens or self.abilities.context_tokens
        stated = stated or self.endpoint.defaults.context_tokens
        return min(stated, self.dialect.context_tokens or stated)

    @property
    def output_tokens(self) -> int:
        return min(self._settings.max_output_tokens, self.window // 4)

    @property
    def prompt_bytes(self) -> int:
        return int((self.window - self.output_tokens) * BYTES_PER_TOKEN)

    @property
    def calls_tools(self) -> bool:
        return self.abilities.tools and self.dialect.tools

    def request(self, messages: list[Message], tools: list[Message]) -> dict[str, Any]:
        defaults = self.endpoint.defaults
        optional = {defaults.output_cap: self.output_tokens, **defaults.body, **self._settings.extra_fields()}
        essential = {"model": self.endpoint.model, "messages": messages, "stream": True}
        return self.dialect.reword(optional | essential | ({"tools": tools} if tools else {}))

    def new_reply(self) -> Reply:
        return Reply(self.dialect.thinks_unannounced or bool(THINKS_UNANNOUNCED.search(self.endpoint.model)))

    async def complete(self, request: dict[str, Any], reply: Reply) -> None:
        try:
            await self.endpoint.complete(request, reply)
        except ModelError as error:
            if error.kind == "model":
                raise ModelError("model", f"{await self.what_exists()} ({error})") from None
            if error.kind == "no-tools":
                self.dialect.tools = False
            raise
        self.dialect.thinks_unannounced |= thinks_unannounced(reply.content)

    def mend(self, error: ModelError, request: dict[str, Any]) -> bool:
        """Whether `error` has taught something that makes the request worth another try."""
        if error.kind == "overflow":
            return self.dialect.shrink(error, self.window)
        return error.kind == "refused" and self.dialect.repair(error, request)

    async def what_exists(self) -> str:
        wanted = self.endpoint.model
        if not (offered := await self.endpoint.models()):
            return f'The provider has no model "{wanted}" and lists none; check base-url.'
        nearest = get_close_matches(wanted, offered, LISTED_MODELS, cutoff=0)
        more = f" and {len(offered) - len(nearest)} more" if len(offered) > len(nearest) else ""
        return f'The provider has no model "{wanted}". It offers {", ".join(nearest)}{more}.'
