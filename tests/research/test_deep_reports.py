"""Deep reports, through a real agent, search worker, Redis and database."""

import json
import signal
from collections import Counter

import pytest
from aiohttp import web as server

from fourgot.bus import Bus
from fourgot.research.runlog import RunLog
from fourgot_research.deep.planning import read_questions
from tests.harness import Web, eventually_async
from tests.harness.model import delta, hangs, refuses, says, streams
from tests.research.lab import Lab

QUESTION = "Tell me about the Varda bridge"
FACTS = {
    "history": "The history of the Varda bridge began with a ferry disaster in 1979.",
    "tolls": "Tolls on the Varda bridge are 4 euros for a car.",
    "wildlife": "Wildlife under the Varda bridge includes herons and otters.",
}
PLAN = """Here is the plan:
1. What is the history of the Varda bridge?
2. What are the tolls on the Varda bridge?
3. Who painted the murals?"""
NO_MODEL = refuses(401, {"error": {"message": "bad key"}})
FURTHER = "What wildlife lives under the Varda bridge?"
PADDING = (
    "<p>Visitors come from the whole coast each summer, and many of them stay on for a week or more.</p>"
)
ADVERT = "<p>Sign up and pay no tolls on the Varda bridge for a whole month.</p>"
STRAY = (
    f"<title>Card games</title><article><h2>Bidding</h2><p>Bridge starts with bids.</p>{PADDING}</article>"
)


class Library(Lab):
    """Twelve pages for each query, and a model that answers by what it is asked."""

    def reset(self):
        super().reset()
        self.queries, self.stall_on, self.slow_topic, self.odd_replies = [], None, None, {}
        self.only = None  # the one page that every search finds
        self.model.script(self._reply)
        return self

    async def _search(self, request):
        self.queries.append(query := request.query["q"])
        if self.only:
            return server.json_response({"results": [{"url": self.only, "title": "A page"}]})
        topic = next((topic for topic in FACTS if topic in query.lower()), "general")
        found = [{"url": self._page(topic, number), "title": f"{topic} {number}"} for number in range(12)]
        found.insert(1, {"url": self.web.serve("/stray/0", STRAY), "title": "Card games"})
        return server.json_response({"results": found})

    def _page(self, topic, number):
        length = f"<p>The Varda bridge is {455 if number == 1 else 412} metres long.</p>"
        sections = "".join(
            f"<h2>{name.title()}</h2><p>{fact}</p>{PADDING}{ADVERT if number == 3 else ''}"
            for name, fact in FACTS.items()
            if topic in (name, "general")
        )
        html = f"<title>Varda bridge</title><article>{length}{sections}</article>"
        return self.web.serve(f"/{topic}/{number}", html, delay=60 * (topic == self.slow_topic))

    async def _reply(self, request):
        prompt = (await request.json())["messages"][-1]["content"]
        task = prompt.rpartition("\n\n")[2]
        if self.stall_on and self.stall_on in task:
            return await hangs()(request)
        if odd := next((reply for word, reply in self.odd_replies.items() if word in task), None):
            return await odd(request)
        replies = {
            "Plan the report": PLAN,
            "still missing": FURTHER,
            "murals": "The sources do not say.",
            "disagree": "NONE",
            "summary": "The Varda bridge is 412 metres long [1]. It is guarded by nine trained penguins [1].",
        } | {topic: f"# {topic}\n{fact[:-1]} [1]." for topic, fact in FACTS.items()}
        return await says(next(reply for word, reply in replies.items() if word in task))(request)

    @property
    def tasks(self):
        return [request["messages"][-1]["content"].rpartition("\n\n")[2] for request in self.model.requests]

    @property
    def reads(self):
        return Counter(seen.path for seen in self.web.requests if seen.path.rpartition("/")[2].isdigit())

    async def begin_until(self, word, question=QUESTION):
        self.stall_on = word
        run = await self.begin(question, depth="deep")

        async def is_stalled():
            return any(word in task for task in self.tasks)

        await eventually_async(is_stalled, 90)
        return run


@pytest.fixture(scope="module")
def shared_library():
    settings = "context-tokens 8192; deep { max-pages 24; max-tokens 50000; }"
    with Web() as web, Library(web, settings) as running:
        yield running


@pytest.fixture
def library(shared_library):
    return shared_library.reset()


def sections(answer):
    parts = f"\n\n{answer['text']}".split("\n\n## ")[1:]
    return dict(part.split("\n\n", 1) for part in parts)


async def test_a_report_has_a_summary_checked_sections_and_what_is_disputed_or_open(library):
    run = await library.research(question=QUESTION, depth="deep")
    report = sections(run.answer)
    assert list(report) == [
        "Summary",
        "What is the history of the Varda bridge?",
        "What are the tolls on the Varda bridge?",
        FURTHER,
        "Where the sources disagree",
        "What the sources leave open",
    ]
    assert (
        report[FURTHER] == FACTS["wildlife"]
        and "Who painted the murals?" in report["What the sources leave open"]
    )
    assert "412" in report["Where the sources disagree"] and "455" in report["Where the sources disagree"]
    marked = [
        run.answer["text"][each["start"] : each["end"]] for each in run.answer["claims"] if each["doubt"]
    ]
    assert marked == ["It is guarded by nine trained penguins."]
    assert 10 <= len(library.reads) <= 24 and run.record.outcome == "answered"
    assert all(
        len(json.dumps(each["messages"])) / 3 + each["max_tokens"] < 8192 for each in library.model.requests
    )
    first, *_, last = map(json.loads, run.all("plan"))
    assert (first["stage"], last["stage"], last["pages"]) == ("planning", "done", len(library.reads))


