from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourgot.config.edit import quoted, set_setting
from fourgot.config.syntax import parse_nodes

REQUIRE = ("server", "require")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", 'server {\n    require "user"\n}\n'),
        ("// mine", '// mine\nserver {\n    require "user"\n}\n'),
        ("server { // mine\r\n}\r\n", 'server { // mine\r\n    require "user"\r\n}\r\n'),
        ('Server {\n  REQUIRE "admin" // why\n}', 'Server {\n  require "user" // why\n}'),
        ("server { port 1; }", 'server {\n    require "user"; port 1; }'),
        ('server {\n// require "admin"\n}', 'server {\n    require "user"\n// require "admin"\n}'),
        ('/-server { require "a"; }\n', '/-server { require "a"; }\nserver {\n    require "user"\n}\n'),
        ('require "admin"\n', 'require "admin"\nserver {\n    require "user"\n}\n'),
        (
            'server { name r#"}"; require"#; require "a"; }',
            'server { name r#"}"; require"#; require "user"; }',
        ),
    ],
)
def test_only_the_setting_changes(before, after):
    assert set_setting(before, REQUIRE, '"user"') == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('server {\r\n    require "user"\r\n    port 1\r\n}', "server {\r\n    port 1\r\n}"),
        ('server {\n    require "user" // why\n}', "server {\n     // why\n}"),
        ('server { port 1; require "user"\n}', "server { port 1; \n}"),
    ],
)
def test_a_removed_setting_takes_its_line_only_if_it_had_it_alone(before, after):
    assert set_setting(before, REQUIRE, None) == after


LINES = ['require "admin"', "port 1", '// require "x"', 'name "a;}"', '/* } */ name "b"', '/-require "c"', ""]
BLOCKS = st.tuples(
    st.sampled_from(["server", "/-server", "search"]), st.lists(st.sampled_from(LINES), max_size=4)
)


@given(st.lists(BLOCKS, max_size=3), st.none() | st.text(max_size=8).filter(str.isprintable), st.booleans())
def test_any_file_keeps_its_other_settings_and_its_comments(blocks, value, crlf):
    def settings(text):
        return [
            (block.name, node.name, node.args) for block in parse_nodes(text, Path()) for node in block.nodes
        ]

    before = "".join(name + " {\n" + "\n".join(lines) + "\n}\n" for name, lines in blocks)
    before = before.replace("\n", "\r\n") if crlf else before
    after = set_setting(before, REQUIRE, None if value is None else quoted(value))
    assert [each[2] for each in settings(after) if each[:2] == REQUIRE] == (
        [] if value is None else [[value]]
    )
    assert [each for each in settings(after) if each[:2] != REQUIRE] == [
        each for each in settings(before) if each[:2] != REQUIRE
    ]
    assert after.count('// require "x"') == before.count('// require "x"')
