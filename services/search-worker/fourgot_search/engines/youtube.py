"""YouTube, through the keyless API that its own pages call. Later pages need a token, so there is one."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from fourgot_search.engines import ANY_TIME_RANGE, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import country, duration

CLIENT = {"clientName": "WEB", "clientVersion": "2.20260123.01.00"}
UPLOADED = {"day": 2, "week": 3, "month": 4, "year": 5}


class YouTube(Engine):
    name = "YouTube"
    shortcut = "ytv"
    category = "videos"
    min_interval = 1
    language = safesearch = True
    time_ranges = ANY_TIME_RANGE

    def request(self, query: Query) -> Request:
        client = {**CLIENT, "hl": query.language or "en", "gl": country(query) or "US"}
        context = {"client": client, "user": {"enableSafetyMode": query.safesearch == 2}}
        return Request(
            "https://www.youtube.com/youtubei/v1/search",
            {"prettyPrint": "false"},
            json={"query": query.text, "params": _filters(query), "context": context},
            browser=True,
        )

    def items(self, response: Response) -> Iterator[Any]:
        page = response.json["contents"]["twoColumnSearchResultsRenderer"]["primaryContents"]
        for section in page["sectionListRenderer"]["contents"]:
            yield from section.get("itemSectionRenderer", {}).get("contents", [])

    def result(self, item: Any, query: Query) -> Result | None:
        if not (video := item.get("videoRenderer")):  # an ad, a channel, or a shelf of something else
            return None
        channel = _text(video.get("ownerText"))
        return Result(
            f"https://www.youtube.com/watch?v={video['videoId']}",
            _text(video["title"]),
            " ".join(_text(part.get("snippetText")) for part in video.get("detailedMetadataSnippets", [])),
            source="YouTube",
            authors=(channel,) if channel else (),
            thumbnail=f"https://i.ytimg.com/vi/{video['videoId']}/mqdefault.jpg",
            embed=f"https://www.youtube-nocookie.com/embed/{video['videoId']}",
            duration=duration(_text(video.get("lengthText"))),
        )


def _filters(query: Query) -> str:
    """A protocol buffer: {2: {1: when it was uploaded, 2: videos only}}."""
    fields = [8, UPLOADED[query.time_range], 16, 1] if query.time_range else [16, 1]
    return b64encode(bytes([18, len(fields), *fields])).decode()


def _text(node: Any) -> str:
    return node.get("simpleText") or "".join(run["text"] for run in node.get("runs", [])) if node else ""
