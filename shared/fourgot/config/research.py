"""Settings of the research agent."""

import re
from typing import Annotated, Any, Literal

import msgspec

from fourgot.config.mcp import McpServerSettings
from fourgot.config.values import Count, HttpUrl, Positive, Seconds, Secret, Section
from fourgot.tiers import Requirement

Provider = Literal["cerebras", "openrouter", "ollama", "openai", "groq", "gemini", "custom"]

SMALLEST_WINDOW = 2048
DEFAULT_PROFILE = "default"
PROFILE_NAME = re.compile(r"[\w.-]{1,40}")


class ProfileSettings(Section, frozen=True):
    """A language model, its limits, and who may use it. With no provider, research quotes."""

    require: Requirement | None = None
    provider: Provider | None = None
    model: str | None = None
    api_key: Secret | None = None
    base_url: HttpUrl | None = None
    extra_body: str = "{}"
    context_tokens: Annotated[int, msgspec.Meta(ge=SMALLEST_WINDOW)] | None = None
    max_output_tokens: Positive = 3000
    max_runtime_seconds: Seconds = 60
    max_silence_seconds: Seconds | None = None
    max_steps: Positive = 6
    tokens_per_day: Count = 0
    fallback: str | None = None
    fallback_private_data: bool = False

    def __post_init__(self) -> None:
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


class DeepSettings(Section, frozen=True):
    enabled: bool = True
    require: Requirement | None = None
    max_runtime_seconds: Seconds = 600
    max_tokens: Positive = 200_000
    max_pages: Annotated[int, msgspec.Meta(ge=1, le=40)] = 40


class ResearchSettings(ProfileSettings, frozen=True):
    """Also the profile "default". Its `require` and `tokens-per-day` cover all profiles."""

    enabled: bool = True
    mode: Literal["lua", "bash"] = "lua"
    max_concurrent_runs: Positive = 20
    tokens_per_day: Count = 1_000_000
    keep_days: Positive = 30
    stored_upload_megabytes: Positive = 200
    profile: dict[str, ProfileSettings] = {}
    deep: DeepSettings = DeepSettings()
    mcp_server: dict[str, McpServerSettings] = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mode == "bash" and self.require in (None, "anyone"):
            raise ValueError('mode "bash" gives a shell to whoever can start research; add require "admin"')
        for name in self.profile:
            if name == DEFAULT_PROFILE:
                raise ValueError('the settings of profile "default" go directly in ai-research')
            if not PROFILE_NAME.fullmatch(name):
                raise ValueError(f'profile "{name}": a name is up to 40 letters, digits, ".", "-" and "_"')
        for name in self.profiles():
            self.fallback_chain(name)

    def profiles(self) -> dict[str, ProfileSettings]:
        return {DEFAULT_PROFILE: self, **self.profile}

    def fallback_chain(self, name: str) -> list[str]:
        """The profile, its fallback, the fallback of that, and so on."""
        profiles, chain = self.profiles(), [name]
        while (fallback := profiles[chain[-1]].fallback) is not None:
            if fallback not in profiles:
                known = ", ".join(profiles)
                raise ValueError(f'fallback "{fallback}" of "{chain[-1]}" is no profile; choose from {known}')
            if fallback in chain:
                raise ValueError(f"the fallbacks form a loop ({' > '.join([*chain, fallback])}); remove one")
            chain.append(fallback)
        return chain
