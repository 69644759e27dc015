"""`max-runtime-seconds` covers the whole run."""

from tests.harness.model import calls, says
from tests.research.lab import ANSWER, FACT, Lab


async def test_endless_tools_are_ended_and_an_endless_answer_gives_way_to_quotes(web):
    with Lab(web, 'max-runtime-seconds 5; mode "bash"; require "admin";', ["plugin-runner"]) as lab:
        await lab.reset().research(says(ANSWER))  # loads the page readers
        endless = calls(
            ("lua", {"code": "while true do end"}),
            ("bash", {"command": "sleep 300"}),
            ("fetch", {"url": lab.page("slow", "Late.", delay=60)}),
        )
        run = await lab.research(endless, says("It is", lambda: False))
    assert [step.result[:6] for step in run.record.details.trace] == ["Error:"] * 3
    assert run.done.startswith("Time ran out.") and FACT in run.done
    assert "max-runtime-seconds (5)" in run.cause
