"""Google News's feed. Its notice limits it to personal, non-commercial use. Links go through Google."""

from xml.etree.ElementTree import Element

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Engine, Query, Request, Response, Result
from fourgot_search.engines._fields import iso_date, xml_items, xml_text
from fourgot_search.locales import country


class GoogleNews(Engine):
    name = "Google News"
    shortcut = "gon"
    category = "news"
    min_interval = 2
    language = True
    time_ranges = ANY_TIME_RANGE
    block_page = "#captcha-form"
    # No `operators`: a site: is checked against the link, which here is always Google's.

    def request(self, query: Query) -> Request:
        language, place = (query.language, country(query)) if country(query) else ("en", "US")
        when = f" when:{DAYS[query.time_range]}d" if query.time_range else ""
        edition = {"hl": f"{language}-{place}", "gl": place, "ceid": f"{place}:{language}"}
        return Request("https://news.google.com/rss/search", {"q": query.text + when, **edition})

    def items(self, response: Response) -> list[Element]:
        return xml_items(response.xml, "rss", "channel/item")

    def result(self, item: Element, query: Query) -> Result:
        publisher = xml_text(item, "source")
        return Result(
            xml_text(item, "link"),
            xml_text(item, "title").removesuffix(f" - {publisher}"),
            published=iso_date(xml_text(item, "pubDate")),
            source=publisher,
        )
