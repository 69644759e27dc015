"""A panel with Wikipedia's summary, when the query is the name of an article."""

import re
from urllib.parse import quote

from msgspec import Struct, json

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.engines import Request, Response
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._upstream import Upstream

MAX_LENGTH = 80
MAX_WORDS = 5
ASKING = re.compile(r"^(?:who (?:is|was)|what (?:are|was)|define) | wiki(?:pedia)?$")
NOT_A_TITLE = re.compile(r"""["<>{}\[\]|=*^%]|\w:\S|(?:^| )-|^(?:how|why) |^[\W\d]*$""")


class Thumbnail(Struct):
    source: str = ""


class Summary(Struct):
    type: str
    title: str
    extract: str = ""
    description: str = ""
    thumbnail: Thumbnail | None = None


def recognise(query: Query) -> str | None:
    if len(query.text) > MAX_LENGTH:
        return None
    name = ASKING.sub("", query.text)
    return None if name.count(" ") >= MAX_WORDS or NOT_A_TITLE.search(name) else name


async def answer(name: str, params: Params, upstream: Upstream) -> InstantAnswer | None:
    language = params.language.partition("-")[0].lower()
    site = f"https://{language if re.fullmatch('[a-z]{2}', language) else 'en'}.wikipedia.org"
    # Titles are case-sensitive and queries are not, so the title is looked up first.
    query = {"action": "opensearch", "search": name, "limit": "5", "namespace": "0"}
    titles = await upstream.read(Request(f"{site}/w/api.php", query), _parse_titles)
    if not (title := next((title for title in titles if _plain(title) == _plain(name)), None)):
        return None
    url = f"{site}/api/rest_v1/page/summary/{_path(title)}"
    summary = await upstream.read(Request(url), lambda reply: json.decode(reply.text, type=Summary))
    if summary.type != "standard" or not summary.extract:
        return None
    image = summary.thumbnail.source if summary.thumbnail else ""
    return InstantAnswer(
        "wikipedia",
        summary.extract,
        title=summary.title,
        note=summary.description,
        url=f"{site}/wiki/{_path(summary.title)}",
        image=image if image.startswith("https://") else "",
        panel=True,
    )


def _parse_titles(response: Response) -> list[str]:
    return json.decode(response.text, type=tuple[str, list[str], list[str], list[str]])[1]


def _plain(title: str) -> list[str]:
    """The words alone, so that "rust programming language" finds "Rust (programming language)"."""
    return re.findall(r"[\w+#]+", title.lower())


def _path(title: str) -> str:
    return quote(title.replace(" ", "_"), safe="(),")


ORACLE = Oracle(recognise, answer, network="always", upstream="wikimedia", family_friendly=False)
