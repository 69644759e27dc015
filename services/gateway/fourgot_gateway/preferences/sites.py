"""Site rules, and lists of sites as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import get_args

from fourgot.messages.search import SiteRule
from fourgot.web.sites import HOST, site_pattern
from fourgot_gateway.i18n import _

RULES: tuple[SiteRule, ...] = get_args(SiteRule)
SITE_OPERATOR = re.compile(r"(?:^|(?<=[\s,;])|\bOR\s+)-?(?i:site):\s*")  # as in a query
SEPARATOR = re.compile(r"[,;]*(?:\s+|$)")


def is_site(pattern: str) -> bool:
    return bool(HOST.fullmatch(pattern.partition("/")[0])) and pattern.isprintable()


def listed_sites(text: str) -> list[str]:
    """The sites in a pasted list. Lines that begin with # are comments."""
    lines = (line for line in text.replace("\ufeff", "").splitlines() if not line.lstrip().startswith("#"))
    lines = (SITE_OPERATOR.sub(" ", line) for line in lines)
    words = [word for line in lines for part in SEPARATOR.split(line) for word in _split_hosts(part) if word]
    return [one_site(word) for word in words]


def one_site(written: str) -> str:
    """Its pattern. Raises ValueError."""
    word = SITE_OPERATOR.sub("", written)
    with suppress(ValueError):
        if not re.fullmatch(r"[\w-]+", word):  # a rule for "pinterest" would be saved, and match nothing
            return site_pattern(word)
    raise ValueError(
        _("“%(text)s” is not a site. Write one like example.com, or an ending like .gov.", text=written[:80])
    )


def as_list(sites: Iterable[str]) -> str:
    """As `listed_sites` reads them."""
    return "\n".join(f".{site}" if re.fullmatch(r"[\w-]+", site) else site for site in sites)


def _split_hosts(text: str) -> list[str]:
    """A comma with no space after it may belong to a path, unless a site follows."""
    return re.split(r"[,;](?=[\w*]+://|[\w*-]+\.[\w*.-]+(?:[/,;]|$))" if "/" in text else "[,;]", text)
