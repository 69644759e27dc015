"""Site rules, and lists of sites as people write them."""

import re
from collections.abc import Iterable
from typing import get_args

from fourgot.messages.search import SiteRule
from fourgot.web.sites import HOST, site_pattern

RULES: tuple[SiteRule, ...] = get_args(SiteRule)
DONE = {"pin": "pinned", "raise": "raised", "lower": "lowered", "block": "blocked"}
SEPARATOR = re.compile(r"[,;]*(?:\s+|$)")


def is_site(pattern: str) -> bool:
    return bool(HOST.fullmatch(pattern.partition("/")[0])) and pattern.isprintable()


def listed_sites(text: str) -> list[str]:
    """The sites in a pasted list. Lines that begin with # are comments."""
    lines = (line for line in text.replace("\ufeff", "").splitlines() if not line.lstrip().startswith("#"))
    words = [word for line in lines for part in SEPARATOR.split(line) for word in _split_hosts(part) if word]
    for word in words:
        if re.fullmatch(r"[\w-]+", word):  # a rule for "pinterest" would be saved, and match nothing
            raise ValueError(
                f"“{word[:80]}” is not a site. Write one like example.com, or an ending like .gov."
            )
    return [site_pattern(word) for word in words]


def as_list(sites: Iterable[str]) -> str:
    """As `listed_sites` reads them."""
    return "\n".join(f".{site}" if re.fullmatch(r"[\w-]+", site) else site for site in sites)


def _split_hosts(text: str) -> list[str]:
    """A comma with no space after it may belong to a path, unless a site follows."""
    return re.split(r"[,;](?=[\w*]+://|[\w*-]+\.[\w*.-]+(?:[/,;]|$))" if "/" in text else "[,;]", text)
