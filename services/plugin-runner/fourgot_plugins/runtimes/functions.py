"""The functions of TypeScript and WASM plugins. Lua has its own, with the same behaviour."""

import html
import itertools
import json
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, quote

from fourgot_plugins.runtimes import process
from fourgot_plugins.runtimes.process import Message

MAX_FETCHES = 50  # for each call
MAX_ARGUMENTS_LENGTH = 1024 * 1024
IN_THE_RUNNER = ("http_get", "http_request", "store_get", "store_set")

# A browser ends the host at a backslash too, and takes it to be what follows the last @.
URL = re.compile(r"([a-z][a-z\d+.-]*)://([^/\\?#]*)([^?#]*)\??([^#]*)#?(.*)", re.IGNORECASE | re.DOTALL)
AUTHORITY = re.compile(r"(?:.*@)?(\[[^\]]*\]|[^:@]+?)\.?(?::([0-9]*))?")


class Functions:
    def __init__(self, setup: Message) -> None:
        self._setup = setup
        self._tickets = itertools.count(1)
        self.request: Message = {}  # the one that is being worked on
        self.declared: Callable[[str], Any] = lambda _: None  # gives a setting's entry in `plugin.settings`
        self._local: dict[str, Callable[..., object]] = {
            "config_get": self._config_get,
            "log": self._log,
            "now": time.time,
            "url_parse": url_parse,
            "url_encode": lambda text: quote(str(text), safe="", errors="replace"),
            "html_escape": lambda text: html.escape(str(text)).replace("&#x27;", "&#39;"),
        }
        if setup["selects_html"]:
            from fourgot_plugins.runtimes.html_select import html_select

            self._local["html_select"] = html_select
        self.names = (*self._local, *IN_THE_RUNNER)

    def call(self, name: str, arguments: str | bytes, wait: bool = True) -> str:
        """JSON with a `value` or an `error`; or, without `wait`, the `ticket` that the answer will bear."""
        try:
            given = json.loads(arguments)
            if name in self._local:
                return process.to_json({"value": self._local[name](*given)})
            if len(arguments) > MAX_ARGUMENTS_LENGTH:
                raise ValueError(f"{name} was given more than 1 MB")
            ticket = self._ask(name, given)
            return process.to_json(process.receive(ticket) if wait else {"ticket": ticket})
        except (TypeError, RecursionError):
            return process.to_json({"error": f"{name} was given the wrong arguments"})
        except ValueError as error:
            return process.to_json({"error": str(error)})

    def _ask(self, name: str, arguments: object) -> int:
        request = self.request
        if name.startswith("http"):
            request["fetches"] = request.get("fetches", 0) + 1
            if request["fetches"] > MAX_FETCHES * len(request["columns"][0]):
                raise ValueError("too many fetches in one call")
        ticket = next(self._tickets)
        process.send("Ask", request=request["id"], ticket=ticket, function=name, arguments=arguments)
        return ticket

    def _config_get(self, key: str) -> object:
        value, declared = self._setup["config"].get(key), self.declared(key)
        if not isinstance(declared, dict):
            return value
        if value is None:
            return declared.get("default")
        return [value] if declared.get("type") == "list" and not isinstance(value, list) else value

    def _log(self, *words: object) -> None:
        room = self._setup["max_output"] - self.request.get("printed", 0)
        if room > 0:
            line = "\t".join(word if isinstance(word, str) else process.to_json(word) for word in words)
            self.request["printed"] = self.request.get("printed", 0) + len(line) + 1
            text = line if len(line) < room else f"{line[:room]}\n[the rest of the output was cut]"
            process.send("Printed", request=self.request["id"], text=text)


def url_parse(url: str) -> dict[str, object]:
    if not (parts := URL.fullmatch(url)):
        raise ValueError("not an absolute URL")
    scheme, authority, path, query, fragment = parts.groups()
    if not (address := AUTHORITY.fullmatch(authority)):
        raise ValueError("not a valid host")
    return {
        "scheme": scheme.lower(),
        "host": address[1].lower(),
        **({"port": int(address[2])} if address[2] else {}),
        "path": path or "/",
        "query": query,
        "params": dict(reversed(parse_qsl(query, keep_blank_values=True))) if query else {},
        "fragment": fragment,
    }
