"""Plugins that reach personal data."""

import pytest

from fourgot.messages.plugins import LIST_TOOLS, Caller, RunnerStatus
from fourgot_plugins.registry.sources import OWN_FOLDER
from tests.harness import eventually_async

ANA, BEN, STRANGER = Caller("ana", "user"), Caller("ben", "admin"), Caller()
DIARY = """
plugin = { personal = %s, tools = { { name = "write" } } }
function on_tool(_, arguments) store_set("entry", arguments.text) return "written" end
function on_answer() local entry = store_get("entry") return entry and { text = entry } end
"""


async def reads(runners, caller, plugin="diary"):
    return [(answer.text, answer.private) for answer in await runners.on_answer(plugin, "diary", caller)]


async def test_each_person_has_their_own_values_and_a_stranger_gets_nothing(runners):
    await runners.install(diary=DIARY % "true")
    await runners.on_tool("diary", "write", ANA, text="Ana's")
    assert "sign-in" in (await runners.on_tool("diary", "write", STRANGER, text="Mine")).error
    assert [await reads(runners, caller) for caller in (ANA, BEN, STRANGER)] == [[("Ana's", True)], [], []]
    (tool,) = await runners.bus.call(LIST_TOOLS, None, timeout=30)
    assert (tool.require, tool.personal) == ("user", True)


async def test_what_was_stored_for_all_is_each_person_s_until_they_change_it(runners):
    await runners.install(older=DIARY % "false")
    await runners.on_tool("older", "write", STRANGER, text="Shared")
    assert await reads(runners, ANA, "older") == [("Shared", False)]
    await runners.update(older=DIARY % "true")
    await runners.on_tool("older", "write", ANA)
    assert [await reads(runners, each, "older") for each in (ANA, BEN, STRANGER)] == [
        [],
        [("Shared", True)],
        [],
    ]


@pytest.mark.parametrize(("require", "admitted"), [("admin", [BEN]), ("anyone", [ANA, BEN, STRANGER])])
async def test_the_operator_can_choose_who_uses_it(runners, require, admitted):
    await runners.install(f'plugin "chosen" {{ require "{require}"; }}', chosen=DIARY % "true")
    callers = (ANA, BEN, STRANGER)
    assert [each for each in callers if (await runners.on_tool("chosen", "write", each)).text] == admitted


async def test_copies_from_before_plugins_could_say_so_are_personal_too(runners):
    older = {
        f"my_{name}": (OWN_FOLDER / name).read_text().replace("personal: true,", "")
        for name in ("notes.ts", "linkding.ts")
    }
    await runners.install(
        'plugin "my_linkding" { config { url "https://a.example"; token "a-token"; }; }', **older
    )
    assert "sign-in" in (await runners.on_tool("my_notes", "find_notes", STRANGER)).error
    assert "sign-in" in (await runners.on_engine("my_linkding", "a", STRANGER)).error

    def engines():
        (status,) = runners.bus.roster.statuses("plugin-runner", RunnerStatus).values()
        return status.engines

    assert [(each.require, each.personal) for each in await eventually_async(engines)] == [("user", True)]


async def test_a_hook_that_runs_for_everyone_cannot_be_personal(runners):
    plugins = await runners.install(marks="plugin = { personal = true } function on_rank() end")
    assert "cannot go with on_rank" in plugins["marks"].error
