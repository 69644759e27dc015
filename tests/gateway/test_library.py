"""The library, through the running product."""

import io
import re
import signal
import zipfile

import httpx2
import pytest
from playwright.sync_api import expect

from fourgot_gateway.library.bookmarks import read_bookmarks
from tests.gateway.test_search_pages import AXE
from tests.gateway.visitors import Visitor
from tests.harness import eventually
from tests.harness.sse import research
from tests.harness.support import TOOLS
from tests.research.lab import FACT, QUESTION, Lab

HERONS = "Herons nest in the Oste delta. The herons arrive in March, and most herons leave in October."
LEASE = "The rent is 900 pounds. The rent is due on the fifth day of each month."


@pytest.fixture(scope="module")
def running(web):
    with Lab(web, services=["gateway"], with_model=False) as started:
        started.keys = {
            name: started.token(name, tier) for name, tier in (("ann", "user"), ("boss", "admin"))
        }
        yield started


@pytest.fixture
def lab(running):
    for table in ("library_items", "library_documents", "library_parts"):
        running.sql(f"DELETE FROM {table}")
    return running.reset()


def client(lab, name):
    return httpx2.Client(base_url=lab.url, headers={"X-API-Key": lab.keys.get(name, "")}, timeout=90)


@pytest.fixture
def ann(lab):
    with client(lab, "ann") as http:
        yield http


def article(lab, name, text):
    return lab.web.serve(f"/{name}", f"<title>{name.title()}</title><article><p>{text}</p></article>")


def found(http, query, **more):
    return http.get("/search", params={"q": query, "format": "json", **more}).json()["results"]


def test_a_saved_page_is_found_and_read_when_it_has_gone_and_only_by_its_owner(lab, ann):
    url = article(lab, "herons", HERONS)
    item = ann.post("/api/v1/library", json={"url": url}).json()
    lab.web.serve("/herons", "Gone", status=410)
    assert item["title"] == "Herons" and ann.post("/api/v1/library", json={"url": f"{url}#a"}).json() == item
    [result] = found(ann, "!library heron nesting")
    assert "nest in the Oste" in result["content"] and not lab.web.seen("/engine")
    assert HERONS in ann.get(result["url"]).text
    assert HERONS in ann.get("/api/v1/read", params={"url": result["url"]}).json()["markdown"]
    exported = zipfile.ZipFile(io.BytesIO(ann.get("/library/export").content))
    bookmarks, text = (exported.read(name).decode() for name in exported.namelist())
    assert url in bookmarks and HERONS in text

    with client(lab, "boss") as boss, client(lab, "guest") as guest:
        assert (
            not found(boss, "herons", categories="library")
            and not boss.get("/api/v1/library").json()["items"]
        )
        for other, status in ((boss, 404), (guest, 401)):
            assert other.get(result["url"]).status_code == status
            assert other.get("/api/v1/read", params={"url": result["url"]}).status_code == status
            assert other.delete(f"/api/v1/library/{item['id']}").status_code == status
            assert other.post(f"/library/{item['id']}/rename", data={"title": "x"}).status_code == status
        assert guest.get("/search", params={"q": "!library herons"}).status_code == 401
    assert ann.delete(f"/api/v1/library/{item['id']}").status_code == 204 and not found(
        ann, "!library herons"
    )
    assert not lab.web.seen("/engine")


def test_what_cannot_be_saved_is_refused_with_the_cause(lab, ann):
    for body, status, cause in [
        ({"json": {}}, 400, "one address or one file"),
        ({"json": {"url": "ftp://a.example"}}, 400, "http"),
        ({"json": {"url": f"{lab.web.url}/missing"}}, 422, "404"),
        ({"json": {"run": "0" * 32, "source": 1}}, 404, "no such research"),
        ({"files": {"file": ("a.pdf", b"%PDF-1.4 broken")}}, 422, "could not be read"),
    ]:
        refused = ann.post("/api/v1/library", **body)
        assert refused.status_code == status and cause in refused.json()["error"]
    assert not ann.get("/api/v1/library").json()["items"] and not lab.sql(
        "SELECT * FROM uploads WHERE content"
    )


def test_research_reads_the_library_only_when_it_is_chosen(lab, ann):
    ann.post("/api/v1/library", files={"file": ("lease.txt", LEASE)})
    key = {"X-API-Key": lab.keys["ann"]}
    alone = research(lab, "When is the rent due?", categories="library", headers=key)
    assert "fifth day" in alone[-1].data and "lease.txt" in alone[-1].data
    research(lab, QUESTION, parent=alone[-1].run, headers=key)
    assert not lab.web.requests
    assert ann.post(f"/research/{alone[-1].run}/share").status_code >= 400
    with client(lab, "boss") as boss:
        page = boss.get(f"/admin/runs/{alone[-1].run}").text + boss.post(f"/admin/runs/{alone[-1].run}").text
    assert "fifth day" not in page and "lease.txt" not in page

    assert "fifth day" not in research(lab, "When is the rent due?", headers=key)[-1].data
    both = research(lab, QUESTION, categories="general,library", headers=key)
    assert FACT in both[-1].data
    [source] = {citation["source"] for claim in both[-2].json()["claims"] for citation in claim["citations"]}
    lab.web.requests.clear()
    saved = ann.post("/api/v1/library", json={"run": both[-1].run, "source": source}).json()
    assert saved["url"] == lab.results[0] and found(ann, "!library varda") and not lab.web.requests


