"""A child process that holds one Lua state. `calls.lua` runs it; this file lends it a few services."""

import json
import os
import time

from lupa.lua54 import LuaMemoryError, LuaRuntime

from fourgot_plugins.runtimes import process

FOLDER = os.path.dirname(__file__)  # noqa: PTH120 - pathlib would be the largest import here


class Host:
    def __init__(self, setup: process.Message) -> None:
        self._setup = setup
        self._memory = setup["megabytes"] * 1024 * 1024
        self._lua = LuaRuntime(  # type: ignore[call-arg]
            register_eval=False,
            register_builtins=False,
            attribute_filter=_refuse_attribute,
            overflow_handler=float,
            max_memory=0,
        )
        self._inbox = self._lua.table()

    def run(self) -> None:
        services = {
            "inbox": self._inbox,
            "receive": lambda ticket=None: self._deliver(process.receive(ticket)),
            "parse_json": lambda text: self._deliver(json.loads(text)),
            "send": process.send_line,
            "now": time.time,
            "cpu_time": time.thread_time,  # while a timer is set, `os.clock` moves only in ticks
            "die_after": process.die_after,
            "lift_memory_limit": lambda: self._lua.set_max_memory(0),
        }
        if self._setup["selects_html"]:
            from fourgot_plugins.runtimes.html_select import html_select

            def select(html: str, selector: str) -> None:
                try:
                    self._deliver({"value": html_select(html, selector)})
                except ValueError as error:
                    self._deliver({"error": str(error)})

            services["html_select"] = select
        modules = self._lua.table_from({"host": services, "setup": self._setup}, recursive=True)
        for name in ("json", "urls", "environment", "tasks", "calls"):
            with open(f"{FOLDER}/{name}.lua", "rb") as file:  # noqa: PTH123
                modules[name] = self._lua.execute(file.read(), modules, name="=4got")  # type: ignore[arg-type]
        process.limit_memory(self._setup["megabytes"])
        process.confine()
        try:
            modules["calls"].serve()
        except LuaMemoryError:  # the plugin left too little for `calls.lua` itself
            self._lua.set_max_memory(0)
            modules["calls"].fail("not enough memory")

    def _deliver(self, value: object) -> None:
        """Put `value` in `inbox[1]`. Reaching the limit on the way in would abort or hang the process."""
        self._lua.set_max_memory(0)
        try:
            self._inbox[1] = self._lua.table_from([value], recursive=True)[1]
        finally:
            self._lua.set_max_memory(self._memory)


def _refuse_attribute(*_: object) -> None:
    raise AttributeError


if __name__ == "__main__":
    Host(process.receive()).run()
