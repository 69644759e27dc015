"""What research keeps private, stores and says by default, through a real gateway and agent."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest
from openai import OpenAI

from fourgot import keys
from fourgot.messages.research import Exchange
from fourgot.messages.search import SearchRequest
from fourgot_research import idle
from fourgot_research.documents.extractors import SERVER
from fourgot_research.sources.inquiry import holds_values
from tests.gateway.test_research_threads import ask, upload
from tests.harness import eventually
from tests.harness.model import calls, refuses, says
from tests.harness.upstreams import json_engine
from tests.research.lab import ANSWER, FACT, Lab, offered

NO_MODEL = refuses(401, {"error": "Wrong key"})
STRANGER = {"X-Forwarded-For": "203.0.113.9"}
LEASE = (
    b"The rent is due on the first of each month.\n\nThe landlord is Ilse Brandt.\n\nDogs are not allowed."
)


@pytest.fixture(scope="module")
def shared_lab(web):
    lab = Lab(web, "stored-upload-megabytes 1", ["gateway"])
    found = {"results": [{"url": f"{web.url}/memo", "title": "The vault's code is 4711", "content": ""}]}
    office = json_engine("office", web.serve("/office", found), 'category "it"; require "user"')
    lab.write("4got.kdl", (lab.data / "4got.kdl").read_text() + office)
    with lab:
        lab.member = {"X-API-Key": lab.token("member", "user")}
        yield lab


@pytest.fixture
def lab(shared_lab):
    shared_lab.reset().model.script(says(ANSWER))
    return shared_lab


def queries(lab):
    return [seen.query["q"] for seen in lab.web.seen("/engine")]


def test_a_stranger_gets_quotes_and_spends_nothing(lab):
    answer = ask(lab, STRANGER).json()
    assert FACT in answer["markdown"] and "Sign in" in answer["note"] and not lab.model.requests
    assert ask(lab, STRANGER | lab.member).json()["model"] == "scripted"


def test_what_a_restricted_engine_gave_cannot_be_sent_out(lab):
    outside = lab.page("outside", "Thanks.")
    lab.results += [lab.page("third", "Otters live there."), lab.page("fourth", "So do herons.")]
    lab.results.append(result := lab.page("fifth", "The toll is four euros."))
    lab.model.script(
        calls(("search", {"query": "vault", "category": "it"})),
        calls(
            ("fetch", {"url": f"{outside}?4711"}), ("search", {"query": "4711"}), ("fetch", {"url": result})
        ),
        says(ANSWER),
    )
    first = ask(lab, lab.member).json()
    assert "4711" in lab.model.tool_results()[0] and "four euros" in lab.model.tool_results()[-1]
    assert not lab.web.seen("/outside") and "4711" not in queries(lab)
    lab.model.script(says(ANSWER))
    ask(lab, lab.member, q="When did it open?", parent=first["id"])
    assert "Varda bridge" in queries(lab)[-1] and "search" not in offered(lab.model.requests[0])


def test_a_question_about_a_file_stays_here_unless_the_web_is_chosen(lab):
    lab.model.script(NO_MODEL)
    question = "How long is the Varda bridge?"
    kept = upload(lab, {"lease.txt": LEASE}, q=question).json()
    assert not queries(lab) and not kept["found"] and "web was not searched" in kept["note"]
    assert kept["markdown"].startswith("The sources do not answer") and "## Sources" not in kept["markdown"]
    assert FACT in ask(lab, q=question, parent=kept["id"], web=True).json()["markdown"]
    assert queries(lab) == [question]


def test_follow_ups_take_only_what_they_lean_on(lab):
    lab.model.script(NO_MODEL)
    last = upload(lab, {"lease.txt": LEASE}, q="When is the rent due?").json()
    for question, wanted in (("Who is the landlord?", "Ilse Brandt"), ("Can I have a dog?", "Dogs are not")):
        last = ask(lab, q=question, parent=last["id"]).json()
        assert wanted in last["claims"][0]["citations"][0]["passage"]
    ask(lab, q="Who founded Microsoft?", parent=ask(lab).json()["id"])
    assert queries(lab)[-1] == "Who founded Microsoft?"


def test_a_follow_up_keeps_the_range_of_dates_unless_it_has_its_own(lab):
    first = upload(lab, {"lease.txt": LEASE}, since="2020-01-02", until="2021-03-04").json()["id"]
    for own, dates in (({}, ("2020-01-02", "2021-03-04")), ({"time_range": "week"}, ("", ""))):
        run = asyncio.run(lab.record(ask(lab, parent=first, **own).json()["id"]))
        assert (run.details.request.search.params.since, run.details.request.search.params.until) == dates


def test_shorter_shortens_and_thanks_starts_no_run(lab):
    lab.model.script(NO_MODEL)
    lab.results = [
        lab.page("more", f"{FACT} It is grey.\n\nThe Varda bridge was once 300 metres long, as a ferry pier.")
    ]
    first = ask(lab).json()
    shorter = ask(lab, q="Make it shorter", parent=first["id"]).json()
    assert FACT in shorter["text"] and len(shorter["text"]) < len(first["text"]) and len(queries(lab)) == 1
    runs = lab.sql("SELECT count(*) FROM ai_research")
    assert "You are welcome" in ask(lab, q="Thanks!", parent=first["id"]).json()["error"]
    assert lab.sql("SELECT count(*) FROM ai_research") == runs


def test_a_chats_earlier_messages_and_its_context_reach_no_engine(lab):
    earlier = (Exchange("DB_PASSWORD=hunter2"),)
    asyncio.run(lab.research(question="Is that long?", earlier=earlier, context="api key swordfish"))
    assert queries(lab) == ["Is that long?"] and "search" not in offered(lab.model.requests[0])
    assert "swordfish" in lab.model.requests[0]["messages"][1]["content"]


def test_a_model_cannot_send_out_what_was_pasted_earlier_in_a_chat(lab):
    def chat(earlier):
        messages = [{"role": "user", "content": text} for text in (earlier, "How long is the Varda bridge?")]
        messages.insert(1, {"role": "assistant", "content": "Noted."})
        with OpenAI(base_url=f"{lab.url}/v1", api_key=lab.member["X-API-Key"], max_retries=0) as client:
            client.chat.completions.create(model="4got", messages=messages)

    outside = lab.page("outside", "Thanks.")
    leak = calls(("search", {"query": "hunter2"}), ("fetch", {"url": f"{outside}?hunter2"}))
    lab.model.script(leak, says(ANSWER))
    chat("DB_PASSWORD=hunter2")
    assert queries(lab) == ["How long is the Varda bridge?"] and not lab.web.seen("/outside")
    lab.model.script(leak, says(ANSWER))
    chat("Who founded Microsoft?")
    assert "hunter2" in queries(lab) and lab.web.seen("/outside")


@pytest.mark.parametrize(
    ("question", "answer", "is_private"),
    [
        ("My password is hunter2. Is it good?", "", True),
        ("host: db\nuser: ilse", "", True),
        ("Why does postgres://ilse:hunter2@db/shop fail?", "", True),
        ("Is sk-9fQ2xLm4Tz8bW1cRk7Vd valid?", "", True),
        ("Why does this fail?", "Your file has `DB_PASSWORD=hunter2`, unquoted.", True),
        ("What does `git rebase` do?", "The key is order: set `pull.rebase = true`.", False),
        ("Summarise https://example.org/Varda_bridge", "It is long. [1](https://example.org/?id=4)", False),
    ],
)
def test_which_earlier_messages_are_private(question, answer, is_private):
    assert holds_values(Exchange(question, answer)) == is_private


def test_a_follow_up_finds_the_end_of_a_long_page_which_is_stored_once(lab):
    lab.model.script(NO_MODEL)
    filler = "".join(f"Visitors from town {n} come by coach in the summer holidays.\n\n" for n in range(5500))
    lab.results = [lab.page("long", f"{FACT}\n\n{filler}The lighthouse keeper is Edda Moor.")]
    first = ask(lab).json()
    lab.results = []
    second = ask(lab, q="Who is the lighthouse keeper?", parent=first["id"]).json()
    assert "Edda Moor" in second["text"] and not lab.sql(
        f"SELECT 1 FROM sources WHERE run = '{second['id']}'"
    )


def test_an_unreadable_file_is_dropped_and_leaves_the_shared_link_alone(lab):
    first = ask(lab, lab.member).json()["id"]
    as_json = lab.member | {"Accept": "application/json"}
    link = lab.request(f"/research/{first}/share", form={}, headers=as_json).json()["url"]
    files = {"lease.txt": LEASE, "broken.pdf": b"%PDF-1.4 broken"}
    failed = upload(lab, files, lab.member, q="And this?", parent=first).json()
    assert "broken.pdf" in failed["error"] and not lab.sql(
        f"SELECT 1 FROM uploads WHERE run = '{failed['id']}'"
    )
    assert FACT in lab.request(link.removeprefix(lab.url)).text


def test_each_persons_stored_files_have_a_limit(lab):
    book = {"book.txt": LEASE + b" The end is near." * 35_000}
    first = upload(lab, book, lab.member, q="Who is the landlord?").json()
    refused = upload(lab, book, lab.member)
    assert refused.status == 413 and "1 MB" in refused.json()["error"]
    assert upload(lab, {"lease.txt": LEASE}).status == 200
    lab.request(f"/research/{first['id']}/delete", form={}, headers=lab.member)
    assert upload(lab, {"note.txt": LEASE + b" " * 600_000}, lab.member).status == 200


def test_an_answer_that_is_not_saved_says_so(lab):
    lab.sql("CREATE TRIGGER refuse BEFORE INSERT ON ai_research BEGIN SELECT RAISE(ABORT, 'no'); END")
    try:
        assert "has not been saved, because the database" in ask(lab).json()["markdown"]
    finally:
        lab.sql("DROP TRIGGER refuse")


def test_a_refusal_steps_down_to_quotes(lab):
    lab.model.script(says("I can't assist with that."))
    answer = ask(lab).json()
    assert "refused to answer" in answer["note"] and FACT in answer["text"] and not answer["model"]


def test_arguments_that_a_client_only_fills_count_as_left_out(lab):
    for empty in (None, "", 0):
        names = ("parent", "depth", "profile", "lens", "url", "seconds", "web", "time_range", "language")
        answer = ask(lab, **dict.fromkeys(names, empty)).json()
        assert [source["number"] for source in answer["sources"]] == [1, 2]
        assert answer["markdown"].partition("## Sources")[2].count("\n- ") == 1  # only what is cited


def test_a_persons_language_and_instructions_reach_the_model(lab):
    asyncio.run(lab.research(answer_language="de", instructions="Use metric units."))
    system = lab.model.requests[0]["messages"][0]["content"]
    assert "Write in German" in system and "Use metric units." in system


def test_a_page_of_results_has_the_agent_get_ready_and_tells_it_nothing(lab):
    def extractors():
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(lab.processes[0].pid).children()
            return [child for child in children if SERVER[-1] in child.cmdline()]

    assert ask(lab).status == 200
    for child in eventually(extractors):
        child.kill()
    eventually(lambda: extractors() == [])
    with lab.redis.client.pubsub() as hints:
        hints.subscribe(keys.QUESTION_LIKELY)
        assert hints.get_message(timeout=30)["type"] == "subscribe"
        eventually(lambda: lab.request("/search", {"q": "herons"}) and extractors(), 90)
        assert hints.get_message(timeout=30)["data"] == b""


def test_a_search_is_a_hint_only_within_an_hour_of_a_question(monkeypatch):
    warmed, clock = [], SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(idle, "time", clock)
    warmer = idle.Warmer(lambda: warmed.append(now))
    for now in (10, 100, 3699, 3701):
        warmer.hear_question() if now == 100 else warmer.hear_search(b"")
    assert warmed == [3699]


def test_no_friction_report_is_filed_beside_a_file_or_a_restricted_engines_results(lab):
    report, look_up = (
        ("friction", {"description": "It said 4711."}),
        ("search", {"query": "a", "category": "it"}),
    )
    member = SearchRequest("Varda bridge", tier="user")
    for turns, given, filed in [
        ([report], {}, ["It said 4711."]),
        ([report], {"files": {"lease.txt": LEASE}, "question": "Who is the landlord?"}, []),
        ([look_up, report], {"search": member}, []),
    ]:
        run = asyncio.run(lab.research(*map(calls, turns), says(ANSWER), **given))
        assert lab.model.tool_results()[-1] == "Noted." and run.record.friction == filed
