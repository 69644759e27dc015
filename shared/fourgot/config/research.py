"""Settings of the research agent."""

from typing import Literal

from fourgot.config.mcp import McpServerSettings
from fourgot.config.values import Count, HttpUrl, Positive, Seconds, Secret, Section, Tier

Provider = Literal["cerebras", "openrouter", "ollama", "openai", "groq", "gemini", "custom"]


class ResearchSettings(Section, frozen=True):
    enabled: bool = True
    require: Tier | None = None
    mode: Literal["lua", "bash"] = "lua"
    provider: Provider | None = None
    model: str | None = None
    api_key: Secret | None = None
    base_url: HttpUrl | None = None
    context_tokens: Positive | None = None
    max_runtime_seconds: Seconds = 60
    max_steps: Positive = 6
    max_concurrent_runs: Positive = 20
    tokens_per_day: Count = 1_000_000
    keep_days: Positive = 30
    mcp_server: dict[str, McpServerSettings] = {}

    def __post_init__(self) -> None:
        if self.mode == "bash" and self.require is None:
            raise ValueError('mode "bash" gives a shell to whoever can start research; add require "admin"')