def test_the_admin_cannot_read_a_follow_up_that_asks_only_the_web(lab, ann):
    ann.post("/api/v1/library", files={"file": ("lease.txt", LEASE)})
    key = {"X-API-Key": lab.keys["ann"]}
    first = research(lab, "When is the rent due?", categories="library", headers=key)[-1]
    second = research(lab, "How much is the rent?", categories="general", parent=first.run, headers=key)[-1]
    public = research(lab, QUESTION, headers=key)[-1]
    assert "900 pounds" in second.data
    with client(lab, "boss") as boss:
        hidden, shown = (boss.get(f"/admin/runs/{each.run}").text for each in (second, public))
    assert "only they can see" in hidden and not re.search(r"\brent\b|lease\.txt", hidden)
    assert FACT in shown


def test_a_thread_that_a_guest_began_cannot_draw_on_a_library(lab, ann):
    ann.post("/api/v1/library", files={"file": ("lease.txt", LEASE)})
    browser = Visitor(lab)
    first = browser.post("/research", q=QUESTION).headers["Location"][-32:]
    eventually(lambda: browser.get(f"/research/{first}/export").status == 200)
    assert browser.post("/login", token=lab.keys["ann"]).status == 303
    refused = browser.post("/research", q="!library When is the rent due?", parent=first)
    assert refused.status == 403 and "A guest began this thread" in refused.text
    assert browser.post("/research", q="!library When is the rent due?").status == 303
    assert browser.post("/research", q="When did it open?", parent=first).status == 303


def test_an_import_survives_a_restart_and_lists_what_failed(lab, ann):
    urls = [f"{lab.web.url}/missing", *(article(lab, f"bird{n}", f"Bird {n}. {HERONS}") for n in range(3))]
    file = "".join(f'<DT><A HREF="{url}" ADD_DATE="{100 - n}">Mark {n}</A>' for n, url in enumerate(urls))
    assert ann.post("/api/v1/library/import", files={"file": ("b.html", file)}).json() == {"bookmarks": 4}
    eventually(lambda: ann.get("/api/v1/library").json()["failed"])
    lab.processes[0].stop(signal.SIGKILL)
    assert "still to be read" in ann.get("/library").text
    lab.start("research-agent")
    eventually(lambda: not ann.get("/api/v1/library").json()["waiting"], 90)
    assert sorted(result["title"] for result in found(ann, "!library herons")) == [
        "Mark 1",
        "Mark 2",
        "Mark 3",
    ]
    [failed] = ann.get("/api/v1/library", params={"state": "failed"}).json()["items"]
    assert failed["url"] == urls[0] and "404" in failed["error"] and len(lab.web.seen("/missing")) == 1
    refused = ann.post("/api/v1/library/import", files={"file": ("b.json", '{"roots": {}}')})
    assert refused.status_code == 400 and "HTML file" in refused.json()["error"]


def test_a_bookmarks_title_is_one_line():
    file = '<DT><A HREF="https://a.example/">Café&nbsp;and\r\n    tea </A>'
    assert read_bookmarks(file.encode())[0].title == "Café and tea"


def test_in_a_browser(lab, page):
    def check():
        page.evaluate((TOOLS / "node_modules/axe-core/axe.min.js").read_text())
        assert page.evaluate(AXE) == [], page.url

    lab.results = [article(lab, "herons", f"{HERONS} &lt;script&gt;alert(1)&lt;/script&gt;")]
    page.request.post(f"{lab.url}/login", form={"token": lab.keys["ann"]})
    page.goto(f"{lab.url}/search?q=birds")
    page.locator(".result summary").click()
    page.get_by_role("button", name="Save to library").dblclick()
    expect(page.get_by_role("button", name="Saved")).to_be_visible(timeout=60_000)

    lab.web.serve("/engine", {"results": [{"url": lab.results[0], "title": "Herons"}]}, delay=1)
    page.goto(f"{lab.url}/search?q=herons")
    expect(page.get_by_role("region", name="From your library")).to_contain_text("herons arrive in March")
    check()
    page.get_by_role("navigation", name="Categories").get_by_role("link", name="Library").click()
    check()
    page.get_by_role("link", name="Herons", exact=True).click()
    expect(page.locator(".kept")).to_contain_text("<script>alert(1)</script>")
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Title").fill("Wading birds")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Wading birds")
    check()
    page.get_by_role("button", name="Remove").click()
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("link", name="Wading birds")).to_have_count(1)
    check()
