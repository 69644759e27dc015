"""Lists of bangs in Kagi's or DuckDuckGo's format, from a file or a URL."""

import json
import logging
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct, ValidationError, convert

from fourgot.config.fetch import FetchSettings
from fourgot.errors import OperatorError
from fourgot.web.guarded import FetchError, GuardedClient
from fourgot.web.outbound import trusting
from fourgot.web.urls import split

log = logging.getLogger(__name__)

MAX_BYTES = 20 * 1024**2
# A query that could choose the host would make a bang an open redirect.
DESTINATION = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?([/?#]\S*)?")
OWN_SEARCH = re.compile(r"/(?:search)?\?q=")  # a search on the list's own engine, which becomes one here
NOT_A_LIST = "is not a JSON list of bangs, each with a trigger `t` and a URL `u`"


class Bang(NamedTuple):
    url: str  # with {query}; it begins with / if it leads to this instance
    space: str = "%20"
    unescaped: str = ""  # signs of the query that stay as they are


class Entry(Struct):
    t: str
    u: str
    ts: list[str] = []  # more triggers
    fmt: list[str] | None = None
    x: str = ""  # a regular expression that takes the query apart


BangList = dict[str, Bang]

# By URL. They outlive a reload, and stay in use while their server is down.
downloaded: dict[str, BangList] = {}


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def read_file(path: Path) -> BangList:
    try:
        with path.open("rb") as file:
            return parse(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise OperatorError(f"bangs: cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise OperatorError(f"bangs: {path} {error}") from None


async def download(url: str, settings: FetchSettings) -> bool:
    """Fetch a list into `downloaded`, and say whether that worked."""
    server = split(url)[0]
    try:
        async with GuardedClient(trusting(url, settings)) as client:
            downloaded[url] = parse((await client.get(url, max_bytes=MAX_BYTES)).body)
    except (FetchError, ValueError) as error:
        log.warning("could not get a list of bangs", extra={"server": server, "reason": str(error)})
        return False
    return True


def parse(content: bytes) -> BangList:
    """An entry that cannot be used here costs only itself. Raises ValueError if none can."""
    if len(content) > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES // 1024**2} MB")
    try:
        items = convert(json.loads(content), list[object])
    except (json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"is not valid JSON in UTF-8: {error}") from None
    except (ValidationError, RecursionError):
        raise ValueError(NOT_A_LIST) from None
    bangs: BangList = {}
    for item in items:
        try:
            entry = convert(
                {key: value for key, value in convert(item, dict).items() if value is not None}, Entry
            )
        except ValidationError:
            continue
        if bang := _bang(entry):
            for trigger in (entry.t, *entry.ts):
                bangs.setdefault(trigger.strip().lstrip("!").lower(), bang)
    bangs.pop("", None)
    if items and not bangs:
        raise ValueError(NOT_A_LIST)
    return bangs


def _bang(entry: Entry) -> Bang | None:
    parts = entry.u.strip().split("{{{s}}}")
    url = "{query}".join(quote(part, safe="%/:?#[]@!$&'()*+,;=", errors="replace") for part in parts)
    if own := OWN_SEARCH.match(url):
        url = f"/search?q={url[own.end() :]}"
    if entry.x or not (own or DESTINATION.fullmatch(url)):
        return None
    if entry.fmt is None:
        return Bang(url, "+")  # Kagi's default is all flags
    space = "+" if "url_encode_space_to_plus" in entry.fmt else "%20"
    return Bang(url, space, "" if "url_encode_placeholder" in entry.fmt else "/:?#@&=+,;")
