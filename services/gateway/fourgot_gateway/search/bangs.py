"""External bangs, which send a query to another site."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

from aiohttp import web

from fourgot.errors import OperatorError

BUILT_IN = {
    "a": "https://www.amazon.com/s?k={query}",
    "archive": "https://archive.org/search?query={query}",
    "arxiv": "https://arxiv.org/search/?searchtype=all&query={query}",
    "aw": "https://wiki.archlinux.org/index.php?search={query}",
    "b": "https://www.bing.com/search?q={query}",
    "bc": "https://bandcamp.com/search?q={query}",
    "brave": "https://search.brave.com/search?q={query}",
    "bsky": "https://bsky.app/search?q={query}",
    "caniuse": "https://caniuse.com/?search={query}",
    "ddg": "https://duckduckgo.com/?q={query}",
    "deepl": "https://www.deepl.com/translator#auto/en/{query}",
    "dict": "https://www.merriam-webster.com/dictionary/{query}",
    "discogs": "https://www.discogs.com/search/?q={query}",
    "e": "https://www.ebay.com/sch/i.html?_nkw={query}",
    "etsy": "https://www.etsy.com/search?q={query}",
    "g": "https://www.google.com/search?q={query}",
    "gh": "https://github.com/search?q={query}",
    "gi": "https://images.google.com/search?tbm=isch&q={query}",
    "gl": "https://gitlab.com/search?search={query}",
    "gm": "https://maps.google.com/maps?q={query}",
    "gn": "https://news.google.com/search?q={query}",
    "gr": "https://www.goodreads.com/search?q={query}",
    "gs": "https://scholar.google.com/scholar?q={query}",
    "gt": "https://translate.google.com/?sl=auto&text={query}",
    "hn": "https://hn.algolia.com/?q={query}",
    "imdb": "https://www.imdb.com/find/?q={query}",
    "kagi": "https://kagi.com/search?q={query}",
    "li": "https://www.linkedin.com/search/results/all/?keywords={query}",
    "man": "https://manpages.debian.org/jump?q={query}",
    "mdn": "https://developer.mozilla.org/en-US/search?q={query}",
    "mojeek": "https://www.mojeek.com/search?q={query}",
    "ol": "https://openlibrary.org/search?q={query}",
    "osm": "https://www.openstreetmap.org/search?query={query}",
    "pg": "https://www.postgresql.org/search/?q={query}",
    "php": "https://www.php.net/search.php?pattern={query}",
    "pubmed": "https://pubmed.ncbi.nlm.nih.gov/?term={query}",
    "py": "https://docs.python.org/3/search.html?q={query}",
    "r": "https://www.reddit.com/search/?q={query}",
    "rt": "https://www.rottentomatoes.com/search?search={query}",
    "rust": "https://doc.rust-lang.org/std/?search={query}",
    "so": "https://stackoverflow.com/search?q={query}",
    "sp": "https://www.startpage.com/do/search?query={query}",
    "spotify": "https://open.spotify.com/search/{query}",
    "steam": "https://store.steampowered.com/search/?term={query}",
    "tmdb": "https://www.themoviedb.org/search?query={query}",
    "w": "https://en.wikipedia.org/wiki/Special:Search?search={query}",
    "wa": "https://www.wolframalpha.com/input?i={query}",
    "wayback": "https://web.archive.org/web/*/{query}",
    "wd": "https://www.wikidata.org/w/index.php?search={query}",
    "wt": "https://en.wiktionary.org/wiki/Special:Search?search={query}",
    "x": "https://x.com/search?q={query}",
    "yt": "https://www.youtube.com/results?search_query={query}",
}
# A query that could choose the host would make a bang an open redirect.
DESTINATION = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?#]\S*)?")


class Bangs:
    def __init__(self, written: Mapping[str, str]) -> None:
        self.operators = {name.lower().lstrip("!"): _checked(name, url) for name, url in written.items()}
        self.all = BUILT_IN | self.operators

    def destination(self, name: str, query: str) -> str:
        """With no query, the site's front page."""
        url = self.all[name]
        if query or "{query}" not in url:
            return url.replace("{query}", quote(query, safe=""))
        return "{}://{}/".format(*urlsplit(url))

    def site(self, name: str) -> str:
        return urlsplit(self.all[name]).netloc.removeprefix("www.")


BANGS = web.AppKey("bangs", Bangs)


def _checked(name: str, url: str) -> str:
    if not DESTINATION.fullmatch(url):
        raise OperatorError(f'bang "{name}" needs an http or https URL, with {{query}} after its host')
    if len(name.split()) != 1:
        raise OperatorError(f'bang "{name}" needs a name of one word')
    return url
