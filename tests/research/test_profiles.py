"""Several models, added by a reload to an agent that began with none, and how they hand over."""

import signal

import pytest

from tests.harness import Web, eventually_async
from tests.harness.model import Model, calls, delta, hangs, refuses, says, streams
from tests.research.lab import ANSWER, FACT, Lab

BROKEN = refuses(401, {"error": "Wrong key"})
FILES = {"bridge.txt": FACT.encode()}


@pytest.fixture(scope="module")
def shared_instance():
    with Web() as web, Lab(web, with_model=False) as lab:
        lab.strong = Model(web, "/strong/v1", ["large"])
        yield lab


@pytest.fixture
async def lab(shared_instance):
    lab = shared_instance.reset()
    if not (lab.data / "ai-research.kdl").exists():
        strong = lab.strong.settings
        lab.write(
            "ai-research.kdl",
            f"""{lab.model.settings}
            profile "strong" {{ {strong} fallback "default"; }}
            profile "impatient" {{ {strong} fallback "default"; max-silence-seconds 1; }}
            profile "trusting" {{ {strong} fallback "default"; fallback-private-data true; }}
            profile "rationed" {{ {strong} fallback "paid"; tokens-per-day 50; }}
            profile "paid" {{ {strong} fallback "default"; require "deluxe"; }}""",
        )
        lab.processes[0].popen.send_signal(signal.SIGHUP)

        async def has_a_model():
            return (await lab.research(says(ANSWER))).record.outcome == "answered"

        await eventually_async(has_a_model)
    lab.model.script(says(ANSWER))
    return lab


async def test_the_chosen_profile_writes_the_answer(lab):
    lab.strong.script(says(ANSWER))
    run = await lab.research(profile="strong")
    assert (run.answer["model"], run.record.profile, run.record.stepped_down) == ("large", "strong", False)
    assert not lab.model.requests
    assert "no model profile" in (await lab.research(profile="gone")).error


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ([BROKEN], "API key"),
        ([says("[1]")], "wrote no answer"),
        ([calls(("pin", {"text": "Only for this provider."})), refuses(500, {})], "server failed"),
    ],
    ids=["at once", "with no words", "after a turn"],
)
async def test_a_model_that_fails_hands_over(lab, script, note):
    lab.strong.script(*script)
    run = await lab.research(profile="strong")
    assert (run.record.outcome, run.answer["model"], run.record.stepped_down) == (
        "answered",
        "scripted",
        True,
    )
    assert note in run.answer["note"] and "scripted, took over from large" in run.done
    assert "Only for this provider" not in str(lab.model.requests)


async def test_when_the_fallback_fails_too_the_run_quotes(lab):
    lab.strong.script(BROKEN)
    run = await lab.research(refuses(402, {"error": "No credit"}), profile="strong")
    assert (run.record.outcome, run.answer["model"]) == ("quoted", "") and FACT in run.done
    assert "Wrong key" in run.cause and "No credit" in run.cause


@pytest.mark.parametrize(
    "silence",
    [hangs(), streams(delta(role="assistant"), lambda: False), says("It is", lambda: False)],
    ids=["no chunk", "no text", "half way"],
)
async def test_a_model_that_sends_nothing_hands_over(lab, silence):
    lab.strong.script(silence)
    run = await lab.research(profile="impatient")
    assert run.answer["model"] == "scripted" and "max-silence-seconds (1)" in run.cause


async def test_a_model_that_has_begun_to_think_is_given_its_time(lab):
    thinking = [delta(reasoning="Hm. ")] * 30
    lab.strong.script(streams(*thinking, delta("stop", content=ANSWER), pause=0.05))
    assert (await lab.research(profile="impatient")).answer["model"] == "large"


async def test_private_data_goes_to_another_provider_only_if_that_is_allowed(lab):
    lab.strong.script(BROKEN)
    run = await lab.research(profile="strong", files=FILES)
    assert run.record.outcome == "quoted" and not lab.model.requests
    assert "fallback-private-data" in run.cause
    assert (await lab.research(profile="trusting", files=FILES)).answer["model"] == "scripted"


async def test_a_profile_has_its_own_budget_and_a_fallback_its_own_tier(lab):
    lab.strong.script(says(ANSWER))
    runs = [await lab.research(profile="rationed", tier=tier) for tier in (None, None, "deluxe")]
    assert [run.answer["model"] for run in runs] == ["large", "scripted", "large"]


async def test_an_answer_that_the_providers_filter_ends_says_so(lab):
    run = await lab.research(streams(delta("content_filter", content=f"{ANSWER} It was")))
    assert "cut off by the content filter" in run.answer["note"]
