"""The model's tools, called through a running agent."""

import json
from pathlib import Path

import pytest

from fourgot.messages.search import Lens, Params, SearchRequest
from fourgot_research.agent.metaprompt import default_metaprompt, without_tools
from fourgot_research.tools import BUILT_IN
from tests.harness.model import calls, says
from tests.research.lab import ANSWER, FACT, QUESTION, offered, rendezvous


async def results_of(lab, *wanted):
    run = await lab.research(calls(*wanted), says(ANSWER))
    assert run.record.outcome == "answered"
    return lab.model.tool_results()


async def test_the_tools_on_offer(lab):
    await lab.research(says(ANSWER))
    assert offered(lab.model.requests[0]) == {
        "send", "eta", "fetch", "search", "lua", "pin", "forget", "friction", "calculate",
    }  # fmt: skip


async def test_the_manuals_example_works():
    manual = (Path(__file__).parents[2] / "docs/contributing.md").read_text().partition("## Adding a tool")[2]
    exec(manual.partition("```python\n")[2].partition("```")[0], example := {})
    tool = example["count_words"]
    assert tool.schema["required"] == ["text"] and await tool.run(None, {"text": "one two"}) == "2"


async def test_send_and_eta_reach_the_visitor_and_friction_only_the_record(lab):
    turn = calls(
        ("send", {"text": "Found it.\nChecking."}),
        ("eta", {"seconds": "5", "job_name": "reading"}),
        ("friction", {"description": "No engine covers bridges"}),
    )
    run = await lab.research(turn, says(ANSWER))
    assert "Found it.\nChecking." in run.all("message")
    assert {"seconds": 5, "job": "reading"} in map(json.loads, run.all("eta"))
    assert "No engine covers" not in run.shown
    assert run.record.friction == ["No engine covers bridges"]
    assert [step.tool for step in run.record.details.trace] == ["send", "eta", "friction"]


async def test_words_before_a_call_are_taken_back(lab):
    go_on = []
    call = '<tool_call>{"name": "fetch", "arguments": {"url": 2}}</tool_call>'
    lab.model.script(says("Let me look.", lambda: go_on, call), says(ANSWER))
    run = await lab.begin()
    await lab.events(run, until=["delta"])
    go_on.append(True)
    drafts = [(e.name, e.data) for e in (await lab.finish(run)).events if e.name in ("delta", "reset")]
    assert drafts == [("delta", "Let me look."), ("reset", ""), ("delta", ANSWER)]


async def test_fetch_takes_a_url_or_a_source_number_and_downloads_once(lab):
    url = lab.page("new", "Ilse Brandt designed it.")
    targets = [url, 2, "[2]", lab.results[1]]
    new, *known = await results_of(lab, *(("fetch", {"url": target}) for target in targets))
    assert new.startswith("[3] ") and "Ilse Brandt" in new
    assert all(result.startswith("[2] ") and "herons" in result for result in known)
    assert len(lab.web.seen("/river")) == 1


async def test_a_long_page_comes_in_chunks_of_100_kb_that_lose_nothing(lab):
    text = "x" + "橋" * 50_000
    url = lab.page("long", text)
    *chunks, beyond = await results_of(lab, *(("fetch", {"url": url, "chunk": n}) for n in (1, 2, 3)))
    headings, parts = zip(*(chunk.split("\n")[:2] for chunk in chunks), strict=True)
    assert [heading[-12:] for heading in headings] == ["chunk 1 of 2", "chunk 2 of 2"]
    assert "".join(parts) == text and len(parts[0].encode()) == 100_000
    assert beyond == "Error: chunk must be from 1 to 2"
    assert len(lab.web.seen("/long")) == 1


async def test_the_calls_of_a_turn_run_at_once(lab):
    urls = rendezvous(lab.web, "a", "b", "c")
    results = await results_of(lab, *(("fetch", {"url": url}) for url in urls))
    assert [f"page at /{name}" in result for name, result in zip("abc", results, strict=True)] == [True] * 3


async def test_repeated_calls_are_answered_from_memory_and_then_the_model_must_answer(lab):
    url = lab.page("data", "42")
    call = ("lua", {"code": f'print(http_get("{url}"), math.random(1e9))'})
    run = await lab.research(calls(call, call), calls(call), calls(call), says(ANSWER))
    results = [m["content"] for m in lab.model.requests[2]["messages"] if m["role"] == "tool"]
    assert len(results) == 3 and len(set(results)) == 1 and results[0].startswith("42")
    assert [bool(offered(request)) for request in lab.model.requests] == [True, True, True, False]
    assert run.record.outcome == "answered"


async def test_a_call_that_failed_is_made_again(lab):
    url = lab.page("flaky", "", status=503)
    fetch = calls(("fetch", {"url": url}))

    async def recover(request):
        lab.page("flaky", "Back again.")
        return await fetch(request)

    await lab.research(fetch, recover, says(ANSWER))
    failed, read = lab.model.tool_results()
    assert "HTTP 503" in failed and "Back again." in read


async def test_the_examples_in_the_description_of_calculate_work(lab):
    examples = BUILT_IN["calculate"].description.removesuffix(".").partition("as in ")[2].split(" or ")
    share, length = await results_of(lab, *(("calculate", {"expression": each}) for each in examples))
    assert "40.8" in share and "152.4" in length


async def test_a_lens_bounds_what_the_model_can_fetch(lab):
    url = lab.page("outside", "Elsewhere.")
    search = SearchRequest(QUESTION, lens=Lens("docs", without_sites=("127.0.0.1",)))
    await lab.research(calls(("fetch", {"url": url})), says(ANSWER), search=search)
    assert "outside the lens" in lab.model.tool_results()[0] and not lab.web.seen("/outside")


