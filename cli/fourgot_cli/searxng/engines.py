"""SearXNG's list of engines as `engine` blocks."""

import re
from base64 import b64encode
from typing import Any

from kdl.types import Node

from fourgot_cli.searxng.document import NotCarried, Settings, check, node, proxy
from fourgot_cli.searxng.generic import json_engine, xpath_engine
from fourgot_search.catalogue.loading import built_in

# The names of its default engines, and of its modules, that 4got has under another id.
IDS = {
    "arch linux wiki": "archwiki",
    "archlinux": "archwiki",
    "braveapi": "brave_api",
    "exaapi": "exa",
    "lemmy posts": "lemmy",
    "mastodon users": "mastodon",
    "openlibrary": "open_library",
    "openstreetmap": "nominatim",
    "stackoverflow": "stackexchange",
    "wikicommons.images": "commons",
    "youtube_noapi": "youtube",
}
# A module searches something else when one of these settings has another value.
VARIANTS = {
    "api_site": ("stackoverflow",),
    "brave_category": ("search", "news"),
    "ddg_category": ("images", "videos", "news"),
    "kagi_categ": ("search",),
    "lemmy_type": ("Posts",),
    "mastodon_type": ("accounts",),
    "search_type": ("web", "auto", "text", "title", "nearmatch"),
    "wc_search_type": ("image",),
}
SERVERS = (
    "codeberg", "discourse", "elasticsearch", "gitea", "gitlab", "lemmy", "mastodon", "mediawiki",
    "meilisearch",
)  # fmt: skip
WIKIMEDIA = re.compile(r"\.wik(i(books|media|news|pedia|quote|source|versity|voyage)|tionary)\.org")
GENERIC = {"json_engine": json_engine, "xpath": xpath_engine}
CATEGORIES = {"map": "maps", "movies": "films", "social media": "social", "web": "general"}
TABS = ("general", "images", "videos", "news", "map", "music", "it", "science", "social media")


