"""The operators in a query. Engines honour them unevenly, so they are also enforced on what comes back."""

import re
from dataclasses import dataclass

from fourgot import urls
from fourgot.messages.search import Result
from fourgot.words import UNSPACED, fold

QUOTES = str.maketrans(dict.fromkeys("“”„«»＂", '"'))
TOKEN = re.compile(
    r"""(?<!\S)(?:
        (?P<minus>-?)site:(?P<site>[^\s"]+)
      | filetype:\.?(?P<filetype>\w+)
      | -"(?P<excluded_phrase>[^"]+)"
      | -(?P<excluded_word>[^\W\d_][^\s"]*)     # a letter first, so that -5 and --force stay as they are
    )(?!\S)
    | (?<!\w)"(?P<phrase>[^"]+)"
    """,
    re.VERBOSE | re.IGNORECASE,
)
PUNCTUATION = re.compile(r"[^\w+#]+|_")


@dataclass(frozen=True)
class Site:
    host: str
    path: str

    def holds(self, url: str) -> bool:
        return self.host in urls.domains(urls.host(url)) and urls.split(url)[1].lower().startswith(self.path)


class Operators:
    def __init__(self, query: str) -> None:
        self.typed = " ".join(query.translate(QUOTES).split())
        self._sites: list[Site] = []
        self._without_sites: list[Site] = []
        self._endings: list[str] = []
        self._excluded: list[str] = []
        self._phrases: list[str] = []
        # The query for engines that know no operators.
        self.terms = " ".join(TOKEN.sub(self._take, self.typed).split())
        if not (self.terms or self._sites or self._endings):  # "-Wall" alone is a search for it
            self.terms, self._excluded, self._without_sites = self.typed, [], []

    def admit(self, result: Result) -> bool:
        if self._sites and not any(site.holds(result.url) for site in self._sites):
            return False
        if self._without_sites and any(site.holds(result.url) for site in self._without_sites):
            return False
        if self._endings:
            files = [urls.split(link)[1].lower() for link in (result.url, result.image)]
            if not any(file.endswith(tuple(self._endings)) for file in [*files, result.pdf and ".pdf"]):
                return False
        if self._excluded:
            seen = _words(f"{result.title} {result.snippet} {''.join(urls.split(result.url)[:2])}")
            return not any(words in seen for words in self._excluded)
        return True

    def phrases_in(self, result: Result) -> int:
        """How many of the quoted phrases a visitor can see in the result."""
        if not self._phrases:
            return 0
        title, snippet = _words(result.title), _words(result.snippet)
        return sum(phrase in title or phrase in snippet for phrase in self._phrases)

    def _take(self, token: re.Match[str]) -> str:
        """Note one operator, and give what is left of it in the plain query."""
        if site := token["site"]:
            sites = self._without_sites if token["minus"] else self._sites
            sites.append(Site(urls.host(site).lstrip("*."), urls.split(site)[1].lower().rstrip("/*")))
        elif filetype := token["filetype"]:
            self._endings.append(f".{filetype.lower()}")
        elif (
            wanted := _needle(token["phrase"] or token["excluded_phrase"] or token["excluded_word"])
        ).strip():
            (self._phrases if token["phrase"] else self._excluded).append(wanted)
        return token[0] if token["phrase"] else ""


def _words(text: str) -> str:
    """`text` with one space around each word, so that `in` matches whole words."""
    return f" {PUNCTUATION.sub(' ', fold(text)).strip()} "


def _needle(text: str) -> str:
    return _words(text).strip() if UNSPACED.search(text) else _words(text)
