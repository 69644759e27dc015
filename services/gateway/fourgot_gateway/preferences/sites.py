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
    words = [word for line in lines for word in re.findall(r"[^\s,;]+", line)]
    for word in words:
        if re.fullmatch(r"[\w-]+", word):  # a rule for "pinterest" would be saved, and match nothing
            raise ValueError(
                f"“{word[:80]}” is not a site. Write one like example.com, or an ending like .gov."
            )
    return [site_name(word) for word in words]


def as_list(rules: Mapping[str, SiteRule], rule: SiteRule) -> str:
    """The sites that have `rule`, as `listed_sites` reads them."""
    return "\n".join(site if "." in site else f".{site}" for site, own in rules.items() if own == rule)


def ruling_site(rules: Mapping[str, SiteRule], host: str) -> str:
    """The site whose rule holds for `host`: itself or a domain above it. Empty if there is none."""
    with suppress(ValueError):
        host = site_name(host)
    while host and host not in rules:
        host = host.partition(".")[2]
    return host
