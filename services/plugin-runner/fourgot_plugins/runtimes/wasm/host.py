"""A child process that holds one Extism plugin. Calls run one at a time, and a fetch blocks."""

import json
import os
import re
import time
from base64 import b64decode
from typing import Any, NoReturn

from fourgot_plugins.runtimes import process
from fourgot_plugins.runtimes.functions import Functions
from fourgot_plugins.runtimes.process import Message

try:
    from extism import extism
except ImportError:
    process.fail('WASM plugins need Extism; install it with: pip install "fourgot[wasm]"')

COMPILE_SECONDS = 30
REARM_SECONDS = 0.1
PAGES_IN_A_MEGABYTE = 16
LIKE_A_HOOK = re.compile(rb"[Oo]n[A-Za-z_]{2,20}")
OUT_OF_MEMORY = re.compile(r"\boom\b|allocation too large|cannot allocate memory", re.IGNORECASE)

_decode = json.JSONDecoder(parse_constant=lambda _: None).decode


class Host:
    def __init__(self, setup: Message) -> None:
        self._setup = setup
        self._functions = Functions(setup)

    def run(self) -> NoReturn:
        while True:
            request, began = process.receive(), time.thread_time()
            self._functions.request = request
            try:
                values = (
                    self._load(request["columns"][0][0]) if request["task"] == "load" else self._run(request)
                )
            except extism.Error as error:
                process.fail(_explain(str(error)))
            if values is None:
                process.send("Expired", request=request["id"])
            else:
                process.finish(request, time.thread_time() - began, process.to_json(values))

    def _load(self, encoded: str) -> list[object]:
        module = b64decode(encoded)
        if not module.startswith(b"\0asm"):
            process.fail("is not a WebAssembly module")
        # With no `allowed_paths`, WASI has no files. Bare bytes could pass for a manifest that grants some.
        manifest = {
            "wasm": [{"data": module}],
            "memory": {"max_pages": self._setup["megabytes"] * PAGES_IN_A_MEGABYTE},
        }
        process.die_after(COMPILE_SECONDS)
        functions = [*map(self._lend, self._functions.names), _http_request]
        compiled = extism.CompiledPlugin(manifest, wasi=True, functions=functions)
        process.die_after(self._setup["seconds"])
        process.limit_memory(self._setup["megabytes"])
        self._plugin = extism.Plugin(compiled)
        process.confine()
        about = self._call("plugin", ()) if self._plugin.function_exists("plugin") else {}
        if isinstance(about, dict) and isinstance(about.get("settings"), dict):
            self._functions.declared = about["settings"].get
        # Extism cannot list a module's exports, but their names stand in it as text.
        names = {name.decode() for name in LIKE_A_HOOK.findall(module)} | set(self._setup["hooks"])
        return [{"plugin": about, "functions": dict.fromkeys(filter(self._plugin.function_exists, names), 0)}]

    def _run(self, request: Message) -> list[object] | None:
        values, armed_at = [], 0.0
        for arguments in zip(*request["columns"], strict=True):
            if (now := time.time()) > request["deadline"]:
                return None
            if now - armed_at > REARM_SECONDS:
                armed_at = now
                process.die_after(self._setup["seconds"])
            if request["task"] == "on_result":
                url, title, snippet, engine, whole = arguments
                arguments = ({"url": url, "title": title, "snippet": snippet} | (whole or {}), engine)
            values.append(self._call(request["task"], arguments))
        return values

    def _call(self, name: str, arguments: tuple[object, ...]) -> Any:
        output = self._plugin.call(name, process.to_json(arguments))
        try:
            value = _decode(output.decode() or "null")
        except (ValueError, RecursionError):
            process.fail(f"{name} returned what is not JSON")
        return None if value is False else value

    def _lend(self, name: str) -> Any:
        def function(arguments: bytes) -> str:
            return self._functions.call(name, arguments)

        return extism.host_fn(name=name)(function)


@extism.host_fn(name="http_request", namespace="extism:host/env")  # type: ignore[untyped-decorator]
def _http_request(request: int, body: int) -> int:
    process.fail("Extism's own HTTP is not allowed; import http_request from extism:host/user")


def _explain(error: str) -> str:
    return "not enough memory" if OUT_OF_MEMORY.search(error) else " ".join(error.split())


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "2"  # the compiler's threads, whose stacks count as memory
    if not os.access(os.environ.get("HOME", ""), os.W_OK):
        os.environ["EXTISM_CACHE_CONFIG"] = ""  # compile each time, rather than fail to keep the result
    Host(process.receive()).run()
