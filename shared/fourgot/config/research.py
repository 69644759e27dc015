"""Settings of the research agent."""

from typing import Annotated, Any, Literal

import msgspec

from fourgot.config.mcp import McpServerSettings
from fourgot.config.values import Count, HttpUrl, Positive, Seconds, Secret, Section, Tier

Provider = Literal["cerebras", "openrouter", "ollama", "openai", "groq", "gemini", "custom"]

SMALLEST_WINDOW = 2048


class ResearchSettings(Section, frozen=True):
    enabled: bool = True
    require: Tier | None = None
    mode: Literal["lua", "bash"] = "lua"
    provider: Provider | None = None
    model: str | None = None
    api_key: Secret | None = None
    base_url: HttpUrl | None = None
    extra_body: str = "{}"
    context_tokens: Annotated[int, msgspec.Meta(ge=SMALLEST_WINDOW)] | None = None
    max_output_tokens: Positive = 3000
    max_runtime_seconds: Seconds = 60
    max_steps: Positive = 6
    max_concurrent_runs: Positive = 20
    tokens_per_day: Count = 1_000_000
    keep_days: Positive = 30
    mcp_server: dict[str, McpServerSettings] = {}

    def __post_init__(self) -> None:
        if self.mode == "bash" and self.require is None:
            raise ValueError('mode "bash" gives a shell to whoever can start research; add require "admin"')
        if self.provider == "custom" and not self.base_url:
            raise ValueError('provider "custom" needs a base-url, such as "http://localhost:8000/v1"')
        if self.provider in ("custom", "ollama") and not self.model:
            raise ValueError(f'provider "{self.provider}" needs a model: the name that your server gives it')
        self.extra_fields()

    def extra_fields(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode(self.extra_body, type=dict[str, Any])
        except msgspec.DecodeError:
            raise ValueError('extra-body must be a JSON object, such as r#"{"temperature": 0.2}"#') from None
