"""PubMed's biomedical literature: one request for the ids, and one for their records."""

from xml.etree.ElementTree import Element

from fourgot_search.engines import ANY_TIME_RANGE, DAYS, Engine, NoResults, Query, Request, Response, Result
from fourgot_search.engines._fields import xml_items, xml_text

API = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
PAGE_SIZE = 10


class PubMed(Engine):
    name = "PubMed"
    shortcut = "pub"
    category = "science"
    min_interval = 1  # it allows three requests a second
    burst = 1
    paging = True
    time_ranges = ANY_TIME_RANGE
    date_range = family_friendly = True

    def request(self, query: Query) -> Request:
        search: dict[str, str | int | None] = {
            "term": query.text,
            "sort": "relevance",
            "retstart": (query.page - 1) * PAGE_SIZE,
            "retmax": PAGE_SIZE,
            "retmode": "json",
            "datetype": "pdat" if query.time_range or query.dates else None,
            "mindate": f"{query.dates[0]:%Y/%m/%d}" if query.dates else None,
            "maxdate": f"{query.dates[1]:%Y/%m/%d}" if query.dates else None,
            "reldate": DAYS[query.time_range] if query.time_range else None,
        }
        return Request(f"{API}/esearch.fcgi", search | _caller(query))

    def follow(self, query: Query, response: Response) -> Request:
        if not (ids := response.json["esearchresult"]["idlist"]):
            raise NoResults
        return Request(f"{API}/efetch.fcgi", {"id": ",".join(ids), "retmode": "xml", **_caller(query)})

    def items(self, response: Response) -> list[Element]:
        return xml_items(response.xml, "PubmedArticleSet", "PubmedArticle")

    def result(self, item: Element, query: Query) -> Result:
        ids = {found.get("IdType"): found.text or "" for found in item.iterfind("PubmedData/ArticleIdList/*")}
        return Result(
            f"https://pubmed.ncbi.nlm.nih.gov/{ids['pubmed']}/",
            xml_text(item, ".//ArticleTitle") or xml_text(item, ".//VernacularTitle"),
            xml_text(item, ".//Abstract/AbstractText"),
            published=(xml_text(item, ".//PubDate/Year") or xml_text(item, ".//PubDate/MedlineDate"))[:4],
            source=xml_text(item, ".//Journal/Title"),
            authors=tuple(map(_name, item.iterfind(".//AuthorList/Author"))),
            pdf=f"https://pmc.ncbi.nlm.nih.gov/articles/{ids['pmc']}/pdf/" if "pmc" in ids else "",
            doi=ids.get("doi", ""),
        )


def _caller(query: Query) -> dict[str, str | None]:
    email = query.contact.removeprefix("mailto:") if "@" in query.contact else None
    return {"db": "pubmed", "tool": "4got", "email": email, "api_key": query.api_key or None}


def _name(author: Element) -> str:
    return (
        xml_text(author, "CollectiveName") or f"{xml_text(author, 'ForeName')} {xml_text(author, 'LastName')}"
    )
