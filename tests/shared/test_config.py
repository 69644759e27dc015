import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.config import Config, load_config
from fourgot.config.load import DEFAULTS, data_folder, database_url, load_despite_mistakes, redis_url
from fourgot.errors import OperatorError
from tests.harness import reference

CLEAN = """
server {
    name "Café"
    port 9000
    require "user"
}

fetch {
    allow "127.0.0.1:7002" \\
          "10.0.0.0/8"
}
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(main="", research=""):
        for name, content in (("4got.kdl", main), ("ai-research.kdl", research)):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path)

    return write_and_load


def problem(load, *files):
    with pytest.raises(OperatorError) as raised:
        load(*files)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def spec_snippets():
    text = "\n\n".join(
        reference(f"spec/{page}.txt").read_text() for page in ("research-agent", "plugin-system")
    )
    return [part for part in text.split("\n\n") if re.match(r'enabled |provider "|mcp-server "|// In', part)]


def test_every_snippet_of_the_spec_means_the_same_wherever_it_stands(load):
    snippets = spec_snippets()
    assert len(snippets) == 8
    for snippet in snippets:
        block = f"ai-research {{\n{snippet}\n}}"
        assert load("", snippet) == load(block) == load(snippet) == load("", block) != Config()


def test_the_spec_s_main_example_has_its_values(load):
    research = load("", spec_snippets()[0]).ai_research
    assert (research.provider, research.model, research.require) == ("cerebras", "llama3.1-8b", "deluxe")
    assert research.max_runtime_seconds == 60
    assert research.api_key.reveal() == "csk-..."


def test_the_design_s_example_loads(load):
    config = load(re.search(r"```kdl\n(.*?)```", reference("DESIGN.md").read_text(), re.S)[1])
    assert config.engine["wiki"].link == ["h3 a@href"]
    assert config.plugin["block_ads"].config == {"extra": "example.com"}
    assert config.fetch.allow == ("127.0.0.1:7002",)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("    ", "\t").rstrip(),
        CLEAN.replace("    ", "\u00a0\u00a0"),
        CLEAN.replace("{\n", "{\n\n  \n"),
        CLEAN.replace("server", "Server").replace("port", "PORT").replace('"user"', '"User"'),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(load, saved):
    server = load(saved).server
    assert (server.name, server.port, server.require) == ("Café", 9000, "user")
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("server {\n  prot 1\n}", 'server > prot: unknown setting; did you mean "port"?'),
        ("serach {\n}", 'did you mean "search"?'),
        (
            'server {\n  port "80"\n}',
            "server > port: must be a whole number, at least 1, at most 65535 (without",
        ),
        ("server {\n  port 80.5\n}", "must be a whole number"),
        ("server {\n  port 80 81\n}", "takes one value"),
        ("server {\n  port\n}", "write its value after its name"),
        ("server port=80", "between { and }"),
        ("server {\n  port 80\n  port 81\n}", "already set to something else"),
        ('engine "bing" {\n  enabled "no"\n}', 'engine "bing" > enabled: must be true or false'),
        ('provider "cerebas"', 'did you mean "cerebras"?'),
        ('base-url "localhost:11434"', "http:// or https://"),
        ('mode "bash"', "add require"),
        ('fetch {\n  allow "http://a/b"\n}', "is not a host"),
        ("\n\nenabled #true", "line 3: write true and false without the #"),
        ("mode lua", "line 1: put text in quotes"),
        ("server {\n  host 127.0.0.1\n}", "line 2: put text in quotes"),
        ("enabled True", "write true or false"),
        ("mode “lua”", "curly quotes"),
        ("mode 'lua'", "use double quotes"),
        ("# a comment\n", "start a comment with //"),
        ("server {\n  port = 80\n}", "line 2: separate a setting from its value"),
        ("server { port 80 }", "end the setting with ;"),
        ("server {\n  port 80\n", "has no partner"),
        ('model "abc\nenabled true\n', "quote"),
        ('mcp-server "a" {\n  command "C:\\Users\\x"\n}', "backslash"),
        ('model "a”\nprovider "ollama"\n', "line 1: replace the curly quotes"),
        ('model "a"\u200b', "invisible character"),
        ("enabled true".encode("utf-16-le"), "invisible character"),
        ('\u200bmodel "a"', "\\u200bmodel: unknown setting"),
        ("-- a comment\n", "start a comment with //"),
        ("server\n{\n  port 80\n}", "line 2: put the { at the end of the line above"),
        ('model:"a"', "separate a setting from its value"),
        ('fetch {\n  allow "a", "b"\n}', "separate values with spaces"),
        ("max-runtime-seconds 60s", "no unit or comma"),
        ("tokens-per-day 100,000", "no unit or comma"),
        ("tokens-per-day 100.000", "must be a whole number, at least 0 (without a dot)"),
        ("api-key env=KEY", 'write env="NAME", with quotes'),
        ('api-key env=""', 'or env="NAME"'),
        ('contact "me@example.com"', "contact: belongs inside search { }"),
        ('base-url "http://localhost:port/v1"', "http:// or https://"),
        ('base-url "http://[::1/v1"', "http:// or https://"),
        ('mcp-server "a" { command "x"; }\nmcp-server "a" { command "y"; }', "command: is already set"),
        ("server {\n  port 1e999\n}", "too large"),
        pytest.param("a {\n" * 2000, "nested too deeply", id="deep"),
        pytest.param("// padding\n" * 30_000, "larger than 256 KB", id="large"),
        ('model "é"'.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_its_fix(load, text, expected):
    message = problem(load, text)
    assert "4got.kdl" in message
    assert expected in message


@pytest.mark.parametrize(
    ("main", "research", "expected"),
    [
        ("// mine\r\nserver {\r\n  prot 1\r\n}", "", "4got.kdl, line 3: server > prot: unknown setting"),
        ('/-search {\n}\nengine "bing" {\n\n  wieght 1\n}', "", 'line 5: engine "bing" > wieght'),
        ("", '\n\nprovider "cerebas"', "ai-research.kdl, line 3: ai-research > provider: unknown value"),
        (
            "",
            'enabled true\nfallback "nobody"\nmax-steps 2',
            "ai-research.kdl, line 2: ai-research: fallback",
        ),
        ('fetch {\n  allow "a"\n  allow "http://a/b"\n}', "", "4got.kdl, line 3: fetch: "),
    ],
)
def test_a_mistake_has_its_line(load, main, research, expected):
    assert expected in problem(load, main, research)


SERVER = 'server {\n  port 9000\n  database-url "postgresql://db/mine"\n}\n'


@pytest.mark.parametrize(
    "text",
    [
        f"serach {{\n}}\n{SERVER}",
        f"mode lua\n{SERVER}",
        f"search {{\n{SERVER}",
        f"}}\n{SERVER}",
        f'{SERVER}model "unclosed',
        SERVER.replace("{", "{\n  host = 1"),
        f'{SERVER}/-server {{ database-url "postgresql://db/old"; }}\nprot 1',
    ],
)
def test_the_database_and_the_address_are_found_despite_a_mistake(load, tmp_path, text):
    problem(load, text)
    config = load_despite_mistakes(tmp_path)
    assert (database_url(config, tmp_path), config.server.port) == ("postgresql://db/mine", 9000)


@pytest.mark.parametrize("line", ['databse-url "postgresql://db/mine"', "database-url env=URL"])
def test_a_mistake_in_the_database_s_own_line_is_not_passed_over(load, tmp_path, line):
    problem(load, f"server {{\n  {line}\n}}")
    with pytest.raises(OperatorError, match="line 2"):
        load_despite_mistakes(tmp_path)


def test_a_block_in_the_wrong_file_is_sent_to_the_right_one(load):
    assert problem(load, "", "server {\n  port 80\n}").endswith(
        "ai-research.kdl, line 1: server: belongs in 4got.kdl"
    )


def test_numbers_keep_their_value_and_their_kind(load):
    plugin = 'plugin "a" { config { id 9007199254740993; share 2.0; day (date)"2020-01-01"; }; }'
    config = load(plugin, "tokens-per-day 2e6")
    assert config.ai_research.tokens_per_day == 2_000_000
    assert repr(config.plugin["a"].config) == "{'id': 9007199254740993, 'share': 2.0, 'day': '2020-01-01'}"


@pytest.mark.parametrize("url", ["http://[::1]:8000/v1", "https://me:p@ss@bücher.example", "http://a_b?q=1"])
def test_unusual_urls_are_taken(load, url):
    assert load(f'base-url "{url}"').ai_research.base_url == url


def test_the_home_of_an_unknown_user_is_a_folder_that_does_not_exist(load, tmp_path):
    server = load('mcp-server "a" { command "x"; cwd "~no-such-user/a"; }').ai_research.mcp_server["a"]
    assert server.folder(tmp_path) == tmp_path / "~no-such-user/a"


def test_a_conflict_between_the_files_names_both(load):
    message = problem(load, 'ai-research {\n  model "a"\n}', 'model "b"')
    assert "ai-research.kdl" in message
    assert "4got.kdl" in message


@pytest.mark.parametrize(
    "text", ["api-key sk-hunter22", 'api-key "sk-hunter22" "x"', 'api-kye "sk-hunter22"']
)
def test_an_error_never_repeats_a_key(load, text):
    assert "hunter22" not in problem(load, "", text)


def test_a_secret_is_resolved_only_when_it_is_used(load, monkeypatch):
    key = load("", 'api-key env="A_TEST_KEY"').ai_research.api_key
    assert load("", 'API_KEY ENV="A_TEST_KEY"').ai_research.api_key == key
    with pytest.raises(OperatorError, match="A_TEST_KEY"):
        key.reveal()
    monkeypatch.setenv("A_TEST_KEY", "value-of-key\r")
    assert key.reveal() == "value-of-key"


def test_the_environment_overrides_the_files(load, monkeypatch, tmp_path):
    config = load('server {\n  redis-url "redis://file"\n  database-url "postgresql://file"\n}')
    assert (redis_url(config), database_url(config, tmp_path)) == ("redis://file", "postgresql://file")
    monkeypatch.setenv("FOURGOT_REDIS_URL", "redis://env")
    monkeypatch.setenv("FOURGOT_DATABASE_URL", "postgresql://env")
    assert (redis_url(config), database_url(config, tmp_path)) == ("redis://env", "postgresql://env")


def test_a_missing_folder_gets_the_defaults_and_an_existing_one_is_left_alone(tmp_path):
    assert (data_folder(tmp_path / "new") / "metaprompt.md").exists()
    (tmp_path / "empty").mkdir()
    assert list(data_folder(tmp_path / "empty").iterdir()) == []
    assert load_config(tmp_path / "empty") == Config()


def test_the_shipped_defaults_allow_research_with_no_provider_and_no_sign_in():
    research = load_config(DEFAULTS).ai_research
    assert (research.enabled, research.provider, research.require) == (True, None, None)


WORDS = [
    "server",
    "engine",
    "plugin",
    "config",
    "port",
    "api-key",
    "env=",
    '"a"',
    "1",
    "-1.5",
    "true",
    "null",
]


@given(st.lists(st.sampled_from([*WORDS, "{", "}", "\n", ";", " ", " ", '"', "\\", "(date)", "/-", "r#"])))
def test_any_text_loads_or_is_explained(tmp_path_factory, words):
    folder = tmp_path_factory.getbasetemp()
    (folder / "4got.kdl").write_text("".join(words))
    try:
        assert isinstance(load_config(folder), Config)
    except OperatorError as error:
        assert "4got.kdl" in str(error)
