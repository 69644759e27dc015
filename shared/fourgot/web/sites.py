"""Sites as people write them in rules, lenses and `site:`: `a.example`, `a.example/blog`, `pinterest.*`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from fourgot.web import urls

MAX_LENGTH = 300
HOST = re.compile(r"(?=.{1,253}\Z)(?=.*[^*.])[a-z0-9_*-]+(\.[a-z0-9_*-]+)*")


def site_pattern(written: str) -> str:
    """`a.example/blog` for "https://www.A.example/blog/" or "*://*.a.example/blog/*". Else ValueError."""
    text = written.strip("\"'“”‘’ \t").lower().removeprefix("site:")
    name = urls.host(text).removeprefix("*.").lstrip(".").removeprefix("www.")
    path = _path(text).removesuffix("/*").rstrip("/")
    if len(text) > MAX_LENGTH or not HOST.fullmatch(name) or not text.isprintable() or " " in text:
        raise ValueError(f"“{written[:80]}” is not a site. Write one like example.com or example.com/blog.")
    return name + path.replace(" ", "%20")


class Sites:
    """Patterns from `site_pattern`. Each covers its subdomains and the pages below its path."""

    def __init__(self, patterns: Iterable[str]) -> None:
        # By host, so that a long list costs a link only a few look-ups. Hosts with a wildcard go under "*".
        self._hosts = set(patterns)
        self._by_host: dict[str, list[tuple[str, str, str]]] = {}
        for pattern in [pattern for pattern in self._hosts if "/" in pattern or "*" in pattern]:
            name, slash, path = pattern.partition("/")
            glob = (slash + path).replace("%20", " ").replace("[", "[[]").replace("?", "[?]")
            self._by_host.setdefault("*" if "*" in name else name, []).append((pattern, name, glob))

    def __bool__(self) -> bool:
        return bool(self._hosts)

    def match(self, url: str) -> str | None:
        """The most specific pattern that covers `url`, which is the longest."""
        if not self._hosts:
            return None
        domains = urls.domains(urls.host(url))
        found = [domain for domain in domains if domain in self._hosts] + [
            pattern
            for key in (*domains, "*")
            for pattern, name, glob in self._by_host.get(key, ())
            if (key != "*" or any(fnmatchcase(domain, name) for domain in domains))
            and (not glob or _is_below(_path(url.lower()), glob))
        ]
        return max(sorted(found), key=lambda pattern: len(pattern) - pattern.count("*"), default=None)


def _path(url: str) -> str:
    """With the query, and with the fragment if that is a single-page app's route."""
    _, path, query, fragment = urls.split(url)
    rest = (f"?{query}" if query else "") + (f"#{fragment}" if fragment.startswith(("/", "!")) else "")
    return urls.unescape((path or "/") + rest if rest else path).lower()


def _is_below(path: str, glob: str) -> bool:
    """/blog covers /blog/2026 and /blog?page=2, but not /blogger."""
    return fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}[/?&#]*")
