"""What a provider's error means, from the many ways in which they are written."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from fourgot.service.logs import printable, redact

Kind = Literal[
    "key", "credit", "model", "rate-limit", "overflow", "no-tools", "bad-call",
    "unreachable", "broken", "refused", "empty", "loop", "budget", "silent", "declined",
]  # fmt: skip

MAX_TEXT = 2000

# The first match wins. Limits come before overflow, as Cerebras's rate limit says "too many tokens".
SIGNS: tuple[tuple[Kind, tuple[int, ...], str], ...] = (
    ("overflow", (413,), r"request too large"),
    ("credit", (), r"insufficient_quota"),
    ("rate-limit", (429,), r"rate.limit|per minute|resource_exhausted|high traffic"),
    ("credit", (402,), r"insufficient credits"),
    (
        "overflow",
        (),
        r"context.(length|size|window)|reduce the length|prompt is too long|maximum number of tokens"
        r"|>= n_ctx",
    ),
    ("no-tools", (), r"not support tools|support tool use|enable-auto-tool-choice|requires --jinja"),
    ("bad-call", (), r"failed_generation|tool_use_failed|invalid tool call|tool call validation"),
    ("refused", (), r"moderation|flagged"),
    ("key", (401, 403), r"(invalid|incorrect|wrong|valid).api.key|api key not valid"),
    ("model", (404,), r"model_not_found|model \S+ (does not exist|not found)|not a valid model"),
    ("broken", (0, 408, 409, *range(500, 600)), r"server_error"),
)
WINDOW = re.compile(
    r"(?:limit is |context length is |context size \(|tokens allowed \(|limit |tokens > |>= n_ctx\W+)"
    r"(\d{3,9})",
    re.I,
)
WAIT_HEADERS = {"retry-after-ms": 0.001, "retry-after": 1, "x-ratelimit-reset-tokens-minute": 1}
WAIT_IN_TEXT = re.compile(r"(?:try again in |retryDelay\W+)(?:(\d{1,9})m(?!s))?(\d+(?:\.\d+)?)(m?s)")


class ModelError(Exception):
    """Its text is for the operator: it may quote the provider."""

    def __init__(
        self, kind: Kind, text: str, *, window: int | None = None, wait: float | None = None
    ) -> None:
        super().__init__(printable(redact(text)[:MAX_TEXT]))
        self.kind = kind
        self.window = window  # the context window, if the error states it
        self.wait = wait  # seconds until a retry can succeed, if the error states it


def provider_error(status: int, body: object, headers: Mapping[str, str]) -> ModelError:
    """`status` is 0 for an error that came inside a stream."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        status = status or _status_in(error)
        error = error.get("error", error)
    if isinstance(error, dict):
        status = status or _status_in(error)
        # A failed call is the model's own words, which could look like any other error.
        error = {name: "…" if name == "failed_generation" else value for name, value in error.items()}
    text = error if isinstance(error, str) else _describe(error)
    kind: Kind = next(
        (kind for kind, statuses, sign in SIGNS if status in statuses or re.search(sign, text, re.I)),
        "refused",
    )
    wait, window = _wait(headers, text), WINDOW.search(text)
    if status == 402 and wait is not None:
        kind = "rate-limit"  # OpenRouter: the credit is only reserved by other requests
    said = f"HTTP {status}: {text}" if status else text
    return ModelError(kind, said, window=int(window[1]) if window else None, wait=wait)


def _status_in(error: dict[str, object]) -> int:
    return next((code for name in ("status_code", "code") if isinstance(code := error.get(name), int)), 0)


def _describe(error: object) -> str:
    """The message, then whatever else the provider said."""
    if not isinstance(error, dict) or not isinstance(message := error.get("message"), str):
        return str(error)
    rest = {name: value for name, value in error.items() if name != "message" and value is not None}
    return f"{message} {rest}" if rest else message


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    for name, unit in WAIT_HEADERS.items():
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * unit)
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    if found := WAIT_IN_TEXT.search(text):
        return int(found[1] or 0) * 60 + float(found[2]) / (1000 if found[3] == "ms" else 1)
    return None
