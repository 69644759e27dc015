"""From SearXNG's settings.yml to 4got.kdl."""

import textwrap
from pathlib import Path

from kdl.printing import PrintConfig
from kdl.types import Node

from fourgot.errors import OperatorError
from fourgot.service.logs import printable
from fourgot_cli.searxng.document import NotCarried, Settings, block, check, node, proxy, read_yaml
from fourgot_cli.searxng.engines import EngineImport
from fourgot_cli.searxng.hosts import host_rules

SECTIONS = ("use_default_settings", "general", "search", "server", "outgoing", "engines", "hostnames", "ui")
SUGGESTIONS = ("duckduckgo", "wikipedia")


def convert(path: Path) -> tuple[str, list[str]]:
    """The KDL, and a note on each thing that it lacks. The KDL ends with the same notes."""
    written = read_yaml(path)
    if not isinstance(written, dict) or not written.keys() & {*SECTIONS, "hostname_replace"}:
        raise OperatorError(f"{path}: is not SearXNG's settings.yml; it has none of {', '.join(SECTIONS)}")
    settings = Settings(written)
    notes: list[str] = []
    outgoing = settings.section("outgoing")
    try:
        common_proxy = proxy(outgoing, notes, "outgoing")
    except NotCarried as reason:  # without it, searches would give away the address that it hides
        raise OperatorError(f"{path}: outgoing: {reason}; change it or take it out") from None
    engines = EngineImport(settings, notes, has_proxy=bool(common_proxy))
    sites, rewrites = host_rules(settings, path.parent, notes)
    search = [
        *node("default-engines", None if engines.keeps_defaults else False),
        *node("timeout-seconds", outgoing.number("request_timeout")),
        *node("contact", outgoing.text("useragent_suffix")),
        *node("proxy", common_proxy),
        *node("autocomplete", _autocomplete(settings.section("search"), notes)),
        *sites,
    ]
    blocks = [
        *_checked("server", _server(settings), notes),
        *_checked("search", search, notes),
        *_checked("preferences", _preferences(settings), notes),
        *rewrites,
        *engines.blocks(),
    ]
    if left := settings.left_over():
        notes.append(f"settings with no counterpart: {', '.join(left)}")
    notes = [printable(note) for note in notes]
    return _print(blocks, notes), notes


def _server(settings: Settings) -> list[Node]:
    server = settings.section("server")
    name = settings.section("general").text("instance_name")
    return [
        *node("name", None if name == "SearXNG" else name),
        *node("host", server.text("bind_address")),
        *node("port", server.whole_number("port")),
        *node("public-url", server.text("base_url")),
    ]


def _preferences(settings: Settings) -> list[Node]:
    search, ui = settings.section("search"), settings.section("ui")
    theme = ui.section("theme_args").text("simple_style")
    return [
        *node("language", search.text("default_lang")),
        *node("safesearch", search.whole_number("safe_search")),
        *node("theme", {"black": "dark", "auto": ""}.get(theme, theme)),
        *node("new-tab", ui.take("results_on_new_tab", bool) or None),
    ]


def _autocomplete(search: Settings, notes: list[str]) -> str | None:
    if "autocomplete" not in search:
        return None
    source = search.text("autocomplete")
    if source and source not in SUGGESTIONS:
        notes.append(f"search.autocomplete: 4got has {' and '.join(SUGGESTIONS)}, not {source}; it is off")
    return source if source in SUGGESTIONS else "off"


def _checked(name: str, children: list[Node], notes: list[str]) -> list[Node]:
    """A block of those `children` that 4got accepts."""
    accepted = []
    for child in children:
        try:
            check(Node(name, nodes=[child]))
            accepted.append(child)
        except NotCarried as reason:
            notes.append(f"{name} {child.name}: {reason}")
    return block(name, accepted)


def _print(blocks: list[Node], notes: list[str]) -> str:
    text = "".join(one.print(config=PrintConfig(indent="    ")) for one in blocks)
    if notes:
        text += "\n// Not carried over from SearXNG, or changed:\n"
    for note in notes:
        text += textwrap.fill(note, 110, initial_indent="// - ", subsequent_indent="//   ") + "\n"
    return text
