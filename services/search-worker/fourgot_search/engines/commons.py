"""Wikimedia Commons: freely licensed pictures."""

from typing import Any

from fourgot_search.engines import Query, Request, Response, Result
from fourgot_search.engines._markup import plain
from fourgot_search.engines._wikimedia import Wikimedia

PAGE_SIZE = 30


class Commons(Wikimedia):
    name = "Wikimedia Commons"
    shortcut = "wc"
    category = "images"
    weight = 0.7
    paging = True

    def request(self, query: Query) -> Request:
        return Request(
            "https://commons.wikimedia.org/w/api.php",
            {
                "action": "query",
                "generator": "search",
                "gsrsearch": f"{query.text[:270]} filetype:bitmap|drawing",  # it takes 300 characters
                "gsrnamespace": 6,
                "gsrlimit": PAGE_SIZE,
                "gsroffset": (query.page - 1) * PAGE_SIZE,
                "prop": "imageinfo",
                "iiprop": "url|size|extmetadata",
                "iiextmetadatafilter": "Artist|LicenseShortName",
                "iiurlwidth": 500,
                "format": "json",
                "formatversion": 2,
            },
        )

    def items(self, response: Response) -> Any:
        if "query" not in response.json and "batchcomplete" in response.json:
            return []
        pages = (page for page in response.json["query"]["pages"] if isinstance(page, dict))
        return sorted(pages, key=lambda page: page.get("index") or 0)

    def result(self, item: Any, query: Query) -> Result:
        info = item["imageinfo"][0]
        credits = {name: plain(field["value"]) for name, field in (info.get("extmetadata") or {}).items()}
        return Result(
            info["descriptionurl"],
            item["title"].removeprefix("File:").rpartition(".")[0],
            credits.get("LicenseShortName", ""),
            authors=(credits["Artist"],) if credits.get("Artist") else (),
            image=info["url"],
            thumbnail=info.get("thumburl"),
            width=info.get("width"),
            height=info.get("height"),
        )
