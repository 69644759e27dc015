"""When two links are the same page, and which site a link belongs to."""

import re
from contextlib import suppress
from posixpath import normpath
from unicodedata import normalize
from urllib.parse import unquote

# As in browsers, a backslash ends the host, and what stands before an @ is not part of it.
PARTS = re.compile(r"(?:[a-zA-Z*]+://)?(?:[^/\\?#]*@)?([^/\\?#]*)([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
PORT = re.compile(r":\d*\Z")
TRACKING = re.compile(
    r"(utm_\w+|mtm_\w+|pk_(campaign|kwd|source|medium)|[dg]clid|gclsrc|[gw]braid|gad_source|srsltid|_ga|_gl"
    r"|fbclid|igshid|msclkid|msockid|yclid|ysclid|twclid|ttclid|mc_[ce]id|_hs(enc|mi)|mkt_tok|ref_src)(=|$)"
)
# Most links are spelt in the one way already: no port, query, escape or dot at the start of a segment.
PLAIN = re.compile(r"https?://(?:www\.)?+([a-z0-9.-]*[a-z0-9](?:/[\w-][\w.-]*)*)/?", re.ASCII)
ESCAPED_DELIMITER = re.compile(r"%(2[35bf6]|3[df])", re.IGNORECASE)  # # % + / & = ?


def split(url: str) -> tuple[str, str, str, str]:
    """Host with port, path, query and fragment. Many times faster than urlsplit, and it cannot raise."""
    return PARTS.match(url).groups()  # type: ignore[union-attr, return-value]


def host(url: str) -> str:
    """A link's host, in lower case and ASCII, without www. or a port."""
    name = split(url)[0]
    return _plain_host(PORT.sub("", name) if ":" in name else name)


def domains(name: str) -> list[str]:
    """A host and each domain above it, the most specific first."""
    labels = name.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]


def identity(url: str) -> str:
    """The same for all spellings of a page's address, with or without www., an anchor or tracking."""
    if plain := PLAIN.fullmatch(url):
        return f"{plain[1]}?#"
    name, path, query, fragment = split(url)
    name, colon, port = name.partition(":")
    if colon and port not in ("", "443" if url[:5].lower() == "https" else "80"):
        name += colon + port
    path = unescape(path).replace("%2B", "+").replace("%26", "&").replace("%3D", "=")
    if "/." in path:
        path = normpath(path)
    if query:
        pairs = (pair for pair in unescape(query).replace(" ", "+").split("&") if pair)
        kept = sorted((pair for pair in pairs if not TRACKING.match(pair)), key=lambda p: p.partition("=")[0])
        query = "&".join(kept).replace("%2F", "/").replace("%3F", "?")
    # A single-page app keeps its route in the fragment: #/inbox, #!/inbox.
    route = unescape(fragment).strip("!/") if fragment.startswith(("/", "!")) else ""
    return f"{_plain_host(name)}{path.removesuffix('/')}?{query}#{route}"


def unescape(part: str) -> str:
    """Undo percent-encoding, except of the signs that would then mean something else."""
    if "%" in part:
        protected = ESCAPED_DELIMITER.sub(lambda escape: f"%25{escape[1].upper()}", part)
        part = unquote(protected, errors="backslashreplace")
    return normalize("NFC", part)


def _plain_host(name: str) -> str:
    name = name.lower().removesuffix(".").removeprefix("www.")
    if not name.isascii():
        with suppress(UnicodeError):
            return name.encode("idna").decode()
    return name
