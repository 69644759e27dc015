"""A run from start to record: reading, stopping, following up, and what happens when things fail."""

import asyncio
import json
import signal
import sqlite3
from contextlib import closing

import psutil
import pytest

from fourgot import keys
from fourgot.bus import Bus
from fourgot.messages.operations import METRICS
from fourgot.messages.research import Exchange, ResearchRequest
from fourgot.messages.search import SearchRequest
from fourgot.research.runlog import RunLog
from fourgot_gateway.notices import word
from tests.harness import Web, eventually, eventually_async
from tests.harness.model import calls, hangs, says
from tests.research.lab import ANSWER, FACT, QUESTION, Lab, rendezvous


@pytest.fixture(scope="module")
def shared_keyless():
    with Web() as web, Lab(web, with_model=False, fresh=["research-agent"]) as running:
        yield running


@pytest.fixture
def keyless(shared_keyless):
    return shared_keyless.reset()


async def test_with_no_model_it_quotes(keyless):
    run = await keyless.research()
    assert FACT in run.done
    assert "language model" not in run.done
    assert keyless.results[0] in run.done.partition("Sources")[2]
    assert [json.loads(eta)["job"] for eta in run.all("eta")] == ["searching", "reading the top results"]
    assert (run.record.outcome, run.record.tokens) == ("quoted", 0)


def test_with_no_model_the_client_library_is_not_loaded(keyless, lab):
    def has_pydantic(cluster):  # openai's compiled dependency, which nothing else in the agent uses
        return any("pydantic" in part.path for part in psutil.Process(cluster.processes[0].pid).memory_maps())

    assert has_pydantic(lab)
    assert not has_pydantic(keyless)


async def test_the_top_pages_are_read_at_once_and_the_rest_are_left(keyless):
    answering = rendezvous(keyless.web, "a", "b", "c", "d", text=f"\n\n{FACT}")
    keyless.results = [*answering, keyless.page("fifth", FACT)]
    run = await keyless.research()
    assert [page.number for page in run.record.sources] == [1, 2, 3, 4]
    assert not keyless.web.seen("/fifth")


async def test_an_unreadable_page_is_reported_and_the_next_is_taken(keyless):
    keyless.results = [keyless.page(f"gone{n}", "", status=404) for n in range(4)] + keyless.results
    run = await keyless.research()
    assert sum("HTTP 404" in message for message in run.all("message")) == 4
    assert FACT in run.done


async def test_one_slow_page_does_not_hold_up_the_answer(keyless):
    keyless.results += [keyless.page("third", "Herons nest there."), keyless.page("slow", "Late.", delay=60)]
    run = await keyless.research()
    assert "One page is slow; going on without it." in run.all("message")
    assert FACT in run.done


async def test_a_follow_up_does_not_wait_for_a_slow_page_either(keyless):
    first = await keyless.research()
    keyless.results = [keyless.page("third", "Herons nest there."), keyless.page("slow", "Late.", delay=60)]
    run = await keyless.research(question="When did it open?", parent=first.record.id)
    assert "One page is slow; going on without it." in run.all("message")
    assert "1987" in run.answer["claims"][0]["citations"][0]["passage"]


async def test_when_the_pages_do_not_answer_a_few_more_are_read(keyless):
    herons = "<title>Herons</title><article><p>Herons nest in reed bed {}.</p></article>"
    others = [keyless.web.serve(f"/other{n}", herons.format(n)) for n in range(7)]
    keyless.results = [*others[:5], keyless.page("late", FACT)]
    run = await keyless.research()
    assert FACT in run.done and run.answer["found"]

    run = await keyless.research(question="Where do herons nest, and how long is the Varda bridge?")
    assert FACT in run.done and "Herons nest" in run.done

    keyless.results = [*others, keyless.page("too-late", FACT)]
    run = await keyless.research()
    assert run.done.startswith("The sources do not answer") and not run.answer["found"]
    assert len(run.record.sources) == 7


async def test_the_admin_can_see_why_there_were_no_sources(keyless):
    keyless.results = [keyless.page("gone", "", status=404), keyless.page("closed", "", status=403)]
    run = await keyless.research()
    assert "of 2 that were tried" in run.cause
    gone, closed = (word(run.record.details.unreadable[url]) for url in keyless.results)
    assert "404" in gone and "403" in closed
    keyless.results = []
    assert "no results (lab: empty)" in (await keyless.research()).cause


async def test_with_no_readable_source_nothing_is_invented(lab):
    lab.results = [lab.page("gone", "", status=403)]
    run = await lab.research(says("It is 9 km long [1]."))
    assert "No source could be read" in run.error
    assert "9 km" not in run.shown
    assert run.record.outcome == "no-sources"