class EngineImport:
    def __init__(self, settings: Settings, notes: list[str], *, has_proxy: bool) -> None:
        self._notes = notes
        self._has_proxy = has_proxy
        self._entries = [entry for entry in settings.take("engines", list) or [] if isinstance(entry, dict)]
        # An engine's `network` names one of these, or another engine whose proxies it shares.
        self._networks = settings.section("outgoing").take("networks", dict) or {}
        self._networks |= {Settings(entry).text("name"): entry for entry in self._entries if "name" in entry}
        self._blocks: dict[str, Node] = {}
        self._lacking: dict[bool, list[str]] = {True: [], False: []}  # by whether SearXNG asks them

        # With `use_default_settings`, its entries only change SearXNG's own, which they name.
        defaults: Any = settings.take("use_default_settings", bool, dict)
        filters = Settings(defaults).section("engines")
        kept, removed = filters.take("keep_only", list), filters.take("remove", list) or []
        self.keeps_defaults = bool(defaults) and kept is None
        named = [entry.get("name") for entry in self._entries]
        self._entries += [{"name": name} for name in kept or [] if name not in named]
        self._entries += [{"name": name, "inactive": True} for name in removed if name not in named]
        if self.keeps_defaults:
            notes.append("use_default_settings: 4got's default engines take the place of SearXNG's")

    def blocks(self) -> list[Node]:
        for written in self._entries:
            entry = Settings(written)
            name = entry.text("name")
            try:
                self._add(name, entry)
            except NotCarried as reason:
                self._notes.append(f"engine {name}: {reason}")
                self._turn_off(name)
        for asked, names in self._lacking.items():
            if names:
                self._notes.append(
                    f"engines that 4got lacks ({'on' if asked else 'off'} there): {', '.join(names)}"
                )
        if any(written.get("engine") == "json_engine" for written in self._entries):
            self._notes.append(
                "json_engine: 4got follows each path from the top, while SearXNG looks at any depth"
            )
        return list(self._blocks.values())

    def _add(self, name: str, entry: Settings) -> None:
        module, own_id = entry.text("engine"), _id(name)
        inactive, disabled = entry.take("inactive", bool), entry.take("disabled", bool)
        original = _original(name, module, entry)
        if inactive:
            self._turn_off(name)
            return
        if not own_id:
            raise NotCarried("it has no name")
        if ".onion" in entry.peek("search_url") and not self._has_proxy:
            raise NotCarried("it needs a proxy to Tor")
        if original:
            engine_id, children = self._instance(name, original, entry)
        elif module in GENERIC:
            engine_id, children = own_id, node("name", name) + GENERIC[module](entry)
        else:
            self._lacking[not disabled].append(name)
            return
        if engine_id in self._blocks:
            raise NotCarried(f'another engine has the id "{engine_id}" already')
        children = [*node("default", False if disabled else None), *self._common(name, entry), *children]
        engine = Node("engine", args=[engine_id], nodes=children)
        check(engine)
        self._blocks[engine_id] = engine
        if left := entry.left_over():
            self._notes.append(f"engine {name}: is carried over without {', '.join(left)}")

    def _turn_off(self, name: str) -> None:
        engine_id = _id(IDS.get(name.lower(), name))
        if self.keeps_defaults and engine_id in built_in():
            self._blocks.setdefault(engine_id, Node("engine", args=[engine_id], nodes=node("enabled", False)))

    def _instance(self, name: str, original: str, entry: Settings) -> tuple[str, list[Node]]:
        """A built-in engine under its own id or, if the entry is a second use of it, under the entry's."""
        key = entry.text("api_key") or entry.text("auth_key").removeprefix("Bearer ")
        children = node("api-key", key) + (self._server(name, original, entry) if original in SERVERS else [])
        # 4got's own definition takes the place of whatever else said how to ask it.
        entry.ignore("paging", "time_range_support", "search_url", "url_prefix")
        entry.ignore(*(f"{field}_query" for field in ("results", "url", "title", "content")))
        if original not in self._blocks and (original not in SERVERS or _id(IDS.get(name, name)) == original):
            return original, children
        return _id(name), node("extends", original) + node("name", name) + children

    def _server(self, name: str, original: str, entry: Settings) -> list[Node]:
        address = entry.text("base_url").rstrip("/")
        if "{language}" in address:
            address = address.replace("{language}", "en")
            self._notes.append(f"engine {name}: searches its English edition only")
        if index := entry.text("index"):
            address += f"/indexes/{index}" if original == "meilisearch" else f"/{index}"
            self._notes.append(f"engine {name}: name the fields for its `link`, `title` and `snippet`")
        path, login = entry.text("api_path"), f"{entry.text('username')}:{entry.text('password')}"
        basic = "" if login == ":" else f"Basic {b64encode(login.encode()).decode()}"
        return [
            *node("base-url", address),
            *node("upstream", "wikimedia" if WIKIMEDIA.search(address) else None),
            *node("url", path and f"{{base-url}}/{path.lstrip('/')}"),
            *node("header", "Api-Username", entry.text("api_username")),
            *node("header", "Authorization", basic),
        ]

    def _common(self, name: str, entry: Settings) -> list[Node]:
        entry.ignore("about", "enable_http", "enable_http2", "display_error_messages")
        whose = f"engine {name}"
        network = Settings(entry.take("network", dict) or self._networks.get(entry.text("network")))
        own_proxy = proxy(entry, self._notes, whose) or proxy(network, self._notes, whose)
        if private := entry.take("tokens", list):
            self._notes.append(f'{whose}: its tokens became require "user"; make some with `4got token add`')
        return [
            *node("shortcut", entry.text("shortcut")),
            *node("category", _category(entry)),
            *node("weight", entry.number("weight")),
            *node("timeout-seconds", entry.number("timeout")),
            *node("require", "user" if private else None),
            *node("proxy", own_proxy),
        ]


def _original(name: str, module: str, entry: Settings) -> str | None:
    """The id of the built-in engine that does the entry's job."""
    if any(entry.text(setting) not in ("", *usual) for setting, usual in VARIANTS.items()):
        return None
    by_name = _id(IDS.get(name.lower(), name))
    if module in GENERIC:  # an operator's own definition stays, but SearXNG defines these two so itself
        return by_name if by_name in ("mdn", "wiby") else None
    candidates = (by_name, IDS.get(module, module))
    return next((candidate for candidate in candidates if candidate in built_in()), None)


def _category(entry: Settings) -> str | None:
    """4got shows an engine in one tab, so the first of its categories that is a tab there."""
    written: Any = entry.take("categories", str, list) or []
    listed = written.split(",") if isinstance(written, str) else written
    names = [name.strip().lower() for name in listed if isinstance(name, str)]
    names.sort(key=lambda name: name not in TABS)
    return CATEGORIES.get(names[0]) or _id(names[0]).replace("_", "-") if names else None


def _id(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
