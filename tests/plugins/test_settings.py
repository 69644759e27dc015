"""What a plugin declares, and the store's limits."""

import pytest

from fourgot.messages.plugins import ToolReply
from tests.plugins.support import each_result

DECLARING = """plugin = { settings = {
    size = { type = "number", default = 3 },
    home = { type = "url", required = true },
    token = { type = "secret" },
} }
log(config_get("token"))
function on_search() end
"""


async def test_a_mistake_in_a_plugins_settings_says_what_to_write_and_stops_no_other(runners):
    home = 'home "https://example.com/"'
    settings = {
        "fine": f'{home}; sise 4; token "written-in-place"',
        "missing": "size 4",
        "quoted": f'{home}; size "4"',
        "bare": 'home "example.com"',
        "unset": f'{home}; token env="NOT_SET_ANYWHERE"',
    }
    blocks = [f'plugin "{name}" {{ config {{ {lines}; }}; }}' for name, lines in settings.items()]
    plugins = await runners.install("\n".join(blocks), **dict.fromkeys(settings, DECLARING))
    errors = {id: info.error.removeprefix(f"{id}.lua: ") for id, info in plugins.items()}
    assert errors.pop("unset").endswith("names the environment variable NOT_SET_ANYWHERE, which is not set")
    assert errors == {
        "fine": "",
        "missing": "it needs settings; add this to 4got.kdl, and reload: "
        'plugin "missing" { config { home "https://…"; }; }',
        "quoted": 'its setting "size" must be a number, without quotes',
        "bare": 'its setting "home" must be one http:// or https:// address',
    }
    assert plugins["fine"].warnings == ('it has no setting "sise"; did you mean "size"?',)
    assert "written-in-place" not in runners.cluster.log


async def test_a_plugin_that_uses_the_new_names_in_its_own_way_runs_as_before(runners):
    source = """
        plugin = { settings = { limit = 3, more = { default = 1 } }, engine = "bing", tools = print }
        plugin.self = plugin
        function now() return "mine" end
    """
    body = 'result.title = now() .. plugin.settings.limit .. tostring(config_get("more"))'
    assert (await runners.install(old=source + each_result(body)))["old"].state == "active"
    assert (await runners.on_result())[0].title == "mine3nil"


async def test_a_wrongly_declared_setting_is_named_and_the_others_still_count(runners):
    about = 'plugin = { settings = { size = { type = "integer" }, on = { type = "boolean" } } }'
    plugins = await runners.install('plugin "a" { config { on 1; }; }', a=about + each_result(""))
    assert (
        plugins["a"].warnings[0].startswith("plugin.settings.size is ignored: Invalid enum value 'integer'")
    )
    assert plugins["a"].error == 'a.lua: its setting "on" must be true or false, without quotes'


@pytest.mark.parametrize(
    ("about", "hook", "error"),
    [
        ("{}", "on_tool", "on_tool needs plugin.tools"),
        ('{ tools = { { name = "two words" } } }', "on_tool", "plugin.tools is wrong"),
        (
            "{ engine = { pages = true } }",
            "on_engine",
            "plugin.engine is wrong: Object contains unknown field",
        ),
        ('{ allow_hosts = { "https://a.example/" } }', "on_search", "plugin.allow_hosts is wrong"),
    ],
)
async def test_a_wrong_declaration_is_named(runners, about, hook, error):
    plugins = await runners.install(a=f"plugin = {about} function {hook}() end")
    assert plugins["a"].error.startswith(f"a.lua: {error}")


async def test_declared_hosts_and_the_operators_addresses_are_all_that_it_reaches(runners, site):
    by_address = site.serve("/declared", "reached")
    by_name = by_address.replace("127.0.0.1", "localhost")
    source = f"""
        plugin = {{ allow_hosts = {{}}, settings = {{ api = {{ type = "url", default = "{by_address}" }} }} }}
        function on_search(url) return (select(-1, http_get(url))) end
    """
    await runners.install(f'plugin "a" {{ config {{ api "{by_name}"; }}; }}', a=source)
    assert [await runners.on_search(url) for url in (by_name, by_address)] == [
        "reached",
        "this URL is not allowed",
    ]


async def test_the_store_has_a_quota_and_a_refused_write_changes_nothing(runners):
    source = """
        plugin = { tools = { { name = "set" } } }
        function on_tool(_, given)
            local stored, problem = store_set(given.key, ("x"):rep(given.size))
            return (problem or "stored") .. " " .. #(store_get(given.key) or "")
        end
    """
    await runners.install(greedy=source)

    async def put(key, size):
        return await runners.on_tool("greedy", "set", key=key, size=size)

    assert await put("a", 2_000_000) == ToolReply("store_set was given more than 1 MB 0")
    for key in "abcde":
        assert await put(key, 1_000_000) == ToolReply("stored 1000000")
    assert await put("f", 10) == ToolReply("stored 10")
    assert await put("f", 1_000_000) == ToolReply("the store is full: a plugin can keep 5 MB 10")
    assert await put("a", 1) == ToolReply("stored 1")
    assert await put("f", 1_000_000) == ToolReply("stored 1000000")