async def test_a_typical_question_takes_one_request_and_is_recorded_before_done(lab):
    run = await lab.research(says(ANSWER, tokens=321))
    (request,) = lab.model.requests
    assert FACT in request["messages"][1]["content"]
    assert run.done.startswith("The Varda bridge is 412 metres long. [1]")
    assert [event.name for event in run.events[-2:]] == ["answer", "done"]
    record = run.record
    assert (record.outcome, record.question, record.tokens) == ("answered", QUESTION, 321)
    assert record.details.answer.claims[0].citations[0].passage == FACT
    assert record.details.model == "scripted"
    assert lab.sql("SELECT tokens FROM token_usage") == [(321,)]
    assert "Varda" not in lab.log


async def test_the_answer_streams_as_it_is_written(lab):
    rest = []
    lab.model.script(says("The Varda bridge\n", lambda: rest, "is 412 metres long [1]."))
    run = await lab.begin()
    assert (await lab.events(run, until=["delta"]))[-1].data == "The Varda bridge\n"
    under_way = await lab.record(run)
    assert (under_way.outcome, under_way.details.model) == ("running", "scripted")
    rest.append(True)
    assert "".join((await lab.finish(run)).all("delta")) == "The Varda bridge\nis 412 metres long [1]."


async def test_a_stopped_run_ends_and_pays_for_what_it_used(lab):
    lab.model.script(says("The Varda", lambda: False))
    run = await lab.begin()
    await lab.events(run, until=["delta"])
    lab.redis.client.publish(keys.STOP_RUN, run)
    stopped = await lab.finish(run)
    assert "stopped" in stopped.error
    assert stopped.record.outcome == "stopped"
    assert stopped.record.tokens > 500


async def test_a_run_that_redis_has_forgotten_is_given_up(lab):
    lab.model.script(hangs())
    run = await lab.begin()
    await eventually_async(lambda: lab.model.requests)
    async with Bus(lab.redis.url) as bus:
        await RunLog(bus, run).forget()
    await eventually_async(
        lambda: lab.sql(f"SELECT 1 FROM ai_research WHERE id='{run}' AND outcome='interrupted'")
    )


async def test_a_follow_up_reuses_the_sources_and_knows_the_first_answer(lab):
    first = await lab.research(says(ANSWER))
    lab.results.append(lab.page("builder", "Ilse Brandt designed the Varda bridge."))
    second = await lab.research(
        says("It opened to traffic in 1987 [1]."), question="When?", parent=first.record.id
    )
    system, user = (message["content"] for message in lab.model.requests[0]["messages"])
    assert QUESTION in system and "412 metres" in system
    assert "1987" in user and "Ilse Brandt" in user
    assert len(lab.web.seen("/bridge")) == 1
    assert second.answer["claims"][0]["citations"][0]["source"] == 1
    assert second.record.parent == first.record.id
    await lab.research(says(ANSWER), question="By whom?", parent=second.record.id)
    query = lab.web.seen("/engine")[-1].query["q"]
    assert "Varda bridge" in query and "By whom?" in query


async def test_a_follow_up_reads_the_article_that_its_parent_had_only_a_panel_of(keyless):
    first = (await keyless.research()).record.id
    panel = "kind = 'instant-answer', document = replace(document, '412 metres', 'quite')"
    keyless.sql(f"UPDATE sources SET {panel} WHERE run = '{first}' AND number = 1")
    assert FACT in (await keyless.research(question="How long is it?", parent=first)).done


async def test_a_chat_clients_earlier_messages_give_the_subject(lab):
    earlier = (Exchange(QUESTION, "About 400 metres, I believe."),)
    await lab.research(says(ANSWER), question="When did it open?", earlier=earlier)
    assert "Varda bridge" in lab.web.seen("/engine")[0].query["q"]
    assert "About 400 metres" in lab.model.requests[0]["messages"][0]["content"]


async def test_a_follow_up_to_a_deleted_run_says_so(lab):
    assert "could not be opened" in (await lab.research(parent="gone")).error


async def test_a_failing_database_does_not_cost_the_answer(lab):
    lab.model.script(says(ANSWER))
    for table in ("ai_research", "token_usage"):
        lab.sql(f"ALTER TABLE {table} RENAME TO away_{table}")
    try:
        events = await lab.events(await lab.begin())
    finally:
        for table in ("ai_research", "token_usage"):
            lab.sql(f"ALTER TABLE away_{table} RENAME TO {table}")
    await eventually_async(lambda: lab.sql("SELECT tokens FROM token_usage"))
    assert events[-1].name == "done" and FACT in events[-1].data
    assert "the database failed" in lab.log


