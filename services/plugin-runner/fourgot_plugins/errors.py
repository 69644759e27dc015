"""How a plugin fails, and the likely fix for an error from its language or from the check of a value."""

import re

from fourgot.config.syntax import STRAIGHT_QUOTES

CURLY_QUOTE = "[“”„‘’]"
STRAY_CHARACTER = re.compile(r":(\d+): (?:(.* near '<\\(?:19[4-9]|2\d\d)>')|SyntaxError|this is not valid)")
UNDEFINED_NAME = re.compile(r"ReferenceError: (\w+) is not defined|a nil value \(global '(\w+)'\)")

BY_NAME = "write `export` before `plugin` and each hook"
# What authors know from other hosts, and what stands for it here.
INSTEAD = {
    "fetch": "use http_get or http_request",
    "URL": "use url_parse",
    "URLSearchParams": "use url_encode, or the params of url_parse",
    "DOMParser": "use html_select",
    "document": "use html_select",
    "localStorage": "use store_get and store_set",
    "setTimeout": "there are no timers; compare with now()",
    "setInterval": "there are no timers; compare with now()",
    "process": "use config_get",
    "module": BY_NAME,
    "exports": BY_NAME,
    "require": "a plugin is one file",
    "os": "use now() for the time and config_get for settings",
    "io": "use store_get and store_set",
    "json": "use json_decode and json_encode",
}


class Ended(Exception):
    """A plugin's process is gone, perhaps through no fault of the code in it."""


class PluginError(Ended):
    """The plugin is at fault. The text starts with its file and, where it is known, the line."""


class Refused(Exception):
    """A fetch or the store did not do what a plugin asked. The plugin is given the text."""


def with_syntax_hint(error: str, source: str) -> str:
    """For a character from outside ASCII, which the languages name by its first byte or not at all."""
    if re.search(f"unfinished string near .*{CURLY_QUOTE}", error):
        return f"{error}; {STRAIGHT_QUOTES}"
    if not (match := STRAY_CHARACTER.search(error)):
        return error
    line = "".join(source.split("\n")[int(match[1]) - 1 :][:1])
    if re.search(CURLY_QUOTE, line):
        return f"{error}; {STRAIGHT_QUOTES}"
    if match[2]:
        return f"{error}; accents, long dashes and no-break spaces can stand only in strings and comments"
    return error


def with_name_hint(error: str) -> str:
    match = UNDEFINED_NAME.search(error)
    instead = match and INSTEAD.get(match[1] or match[2])
    return f"{error}; {instead}" if instead else error


def mismatch(error: Exception) -> str:
    """A ValidationError without its pattern, and without the index of the call or argument."""
    problem, _, place = str(error).partition(" - at `$")
    problem = re.sub("Expected `str` matching regex .*", "Not of the right form", problem)
    place = re.sub(r"^(\[\d+\])?\.?|`$", "", place)
    return f"{problem} at `{place}`" if place else problem
