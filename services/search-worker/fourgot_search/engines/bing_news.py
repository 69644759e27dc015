"""Bing's news feed, which has exact dates. Its notice limits it to personal, non-commercial use."""

from xml.etree.ElementTree import Element

from fourgot_search.engines import Query, Request, Response, Result
from fourgot_search.engines._bing import BingTab, ask, is_ad
from fourgot_search.engines._fields import iso_date, xml_items, xml_text
from fourgot_search.engines._markup import parameter

PAGE_SIZE = 10
INTERVALS = {"day": 7, "week": 8, "month": 9}


class BingNews(BingTab):
    name = "Bing News"
    shortcut = "bin"
    category = "news"
    time_ranges = ("day", "week", "month")
    dated = True

    def request(self, query: Query) -> Request:
        age = f'interval="{INTERVALS[query.time_range]}"' if query.time_range else None
        first = (query.page - 1) * PAGE_SIZE + 1
        return ask("news/search", query, {"format": "rss", "first": first, "qft": age})

    def items(self, response: Response) -> list[Element]:
        return xml_items(response.xml, "rss", "channel/item")

    def result(self, item: Element, query: Query) -> Result | None:
        link = xml_text(item, "link")
        if is_ad(link):
            return None
        # The namespace of Bing's own elements changes with the query.
        return Result(
            parameter(link, "url") if "/apiclick.aspx?" in link else link,
            xml_text(item, "title"),
            xml_text(item, "description"),
            published=iso_date(xml_text(item, "pubDate")),
            source=xml_text(item, "{*}Source"),
            thumbnail=xml_text(item, "{*}Image").replace("http://", "https://", 1),
        )
