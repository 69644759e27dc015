"""What a plugin from a registry asks for, and is held to once it is installed."""

from typing import Annotated

from msgspec import Meta, Struct

from fourgot.messages.notices import Notice, notice
from fourgot.messages.plugins import Hook
from fourgot_plugins.definition.files import mentions
from fourgot_plugins.definition.manifest import Manifest
from fourgot_plugins.functions.fetching import ANY_HOST

Name = Annotated[str, Meta(pattern=r"^[\w.*-]{1,253}\Z")]
Names = Annotated[tuple[Name, ...], Meta(max_length=100)]

SHIPPED_WITHOUT_SAYING = ("Bookmarks", "Notes")  # version 1.0 of each, which may have been copied by hand

SEES_QUERIES, SEES_RESULTS = notice("plugin-sees-queries"), notice("plugin-sees-results")
WHAT_HOOKS_DO: dict[Hook, tuple[Notice, ...]] = {
    "on_search": (SEES_QUERIES, notice("plugin-changes-queries")),
    "on_answer": (SEES_QUERIES, notice("plugin-answers")),
    "on_engine": (SEES_QUERIES, notice("plugin-adds-results")),
    "on_result": (SEES_RESULTS, notice("plugin-changes-results")),
    "on_rank": (SEES_QUERIES, SEES_RESULTS, notice("plugin-reorders-results")),
    "on_render": (SEES_QUERIES, SEES_RESULTS, notice("plugin-changes-the-page")),
    "on_tool": (notice("plugin-gives-tools"),),
}


class Permissions(Struct, frozen=True):
    hooks: Names = ()  # an index may name hooks that only a newer 4got has
    hosts: Names = ()
    addresses: Names = ()  # settings: it can contact the host of an address that the operator gives in one
    store: bool = False
    secrets: Names = ()  # settings

    def explained(self) -> list[Notice]:
        abilities = [each for hook, does in WHAT_HOOKS_DO.items() if hook in self.hooks for each in does]
        abilities += [
            notice("plugin-contacts-any-site") if host == ANY_HOST else notice("plugin-contacts", host=host)
            for host in self.hosts
        ]
        abilities += [notice("plugin-contacts-your-address", setting=key) for key in self.addresses]
        abilities += [notice("plugin-keeps-data")] * self.store
        abilities += [notice("plugin-gets-a-secret", setting=key) for key in self.secrets]
        return [each for index, each in enumerate(abilities) if each not in abilities[:index]]

    def beyond(self, granted: "Permissions") -> "Permissions":
        """What this asks for that `granted` does not cover."""
        return Permissions(
            tuple(hook for hook in self.hooks if hook not in granted.hooks),
            tuple(host for host in self.hosts if not {host, ANY_HOST} & set(granted.hosts)),
            tuple(key for key in self.addresses if key not in granted.addresses),
            self.store and not granted.store,
            tuple(key for key in self.secrets if key not in granted.secrets),
        )


def asked_for(manifest: Manifest, source: str | bytes) -> Permissions:
    """A plugin that hides its use of a function from this is refused when it calls it."""
    fetches = mentions(source, "http_get", "http_request")
    hosts = (ANY_HOST,) if manifest.allow_hosts is None else manifest.allow_hosts
    return Permissions(
        hooks=tuple(manifest.hooks),
        hosts=hosts if fetches else (),
        addresses=_settings(manifest, "url") if fetches else (),
        store=mentions(source, "store_get", "store_set"),
        secrets=_settings(manifest, "secret"),
    )


def is_personal(manifest: Manifest, asked: Permissions, from_registry: bool) -> bool:
    """Someone else's plugin that does not say is judged by what it asks for: the key to one of the operator's
    servers, or a store for what its tools are told.
    """
    if manifest.personal is not None:
        return manifest.personal
    reaches = bool(asked.addresses and asked.secrets) or (asked.store and "on_tool" in asked.hooks)
    return reaches and (from_registry or manifest.name in SHIPPED_WITHOUT_SAYING)


def _settings(manifest: Manifest, kind: str) -> tuple[str, ...]:
    return tuple(sorted(key for key, setting in manifest.settings.items() if setting.type == kind))