async def test_the_last_step_has_no_tools_and_all_that_was_found(lab):
    url = lab.page("new", "Ilse Brandt designed the Varda bridge.")
    turns = [calls(("fetch", {"url": url}), ("pin", {"text": f"Note {n}."})) for n in range(5)]
    run = await lab.research(*turns, says(ANSWER))
    assert len(lab.model.requests) == 6
    system, user = (message["content"] for message in lab.model.requests[-1]["messages"])
    assert "Note 0." in system and "Ilse Brandt" in user
    assert "send(" not in system and "number of its source" in system
    assert run.answer["note"] == ""


@pytest.mark.parametrize("added", ["Answer in French.", "### Language\nFrench.", "## Length\nBe brief."])
def test_what_is_added_to_the_metaprompt_also_holds_without_tools(added):
    default = default_metaprompt()
    assert without_tools(f"{default}{added}") == without_tools(default) + added
    assert "(" not in without_tools(default) and "management" not in without_tools(default)


BAD_CALLS = [
    (("browse", {}), "use one of calculate, eta, fetch"),
    (("bash", {"command": "true"}), "there is no tool 'bash'"),
    (("fetch", {"link": "x"}), "Call it as fetch(url, chunk)"),
    (("fetch", '{"url": '), "one JSON object"),
    (("fetch", "[" * 100_000), "one JSON object"),
    (("fetch", {"url": 99}), "there is no source 99"),
    (("fetch", {"url": "varda bridge"}), "only http and https"),
    (("search", {"query": "x", "category": "bridges"}), "Call it as search(query, category)"),
    (("search", {"query": " "}), "must have 1 to 2000"),
    (("eta", {"seconds": "nan"}), "0 or more"),
    (("pin", {"text": "x" * 2000}), "only 1500 more"),
    (("forget", {"tool_call_id": "nope"}), "no earlier result"),
    (("lua", {"code": "print('so far') nope()"}), "so far"),
    (("calculate", {"expression": "a sad song"}), "Error: "),
    (("send", '{"text": "\\ud800"}'), "one JSON object"),
]


async def test_a_bad_call_gets_an_error_that_says_what_to_do(lab):
    results = await results_of(lab, *(call for call, _ in BAD_CALLS))
    for result, (_, advice) in zip(results, BAD_CALLS, strict=True):
        assert result.startswith("Error: ") and advice in result


async def test_a_flood_of_calls_is_cut_off(lab):
    results = await results_of(lab, *(("send", {"text": f"No. {n}"}) for n in range(18)))
    assert results == ["Sent."] * 16 + ["Error: at most 16 calls run in one turn"] * 2


async def test_search_numbers_its_results_and_keeps_the_visitors_blocked_sites(lab):
    async def new_results_then_search(request):
        lab.results = ["http://blocked.example/", lab.page("new", "Ilse Brandt designed it.")]
        return await calls(("search", {"query": "<think>hm</think>Varda architect"}))(request)

    seen = SearchRequest(QUESTION, params=Params(), site_rules={"blocked.example": "block"})
    await lab.research(new_results_then_search, calls(("fetch", {"url": "3"})), says(ANSWER), search=seen)
    listing, page = lab.model.tool_results()
    assert lab.web.seen("/engine")[-1].query["q"] == "Varda architect"
    assert listing.startswith("[3] Varda architect") and "blocked" not in listing
    assert "Ilse Brandt" in page


async def test_lua_and_calculate_give_results_that_can_be_cited(lab):
    url = lab.web.serve("/spans.json", {"spans": [100, 312]})
    code = f'local s = json_decode(http_get("{url}")).spans print("The spans add up to " .. s[1] + s[2])'
    turn = calls(("lua", {"code": code}), ("calculate", {"expression": "412 * 3"}))
    run = await lab.research(turn, says("The spans add up to 412."))
    printed, product = lab.model.tool_results()
    assert printed.strip() == "The spans add up to 412"
    assert "1236" in product.replace(",", "")
    assert "Lua code" in run.done


async def test_forget_leaves_a_stub_and_a_pin_stays(lab):
    url = lab.page("long", "Granite piers carry it. " * 100)
    await lab.research(
        calls(("fetch", {"url": url}, "call_long")),
        calls(("pin", {"text": "Piers: granite [3]."}), ("forget", {"tool_call_id": "call_long"})),
        says(ANSWER),
    )
    before, after = (json.dumps(request) for request in lab.model.requests[1:])
    assert "(tool_call_id: call_long)" in before and "Granite piers" in before
    assert "Granite piers" not in after
    assert lab.model.tool_results() == ["(forgotten)", "Pinned.", "Forgotten."]
    assert "Piers: granite [3]." in lab.model.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("content", "start", "cause"),
    [
        ("\ufeffBe brief.\r\nVery brief.", "Be brief.\nVery brief.", ""),
        ("Be brief.".encode("utf-16"), "## Context", "is not UTF-8"),
        ("x" * 70_000, "## Context", "larger than 64 KB"),
        (" \n", "## Context", ""),
    ],
    ids=["saved on Windows", "UTF-16", "too large", "empty"],
)
async def test_an_edited_metaprompt_applies_to_the_next_run(lab, content, start, cause):
    lab.write("metaprompt.md", content)
    try:
        run = await lab.research(says(ANSWER))
    finally:
        (lab.data / "metaprompt.md").unlink()
    assert lab.model.requests[0]["messages"][0]["content"].startswith(start)
    assert cause in run.cause and FACT in run.done
