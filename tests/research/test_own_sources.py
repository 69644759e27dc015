"""Links in the question, and uploads."""

from email.message import EmailMessage

import pytest

from fourgot_research.documents.pages import MAX_TAGS
from fourgot_research.sources.links import links_in
from tests.harness.model import calls, refuses, says
from tests.research.files import ENCRYPTED, pdf_of, printed
from tests.research.lab import FACT, offered

NOTICE = "The notice period of the lease is three months."
NO_MODEL = refuses(401, {"error": "Wrong key"})


@pytest.mark.parametrize(
    ("question", "links"),
    [
        ("summarise https://a.example/x.", ["https://a.example/x"]),
        ("(see HTTP://a.example/Titan_(moon))?", ["HTTP://a.example/Titan_(moon)"]),
        (
            "<https://a.example/?q=1&r=2>, https://b.example!",
            ["https://a.example/?q=1&r=2", "https://b.example"],
        ),
        ("[https://a.example](https://a.example)", ["https://a.example"]),
        ("总结https://a.example/页。谢谢", ["https://a.example/页"]),
        ("https://example.org/a的内容是什么", ["https://example.org/a"]),
        ("请问https://example.org有什么", ["https://example.org"]),
        ("总结www.example.org/a/12一文", ["https://www.example.org/a/12"]),
        ("https://example.org/wiki/北京", ["https://example.org/wiki/北京"]),
        ("https://example.org/wiki/北京的内容是什么", ["https://example.org/wiki/北京"]),
        ("https://example.org/wiki/2008年奥运会", ["https://example.org/wiki/2008年奥运会"]),
        ("https://example.org/C语言 是什么", ["https://example.org/C语言"]),
        ("https://example.org/?q=東京について教えて", ["https://example.org/?q=東京"]),
        ("https://example.org/a의 내용", ["https://example.org/a"]),
        ("https://example.org/München—where is it?", ["https://example.org/München"]),
        ("is www.a.example/x, right?", ["https://www.a.example/x"]),
        ("what does https:// mean, or www.? site:www.a.example", []),
    ],
)
def test_a_link_ends_where_a_reader_would_end_it(question, links):
    assert links_in(question) == links


async def test_a_link_is_summarised_with_no_search_and_its_follow_up_has_a_subject(lab):
    page = "<title>Oste dam</title><p>The Oste dam holds back a reservoir of nine hectares.</p>"
    question = f"Summarise {lab.web.serve('/dam', page)}"
    quoted = await lab.research(NO_MODEL, question=question)
    assert "nine hectares" in quoted.done and quoted.answer["found"]
    await lab.research(says("It holds back a reservoir [1]."), question=question)
    assert "nine hectares" in lab.model.requests[0]["messages"][1]["content"]
    assert not lab.web.seen("/engine")

    await lab.research(question="Who built it?", parent=quoted.record.id)
    assert lab.web.seen("/engine")[0].query["q"] == "Who built Oste dam?"


async def test_a_link_that_does_not_answer_is_followed_by_a_search(lab):
    url = lab.page("herons", "Herons nest in reeds.")
    run = await lab.research(NO_MODEL, question=f"How long is the Varda bridge? {url}")
    assert run.answer["sources"][0]["url"] == url and FACT in run.done
    assert lab.web.seen("/engine")[0].query["q"] == "How long is the Varda bridge? 127.0.0.1"


async def test_a_link_that_cannot_be_read_is_not_summarised_from_other_pages(lab):
    run = await lab.research(question=f"summarise {lab.page('gone', '', status=404)}")
    assert "HTTP 404" in run.error and not lab.web.seen("/engine")


async def test_a_pdf_is_cited_by_page(lab):
    files = {"lease.pdf": pdf_of(printed("The tenant keeps the garden tidy."), printed(NOTICE))}
    for reply in (says(f"{NOTICE} [1]"), NO_MODEL):
        run = await lab.research(reply, question="What is the notice period?", files=files)
        assert "[1, p. 2]" in run.done
        source = {"number": 1, "url": "", "title": "lease.pdf", "kind": "upload", "published": None}
        assert run.answer["sources"] == [source]
    assert not lab.web.seen("/engine")
    assert not lab.sql(f"SELECT 1 FROM uploads WHERE run = '{run.record.id}' AND length(content)")


async def test_an_upload_cannot_be_sent_out_by_its_run_or_a_follow_up(lab):
    outside = lab.page("outside", "Thanks.")
    leak = calls(
        ("fetch", {"url": outside}),
        ("lua", {"code": f'print(assert(http_get("{outside}")))'}),
        ("search", {"query": "three months"}),
    )
    request = {"files": {"lease.txt": NOTICE.encode()}}
    for _ in range(3):
        run = await lab.research(leak, says(f"{NOTICE} [1]"), question="The notice period?", **request)
        assert [result[:6] for result in lab.model.tool_results()] == ["Error:"] * 3
        assert "search" not in offered(lab.model.requests[0]) and run.record.private
        assert run.answer["claims"][0]["citations"][0]["passage"] == NOTICE
        request = {"parent": run.record.id}
    assert not lab.web.seen("/outside") and not lab.web.seen("/engine")


async def test_what_is_too_much_to_read_is_not_left_out_in_silence(lab):
    run = await lab.research(NO_MODEL, question=" ".join(lab.page(f"p{n}", FACT) for n in range(6)))
    assert "Only the first 5 links" in run.answer["note"] and lab.web.seen("/p4") and not lab.web.seen("/p5")
    lab.results = [
        lab.web.serve("/huge", f"<title>Huge</title><p>{FACT}</p>{'<br>' * (MAX_TAGS + 1)}<p>End.</p>")
    ]
    assert "“Huge” is too long to be read whole" in (await lab.research(says(f"{FACT} [1]"))).answer["note"]


async def test_a_source_that_is_cut_for_another_cause_than_its_length_says_which(lab):
    teaser = f"<article><p>{f'{FACT} ' * 6}</p><div><p>Subscribe now to continue reading.</p></div></article>"
    lab.results = [lab.web.serve("/paid", f"<title>Paid</title>{teaser}")]
    note = (await lab.research(says(f"{FACT} [1]"))).answer["note"]
    assert note == "“Paid” is behind a paywall, so only its start was read."
    mail = EmailMessage()
    mail.set_content(FACT)
    mail.add_attachment(ENCRYPTED, "application", "pdf", filename="locked.pdf")
    note = (await lab.research(says(f"{FACT} [1]"), files={"m.eml": mail.as_bytes()})).answer["note"]
    assert "attachments of “m.eml” could not be read" in note and "too long" not in note


async def test_an_unreadable_file_is_named_with_the_cause(lab):
    run = await lab.research(files={"notes.txt": b"Fine.", "scan.pdf": pdf_of("")})
    assert "scan.pdf" in run.error and "no text" in run.error
