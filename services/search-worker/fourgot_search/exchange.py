"""What goes to an upstream, what comes back, and how it can fail."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Literal
from xml.etree import ElementTree

import msgspec
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from fourgot.messages.search import EngineOutcome

LONGEST_DELAY = 365 * 24 * 3600  # a larger number of seconds is a Unix time


class UpstreamError(Exception):
    """`detail` goes after the upstream's name, as in "Bing did not answer in time". It holds no URL."""

    def __init__(
        self,
        outcome: EngineOutcome,
        detail: str,
        retry_after: float | None = None,
        *,
        query_at_fault: bool = False,
    ) -> None:
        super().__init__(detail)
        self.outcome = outcome
        self.detail = detail
        self.retry_after = retry_after
        self.query_at_fault = query_at_fault  # so one visitor's odd query cannot suspend it for everyone


@dataclass(frozen=True)
class Request:
    url: str
    params: Mapping[str, str | int | None] = field(default_factory=dict)  # None leaves one out
    headers: Mapping[str, str] = field(default_factory=dict)
    cookies: Mapping[str, str] = field(default_factory=dict)
    form: dict[str, str] | None = None  # either of these two makes it a POST
    json: Any = None
    browser: bool = False  # look like Chrome, handshake included; otherwise say that we are 4got

    @property
    def method(self) -> Literal["GET", "POST"]:
        return "GET" if self.form is None and self.json is None else "POST"


@dataclass
class Response:
    body: bytes
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    charset: str | None = None  # as the Content-Type header names it
    set_cookies: Sequence[str] = ()  # the Set-Cookie headers, those of redirects included

    @cached_property
    def text(self) -> str:
        return self.body.decode(self.charset or "utf-8-sig", errors="replace")

    @cached_property
    def json(self) -> Any:
        return msgspec.json.decode(self.text)

    @cached_property
    def html(self) -> LexborHTMLParser:
        # Given bytes, the parser looks for the charset in the page itself.
        page = self.text if self.charset else self.body
        return LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS, encoding=True)

    @cached_property
    def xml(self) -> ElementTree.Element:
        return ElementTree.fromstring(self.body.lstrip())  # many feeds start with a blank line

    def raise_for_status(self) -> None:
        if 200 <= self.status < 300:
            return
        retry_after = self.retry_after()
        if self.status in (402, 429) or retry_after is not None:
            raise UpstreamError("rate-limited", f"asked us to slow down (HTTP {self.status})", retry_after)
        if self.status in (401, 403, 451):
            raise UpstreamError("blocked", f"refused the request (HTTP {self.status})")
        if self.status in (400, 413, 414, 422):
            raise UpstreamError(
                "error", f"did not accept this query (HTTP {self.status})", query_at_fault=True
            )
        raise UpstreamError("error", f"failed (HTTP {self.status})")

    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "")
        if value.isdecimal():
            return float(value)
        with suppress(ValueError, OverflowError):
            return max(0, parsedate_to_datetime(value).timestamp() - time.time())
        # GitHub's way, which others have copied. It comes with 403 as well as 429.
        reset = self.headers.get("X-RateLimit-Reset", "")
        if self.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
            return max(0, float(reset) - time.time()) if float(reset) > LONGEST_DELAY else float(reset)
        return None