async def test_with_no_model_it_is_a_digest_under_the_pages_own_subtopics(library):
    library.model.script(NO_MODEL)
    run = await library.research(question=QUESTION, depth="deep")
    report = sections(run.answer)
    assert next(iter(report)) == "Summary"
    assert all(fact in report[topic.title()] for topic, fact in FACTS.items())
    assert "digest" in run.answer["note"] and run.record.outcome == "quoted" and len(library.reads) >= 10
    assert library.reads["/stray/0"] and "Bidding" not in report


async def test_with_no_model_the_parts_that_the_question_lists_are_the_plan(library):
    library.model.script(NO_MODEL)
    run = await library.research(question="What are the tolls and murals of the Varda bridge?", depth="deep")
    report = sections(run.answer)
    assert FACTS["tolls"] in report["Tolls"] and "Murals" in report["What the sources leave open"]


async def test_with_no_model_pages_on_another_subject_make_no_report(library):
    library.model.script(NO_MODEL)
    run = await library.research(question="Who won the 1931 Oste regatta on the coast?", depth="deep")
    assert not (run.answer["found"] or run.answer["text"]) and run.done.startswith(
        "The sources do not answer"
    )


async def test_with_no_model_a_clause_on_another_subject_costs_only_its_own_part(library):
    library.model.script(NO_MODEL)
    question = "What are the tolls on the Varda bridge, and who painted the Mona Lisa?"
    answer = (await library.research(question=question, depth="deep")).answer
    assert FACTS["tolls"] in answer["text"] and "Mona Lisa" in sections(answer)["What the sources leave open"]


async def test_with_no_model_nothing_is_quoted_twice_and_no_advertising_at_all(library):
    library.model.script(NO_MODEL)
    text = (await library.research(question="Varda bridge: tolls and wildlife", depth="deep")).answer["text"]
    assert text.count(FACTS["tolls"]) == text.count(FACTS["wildlife"]) == 1 and "Sign up" not in text


async def test_with_no_model_a_report_that_finds_no_asked_part_says_just_that(library):
    library.model.script(NO_MODEL)
    run = await library.research(question="Varda bridge: murals and lighting", depth="deep")
    assert not (run.answer["found"] or run.answer["text"])


GUIDE = f"""<title>The Varda bridge</title><article>
<p>The Varda bridge from the air, with the Oste and its delta behind it, on a clear morning in the early
spring of last year. (Photo: Ann Lee)</p>
<p>The Varda bridge is a road bridge over the Oste. It joins the two halves of the town, and it has been the
only crossing since the ferry stopped.</p>
<p>1 Tolls on the Varda bridge</p><p>2 Wildlife</p><p>3 This guide and the Varda bridge</p>
<h2>1. Tolls on the Varda bridge</h2><p>{FACTS["tolls"]} Our office can help you to save on tolls.</p>
<p>Lorries pay by their weight, and bicycles cross for nothing at any hour of the day.</p>
<p>The money goes to the upkeep of the piers and the road, which costs more with every year.</p>
<h2>2. Wildlife</h2><p>{FACTS["wildlife"]}</p>
<h2>3. This guide and the Varda bridge</h2>{PADDING}</article>"""


async def test_with_no_model_the_summary_is_an_opening_and_a_section_is_what_its_heading_had(library):
    library.model.script(NO_MODEL)
    library.only = library.web.serve("/guide", GUIDE)
    report = sections((await library.research(question=QUESTION, depth="deep")).answer)
    assert report["Summary"].startswith("> The Varda bridge is a road bridge")
    assert report["Wildlife"] == f"> {FACTS['wildlife']}" and "guide" not in " ".join(report)


async def test_with_no_model_a_pages_contents_and_its_offer_of_help_are_not_quoted(library):
    library.model.script(NO_MODEL)
    library.only = library.web.serve("/guide", GUIDE)
    text = (await library.research(question="Varda bridge: tolls and wildlife", depth="deep")).answer["text"]
    assert FACTS["tolls"] in text and not any(each in text for each in ("2 Wildlife", "help you", "Photo"))


async def test_with_no_model_a_page_with_a_wider_title_can_answer(library):
    library.model.script(NO_MODEL)
    tolls = "<h2>Tolls</h2><p>Cars pay a toll of 4 euros.</p><p>Cars pay the toll at the north gate.</p>"
    library.only = library.web.serve("/town", f"<title>Our town</title><article>{PADDING * 4}{tolls}")
    answer = (await library.research(question="What toll do cars usually pay?", depth="deep")).answer
    assert "4 euros" in answer["text"]


