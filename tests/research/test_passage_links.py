"""A real browser follows a citation's link to its passage."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fourgot.messages.answers import Source
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download
from fourgot_research.retrieval.index import IndexedSource
from tests.research.test_citations import check

OPENING = "<p>Gardeners planted the long bed with tulips and onions before the first frost came.</p>" * 5


@pytest.mark.parametrize(
    ("html", "claim"),
    [
        (
            "<p>The well-known <b>Varda</b> bridge,\n of steel &amp; stone, is 100% toll-free.</p>",
            "Varda is toll-free.",
        ),
        ("<ul><li>Varda bridge: 412 metres</li><li>Oste dam</li></ul>", "The Varda bridge spans 412 metres."),
        (
            "<table><tr><td>Varda bridge</td><td>412 metres</td></tr></table>",
            "The Varda bridge spans 412 metres.",
        ),
        ("<p>河水很冷。瓦尔达大桥全长412米，于1987年通车。</p>", "瓦尔达大桥于1987年通车。"),
    ],
    ids=["paragraph", "list", "table", "chinese"],
)
def test_the_link_scrolls_to_the_passage(page, web, html, claim):
    body = f'<html><body><article>{OPENING}<div style="height: 5000px"></div>{html}</article></body></html>'
    url = web.serve("/page", body)
    document = extract(Download(url, "text/html", "utf-8", body.encode())).document
    source = IndexedSource(Source(1, f"{url}#top", ""), document)
    with ThreadPoolExecutor() as pool:  # the browser's event loop has this thread
        (checked,) = pool.submit(check, claim, source).result().claims
    page.goto(checked.citations[0].link)
    page.wait_for_function("scrollY > 4000")