async def test_a_locked_database_catches_up_while_the_run_goes_on(keyless):
    with closing(sqlite3.connect(keyless.data / "state/4got.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        run = await keyless.begin()
        await keyless.events(run, until=["source"])
    assert (await keyless.finish(run)).record.outcome == "quoted"


async def test_an_answer_is_saved_once_a_long_lock_ends_unless_it_was_deleted_meanwhile(keyless):
    with closing(sqlite3.connect(keyless.data / "state/4got.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        kept, deleted = await keyless.begin(), await keyless.begin()
        for run in (kept, deleted):
            assert (await keyless.events(run))[-1].name == "done"
        await eventually_async(lambda: "the database failed" in keyless.log)
        columns = "id, owner, updated, deleted, private"
        database.execute(f"INSERT INTO threads ({columns}) VALUES (?, 'owner', 2e9, 2e9, 0)", [deleted])
        database.commit()
    saved = f"SELECT 1 FROM ai_research WHERE id IN ('{kept}', '{deleted}') AND outcome = 'quoted'"
    await eventually_async(lambda: len(keyless.sql(saved)) == 2)
    assert FACT in (await keyless.record(kept)).details.answer.text
    assert await keyless.record(deleted) is None


async def test_the_budget_holds_while_the_database_takes_no_writes(lab):
    lab.sql("CREATE TRIGGER full BEFORE INSERT ON token_usage BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    try:
        await lab.research(says(ANSWER, tokens=1_000_000))
        assert "token budget is used up" in (await lab.research()).done
    finally:
        lab.sql("DROP TRIGGER full")
    await eventually_async(lambda: lab.sql("SELECT tokens FROM token_usage") == [(1_000_000,)])


async def test_a_tokens_own_allowance_runs_out(lab):
    allowance = {"token": "laptop", "tokens_per_day": 150}
    runs = [await lab.research(says(ANSWER), **fields) for fields in (allowance, allowance, allowance, {})]
    assert [run.record.outcome for run in runs] == ["answered", "answered", "quoted", "answered"]


async def test_the_days_tokens_run_out_within_a_run_and_for_the_next(lab):
    first = await lab.research(calls(("send", {"text": "Looking."}), tokens=1_000_000), says(ANSWER))
    second = await lab.research()
    assert len(lab.model.requests) == 1
    for run in (first, second):
        assert "token budget is used up" in run.done and FACT in run.done
        assert "tokens-per-day" in run.cause


async def test_concurrent_runs_keep_to_themselves(lab):
    async def echo(request):
        number = (await request.json())["messages"][1]["content"].rpartition("#")[2]
        return await says(f"Run {number} has ended.")(request)

    lab.model.script(echo)
    runs = await asyncio.gather(*(lab.research(question=f"Varda bridge #{n}") for n in range(8)))
    assert [run.answer["text"] for run in runs] == [f"Run {n} has ended." for n in range(8)]


async def test_one_client_cannot_take_all_the_runs(keyless):
    async with Bus(keyless.redis.url) as bus:
        logs = []

        async def starts(client):
            request = ResearchRequest(f"{client}-{len(logs)}", client, QUESTION, SearchRequest(QUESTION))
            logs.append(RunLog(bus, request.run))
            return await logs[-1].start(request, 20, client)

        taken = [sum([await starts(client) for _ in range(20)]) for client in "abc"]
        await logs[0].forget()
        assert taken == [10, 5, 4] and not await starts("a") and await starts("d")
        for log in logs:
            await log.forget()


async def test_runs_and_tokens_are_counted(lab):
    async def count(sample):
        async with Bus(lab.redis.url) as bus:
            (agent,) = await eventually_async(lambda: bus.roster.alive("research-agent"))
            text = (await bus.call(METRICS, None, timeout=30, instance=agent.instance)).decode()
        return sum(float(line.split()[-1]) for line in text.splitlines() if line.startswith(sample))

    samples = ('fourgot_research_runs_total{outcome="answered"}', "fourgot_research_tokens_total")
    before = [await count(sample) for sample in samples]
    await lab.research(says(ANSWER, tokens=77))
    assert [await count(sample) for sample in samples] == [before[0] + 1, before[1] + 77]


async def test_a_killed_agents_run_is_marked_interrupted_and_old_runs_expire(keyless):
    old = (await keyless.research()).record.id
    keyless.results = [keyless.page("slow", FACT, delay=60)]
    run = await keyless.begin()
    await eventually_async(lambda: keyless.web.seen("/slow"))
    keyless.processes[0].stop(signal.SIGKILL)
    keyless.sql(f"UPDATE ai_research SET deadline = deadline - 400 WHERE id = '{run}'")
    keyless.sql(f"UPDATE threads SET updated = updated - 31 * 86400 WHERE id = '{old}'")
    keyless.processes[0] = keyless.start("research-agent")[0]
    eventually(lambda: not keyless.sql(f"SELECT 1 FROM ai_research WHERE id = '{old}'"))
    eventually(
        lambda: keyless.sql(f"SELECT outcome FROM ai_research WHERE id = '{run}'") == [("interrupted",)]
    )


async def test_with_no_search_worker_the_visitor_is_told(keyless):
    keyless.processes[1].stop()
    assert "no search-worker is running" in (await keyless.research()).error