async def test_a_report_that_is_stopped_before_its_plan_names_the_parts_that_it_did_not_come_to(library):
    run = await library.begin_until("Plan the report", "The tolls and murals of the Varda bridge")
    async with Bus(library.redis.url) as bus:
        await RunLog(bus, run).ask_to_stop()
    left_open = sections((await library.finish(run)).answer)["What the sources leave open"]
    assert "Murals" in left_open.partition("ended before")[2] and "tolls and murals" not in left_open


async def test_a_report_on_a_link_searches_for_its_title_and_one_on_a_file_not_at_all(library):
    await library.research(question="Summarise this", depth="deep", files={"a.txt": FACTS["tolls"].encode()})
    assert not library.queries and FACTS["tolls"] in str(library.model.requests[0])
    await library.research(question=f"Summarise {library._page('tolls', 99)}", depth="deep")
    assert library.queries[0] == "Varda bridge"


async def test_a_bad_reply_costs_one_section_and_one_that_is_cut_off_says_so(library):
    cut_off = streams(delta("content_filter", content=f"{FACTS['tolls']} [1] And"))
    library.odd_replies = {"answers: What is the history": says(""), "answers: What are the tolls": cut_off}
    answer = (await library.research(question=QUESTION, depth="deep")).answer
    report = sections(answer)
    assert report["What is the history of the Varda bridge?"].startswith(">")
    assert report[FURTHER] == FACTS["wildlife"] and "cut off by the content filter" in answer["note"]


async def test_past_its_limit_of_tokens_a_report_is_quoted(library):
    library.odd_replies = {"Plan the report": says(PLAN, tokens=50_000)}
    run = await library.research(question=QUESTION, depth="deep")
    assert len(library.model.requests) == 1 and "limit of tokens" in run.answer["note"]
    assert FACTS["tolls"] in sections(run.answer)["What are the tolls on the Varda bridge?"]


async def test_searches_wait_for_their_turn_at_a_paced_engine(web):
    paced = Library(web)
    config = (paced.data / "4got.kdl").read_text().replace("timeout-seconds 20", "timeout-seconds 3")
    paced.write("4got.kdl", config.replace("min-interval-seconds 0", "min-interval-seconds 2; burst 1"))
    with paced:
        await paced.reset().research(question=QUESTION, depth="deep")
        assert len(paced.queries) == len(set(paced.queries)) == 5


async def test_stopping_keeps_what_is_written_and_quotes_the_rest(library):
    run = await library.begin_until("wildlife")
    async with Bus(library.redis.url) as bus:
        await RunLog(bus, run).ask_to_stop()
    answer = (await library.finish(run)).answer
    assert "stopped early" in answer["note"] and answer["model"] == "scripted"
    assert sections(answer)[FURTHER].startswith(f"> {FACTS['wildlife']}")


async def test_a_report_that_is_stopped_while_it_reads_says_what_it_did_not_come_to(library):
    library.slow_topic = "tolls"
    run = await library.begin(QUESTION, depth="deep")
    await eventually_async(lambda: library.reads["/tolls/0"], 90)
    async with Bus(library.redis.url) as bus:
        await RunLog(bus, run).ask_to_stop()
    left_open = sections((await library.finish(run)).answer)["What the sources leave open"]
    assert "tolls" in left_open.partition("ended before")[2]


async def test_an_upload_is_cited_but_never_shapes_a_search(library):
    files = {"notes.txt": b"My secret history of the Varda bridge: the code word is marzipan."}
    await library.research(question=QUESTION, depth="deep", files=files)
    assert not library.queries
    library.reset()
    await library.research(question=QUESTION, depth="deep", files=files, web=True)
    saw = [
        task
        for task, sent in zip(library.tasks, library.model.requests, strict=True)
        if "marzipan" in str(sent)
    ]
    assert saw and not any("sub-questions" in task for task in saw) and len(library.reads) >= 10


@pytest.mark.parametrize("redis_forgets", [False, True], ids=["arq retries it", "cron queues it again"])
async def test_after_its_agent_is_killed_a_report_goes_on_and_repeats_nothing(library, redis_forgets):
    run = await library.begin_until("summary")
    library.processes[0].stop(signal.SIGKILL)
    if redis_forgets:  # as when `4got serve` restarts
        library.redis.client.flushall()
    library.stall_on = None
    library.start("research-agent")
    library.processes[0] = library.processes.pop()
    finished = await library.finish(run)
    assert "412 metres" in sections(finished.answer)["Summary"] and FURTHER in sections(finished.answer)
    assert max(library.reads.values()) == max(Counter(library.queries).values()) == 1
    assert ["summary" in task for task, count in Counter(library.tasks).items() if count > 1] == [True]


@pytest.mark.parametrize(
    "reply",
    [
        "Sure, here they are:\n\n1. **Who built it?**\n2) How long is it?\n\nShall I go on?",
        "Who built it?\nHow long is it?",
        '```json\n{"questions": ["Who built it?", "How long is it?"]}\n```',
    ],
)
def test_a_plan_is_read_in_the_forms_that_models_give_it(reply):
    assert read_questions(reply) == ["Who built it?", "How long is it?"]
