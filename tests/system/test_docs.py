"""The manual cannot drift: whatever is public must be in it, and what it shows must work."""

import re
from typing import get_args
from unittest.mock import MagicMock

import msgspec
import pytest
import typer

from fourgot.config import Config, load_config
from fourgot.config.values import Section
from fourgot.messages.plugins import Hook
from fourgot.messages.research import EventName
from fourgot_cli.main import app as commands
from fourgot_gateway.app import build_app
from tests.harness.support import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
MANUAL = "\n".join(PAGES.values())
SOURCE = "\n".join(
    path.read_text() for folder in ("shared", "services") for path in (ROOT / folder).rglob("*.py")
)


def undocumented(names, text=MANUAL):
    assert names
    code = "\n".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))
    return sorted(
        name for name in set(names) if not re.search(rf"(?<![\w/-]){re.escape(name)}(?![\w/-])", code)
    )


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


def modules(folder):
    return [path.stem for path in (ROOT / "services" / folder).glob("[!_]*.py")]


def settings_of(kind):
    if isinstance(kind, type) and issubclass(kind, Section):
        for field in msgspec.structs.fields(kind):
            yield field.encode_name
            yield from settings_of(field.type)
    for inner in get_args(kind):
        yield from settings_of(inner)


def usage_of(command, name="4got"):
    yield name
    yield from (
        option for parameter in command.params for option in parameter.opts if option.startswith("--")
    )
    for word, inner in getattr(command, "commands", {}).items():
        yield from usage_of(inner, f"{name} {word}")


def test_every_setting_is_documented():
    assert undocumented(list(settings_of(Config))) == []


def test_every_route_is_documented():
    routes = [resource.canonical for resource in build_app(MagicMock(config=Config())).router.resources()]
    assert undocumented([route for route in routes if route not in ("/", "/static")]) == []


def test_every_command_and_option_is_documented():
    assert undocumented(list(usage_of(typer.main.get_command(commands)))) == []


def test_every_hook_event_and_tool_is_documented():
    assert undocumented(get_args(Hook)) == []
    assert undocumented(get_args(EventName)) == []
    assert undocumented(modules("research-agent/fourgot_research/tools")) == []


def test_the_documented_metrics_are_the_real_ones():
    declared = re.findall(r'(Counter|Gauge|Histogram)(?:MetricFamily)?\(\s*"(fourgot_\w+)"', SOURCE)
    real = {name + "_total" * (kind == "Counter") for kind, name in declared}
    assert set(re.findall(r"^\| `(fourgot_\w+)`", page("operations"), re.MULTILINE)) == real


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_settings_shown_in_a_page_load(path, tmp_path):
    for snippet in re.findall(r"```kdl\n(.*?)```", PAGES[path], re.DOTALL):
        (tmp_path / "4got.kdl").write_text(snippet)
        assert load_config(tmp_path) != Config()


def test_links_between_pages_lead_somewhere():
    broken = []
    for path, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`]+`", "", text, flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (path.parent / file).resolve() if file else path
            headings = re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or anchor not in ("", *anchors):
                broken.append((path.name, file, anchor))
    assert broken == []


def test_the_file_maps_name_files_that_exist():
    rows = re.findall(r"\| `(fourgot_\w+)` \| (`.*`) \|", (ROOT / "docs/architecture.md").read_text())
    assert len(rows) > 10
    for package, files in rows:
        (folder,) = ROOT.glob(f"services/*/{package}")
        assert [name for name in re.findall("`(.*?)`", files) if not (folder / name).exists()] == []
