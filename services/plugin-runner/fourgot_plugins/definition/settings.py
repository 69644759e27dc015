"""A plugin's `config` block: its secrets, and the check against what the plugin declares."""

import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import quote, urlsplit

from msgspec import json

from fourgot.config.decode import suggest
from fourgot.config.values import Secret
from fourgot.service.logs import hide
from fourgot_plugins.definition.manifest import Setting

URL = re.compile(r"https?://[^\s/?#\[\]]+(?:[/?#]\S*)?|https?://\[[\da-f:]+\](?:[:/?#]\S*)?", re.IGNORECASE)
WANTED = {
    "string": "text in quotes",
    "number": "a number, without quotes",
    "boolean": "true or false, without quotes",
    "url": "one http:// or https:// address",
    "secret": 'text in quotes, or env="NAME"',
}
SAMPLES = {
    "string": '"…"',
    "list": '"…" "…"',
    "number": "0",
    "boolean": "true",
    "url": '"https://…"',
    "secret": 'env="VARIABLE"',
}


def reveal(config: Mapping[str, object], granted: Collection[str] | None) -> dict[str, object]:
    """The values for `config_get`, less the secrets that are not granted. Raises OperatorError."""
    return {
        key: _hidden(value.reveal()) if isinstance(value, Secret) else value
        for key, value in config.items()
        if not isinstance(value, Secret) or granted is None or key in granted
    }


def hide_secrets(values: Mapping[str, object], declared: Mapping[str, Setting]) -> None:
    """For those that were written in place, which only their declaration shows to be secret."""
    for key, setting in declared.items():
        if setting.type == "secret" and key in values:
            _hidden(str(values[key]))


def check(plugin: str, values: Mapping[str, object], declared: Mapping[str, Setting]) -> None:
    """Raises ValueError."""
    for key, setting in declared.items():
        if key in values and not _fits(values[key], setting.type):
            raise ValueError(f'its setting "{key}" must be {WANTED[setting.type]}')
    if missing := {key: each for key, each in declared.items() if each.required and key not in values}:
        raise ValueError(f"it needs settings; add this to 4got.kdl, and reload: {example(plugin, missing)}")


def example(plugin: str, settings: Mapping[str, Setting]) -> str:
    """The KDL that gives these settings."""
    lines = " ".join(f"{key} {SAMPLES[setting.type]};" for key, setting in settings.items())
    return f'plugin "{plugin}" {{ config {{ {lines} }}; }}'


def as_written(value: object) -> str:
    """A setting's value as it stands in KDL."""
    return " ".join(json.encode(item).decode() for item in (value if isinstance(value, list) else [value]))


def unknown(config: Mapping[str, object], declared: Mapping[str, Setting]) -> Iterator[str]:
    for key in config:
        if declared and key not in declared:
            yield f'it has no setting "{key}"; {suggest(key, declared)}'


def hosts_in(values: Mapping[str, object], keys: Collection[str]) -> list[str]:
    """The hosts of the addresses that the operator gave in these settings."""
    return [urlsplit(str(values[key])).hostname or "" for key in keys if _fits(values.get(key), "url")]


def _fits(value: object, kind: str) -> bool:
    match kind:
        case "number":
            return isinstance(value, int | float) and not isinstance(value, bool)
        case "boolean":
            return isinstance(value, bool)
        case "url":
            return isinstance(value, str) and bool(URL.fullmatch(value))
    return kind == "list" or isinstance(value, str)


def _hidden(secret: str) -> str:
    hide(secret)
    hide(quote(secret, safe=""))  # as it stands in a URL that the plugin logs
    return secret
