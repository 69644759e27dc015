"""Prints a line for each well-known site: its name and its icon. It runs as a child: the pack takes 8 MB."""

import re
import sys

import simple_icons_pack

from fourgot.web import urls

# Sites that the pack's own links do not lead to. A name alone would not do: apple.example is not Apple.
SITES = {
    "archlinux": "archlinux.org", "arxiv": "arxiv.org", "bluesky": "bsky.app", "codeberg": "codeberg.org",
    "debian": "debian.org", "doi": "doi.org", "ebay": "ebay.com ebay.co.uk ebay.de ebay.fr ebay.es",
    "facebook": "facebook.com", "google": "google.com", "imdb": "imdb.com", "instagram": "instagram.com",
    "internetarchive": "archive.org", "mdnwebdocs": "developer.mozilla.org", "medium": "medium.com",
    "newyorktimes": "nytimes.com", "npm": "npmjs.com", "openstreetmap": "openstreetmap.org",
    "pinterest": "pinterest.com", "postgresql": "postgresql.org", "pubmed": "pubmed.ncbi.nlm.nih.gov",
    "reddit": "reddit.com", "rust": "rust-lang.org", "stackexchange": "stackexchange.com",
    "stackoverflow": "stackoverflow.com", "steam": "steampowered.com", "superuser": "superuser.com",
    "askubuntu": "askubuntu.com", "serverfault": "serverfault.com", "theguardian": "theguardian.com",
    "tripadvisor": "tripadvisor.com", "wikimediacommons": "commons.wikimedia.org",
    "wikipedia": "wikipedia.org", "wiktionary": "wiktionary.org", "x": "x.com twitter.com",
    "ycombinator": "ycombinator.com", "youtube": "youtube.com youtu.be",
}  # fmt: skip
PATH = re.compile(r'<path d="([^"]+)"')
LIGHT = 170  # a tile brighter than this, of 255, gets a dark drawing


def sites_of(icon: simple_icons_pack.Icon) -> list[str]:
    """Those above, and any site with the brand's name that its artwork or guidelines come from."""
    name = icon.slug.replace("dot", "")
    domains = (
        domain for link in (icon.source, icon.guidelines or "") for domain in urls.domains(urls.host(link))
    )
    named = [site for site in domains if "." in site and name in (site.split(".")[0], site.replace(".", ""))]
    return named + SITES.get(icon.slug, "").split()


def tile(icon: simple_icons_pack.Icon) -> str:
    red, green, blue = bytes.fromhex(icon.hex)
    ink = "#111" if 0.3 * red + 0.59 * green + 0.11 * blue > LIGHT else "#fff"
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-4 -4 32 32">'
        f'<path fill="#{icon.hex}" d="M-4-4h32v32H-4z"/>'
        f'<path fill="{ink}" d="{PATH.findall(icon.svg)[0]}"/></svg>'
    )


if __name__ == "__main__":
    icons = (each for each in vars(simple_icons_pack).values() if isinstance(each, simple_icons_pack.Icon))
    for icon in icons:
        for site in set(sites_of(icon)):
            sys.stdout.write(f"{site} {tile(icon)}\n")
