"""Site rules, and sites as people write them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import get_args

from fourgot.messages.search import SiteRule

RULES: tuple[SiteRule, ...] = get_args(SiteRule)
DONE = {"pin": "pinned", "raise": "raised", "lower": "lowered", "block": "blocked"}

MAX_WRITTEN = 300  # characters: room for any host, and what follows it does not count
SITE = re.compile(r"(?=.{1,253}\Z)[a-z0-9_-]+(\.[a-z0-9_-]+)*")
WRITTEN = re.compile(r"(?:[a-z*]+://)?[*.]*(?:www\.)?([^/?#]*?)\.?(?::\d+)?(?:[/?#].*)?")


def site_name(written: str) -> str:
    """`example.com` for "https://www.Example.com/page" or "*://*.example.com/*". Else ValueError."""
    match = WRITTEN.fullmatch(written[:MAX_WRITTEN].strip("\"'“”‘’ ").lower())
    try:
        name = match[1].encode("idna").decode() if match else ""
    except UnicodeError:
        name = ""
    if not SITE.fullmatch(name):
        raise ValueError(f"“{written[:80]}” is not a site. Write one like example.com.")
    return name


def listed_sites(text: str) -> list[str]:
    """The sites in a pasted list. Lines that begin with # are comments."""
    lines = (line for line in text.replace("\ufeff", "").splitlines() if not line.lstrip().startswith("#"))
    return [site_name(word) for line in lines for word in re.findall(r"[^\s,;]+", line)]


def ruling_site(rules: Mapping[str, SiteRule], host: str) -> str:
    """The site whose rule holds for `host`: itself or a domain above it. Empty if there is none."""
    with suppress(ValueError):
        host = site_name(host)
    while host and host not in rules:
        host = host.partition(".")[2]
    return host
