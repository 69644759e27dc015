"""When two links are the same page, and which site a link belongs to."""

import re
from contextlib import suppress

PARTS = re.compile(r"(?:[a-zA-Z]+://)?([^/?#]*)([^?#]*)\??([^#]*)")
TRACKING = re.compile(
    r"(utm_\w+|mtm_\w+|pk_(campaign|kwd|source|medium)|[dg]clid|gclsrc|[gw]braid|gad_source|srsltid|_ga|_gl"
    r"|fbclid|igshid|msclkid|msockid|yclid|ysclid|twclid|ttclid|mc_[ce]id|_hs(enc|mi)|mkt_tok|ref_src)(=|$)"
)


def split(url: str) -> tuple[str, str, str]:
    """Authority, path and query. Many times faster than urlsplit, and it cannot raise."""
    return PARTS.match(url).groups()  # type: ignore[union-attr, return-value]


def identity(url: str) -> str:
    """The same for links that differ only by scheme, www., trailing slash, fragment or tracking."""
    authority, path, query = split(url)
    if query:
        query = "&".join(pair for pair in query.split("&") if not TRACKING.match(pair))
    return f"{authority.lower().removeprefix('www.')}{path.removesuffix('/')}?{query}"


def host(url: str) -> str:
    """The host of a link, or of a site as people write it: `https://www.Example.com/`, `*.edu`."""
    name = split(url.strip())[0].rpartition("@")[2].lower()
    name = re.sub(r":\d*$", "", name).strip("*.").removeprefix("www.")
    if not name.isascii():
        with suppress(UnicodeError):
            return name.encode("idna").decode()
    return name


def domains(url: str) -> list[str]:
    """A link's host and each domain above it, the most specific first."""
    labels = host(url).split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]
