"""What is known about each provider before it has been asked anything."""

from dataclasses import dataclass, field, replace
from typing import Any

from fourgot.config.research import Provider


@dataclass(frozen=True)
class Defaults:
    base_url: str = ""
    model: str = ""
    context_tokens: int = 16_384
    hosted: bool = True  # needs a key; any other server is asked about its window and its tools
    body: dict[str, Any] = field(default_factory=dict)
    output_cap: str = "max_tokens"


# Without it these report no usage, and what a model spends on hidden thinking cannot be estimated.
WITH_USAGE = {"stream_options": {"include_usage": True}}
# Left to themselves, Gemini and Ollama think, which can use up the whole output.
THINK_LITTLE = {"reasoning_effort": "low"}
OLLAMA_BODY = {"reasoning_effort": "none", "temperature": 0.2}

PROVIDERS: dict[Provider, Defaults] = {
    "cerebras": Defaults("https://api.cerebras.ai/v1", "gpt-oss-120b", 65_536),
    "openrouter": Defaults("https://openrouter.ai/api/v1", "~anthropic/claude-sonnet-latest", 128_000),
    # The free plan's 8,000 tokens a minute also cap a single request.
    "groq": Defaults("https://api.groq.com/openai/v1", "openai/gpt-oss-120b", 8_000),
    "gemini": Defaults(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-flash-latest",
        128_000,
        body=THINK_LITTLE,
    ),
    "openai": Defaults(
        "https://api.openai.com/v1",
        "gpt-5.6-terra",
        128_000,
        body=WITH_USAGE,
        output_cap="max_completion_tokens",
    ),
    "ollama": Defaults("http://localhost:11434/v1", context_tokens=4096, hosted=False, body=OLLAMA_BODY),
    "custom": Defaults(hosted=False),
}


def defaults_for(provider: Provider, model: str) -> Defaults:
    defaults = PROVIDERS[provider]
    always_thinks = provider == "ollama" and "gpt-oss" in model  # and takes "none" for its usual effort
    return replace(defaults, body=defaults.body | THINK_LITTLE) if always_thinks else defaults
