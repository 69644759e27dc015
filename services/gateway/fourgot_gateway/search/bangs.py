"""External bangs, which send a query to another site."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from fourgot.config import Config
from fourgot.errors import OperatorError
from fourgot.search.modifiers import BangNames
from fourgot.web import urls
from fourgot_gateway.search import bang_lists
from fourgot_gateway.search.bang_lists import DESTINATION, Bang, BangList

FIRST_DOWNLOAD_SECONDS = 1.5  # that a start or a reload waits for a new list; it is used whenever it comes
FRESH_SECONDS = 24 * 3600
RETRY_SECONDS = 300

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


class Bangs:
    def __init__(self, written: Mapping[str, str]) -> None:
        self._written = {name.lower().lstrip("!"): Bang(_checked(name, url)) for name, url in written.items()}
        self.use([])

    def use(self, lists: Sequence[BangList]) -> None:
        """The operator's own bangs come first, then each list in turn, then the built-in ones."""
        self.all = {name: Bang(url) for name, url in BUILT_IN.items()}
        for bangs in (*reversed(lists), self._written):
            self.all |= bangs
        self.names = BangNames(self.all, self._written)
        self._sorted = sorted(self.all)

    def starting_with(self, prefix: str, most: int) -> list[str]:
        first = bisect_left(self._sorted, prefix)
        return [name for name in self._sorted[first : first + most] if name.startswith(prefix)]

    def destination(self, name: str, query: str) -> str:
        """With no query, the site's front page."""
        url, space, unescaped = self.all[name]
        if query or "{query}" not in url:
            return url.replace("{query}", quote(query, safe=unescaped).replace("%20", space))
        return "/" if url.startswith("/") else f"{url.partition(':')[0]}://{urls.split(url)[0]}/"

    def site(self, name: str) -> str:
        return urls.host(self.all[name].url)


@asynccontextmanager
async def load_bangs(data: Path, config: Config) -> AsyncIterator[Bangs]:
    """The bangs of these settings. Lists from URLs are kept fresh until the block ends."""
    bangs, sources = Bangs(config.search.bang), config.search.bangs
    links = [source for source in sources if bang_lists.is_url(source)]
    files = {source: bang_lists.read_file(data / source) for source in sources if source not in links}
    tried = asyncio.Event()

    def use_lists() -> None:
        lists = bang_lists.downloaded | files
        bangs.use([lists[source] for source in sources if source in lists])

    async def keep_fresh() -> None:
        while links:
            worked = await asyncio.gather(*(bang_lists.download(link, config.fetch) for link in links))
            use_lists()
            tried.set()
            await asyncio.sleep(FRESH_SECONDS if all(worked) else RETRY_SECONDS)

    use_lists()
    refreshing = asyncio.create_task(keep_fresh())
    try:
        if set(links) - bang_lists.downloaded.keys():
            with suppress(TimeoutError):
                await asyncio.wait_for(tried.wait(), FIRST_DOWNLOAD_SECONDS)
        yield bangs
    finally:
        refreshing.cancel()


def _checked(name: str, url: str) -> str:
    if not DESTINATION.fullmatch(url):
        raise OperatorError(f'bang "{name}" needs an http or https URL, with {{query}} after its host')
    if len(name.split()) != 1:
        raise OperatorError(f'bang "{name}" needs a name of one word')
    return url
