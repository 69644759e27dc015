"""A child process that holds one QuickJS context. `calls.js` is its other half."""

import json
import re
import time
from pathlib import Path
from typing import NoReturn

import quickjs

from fourgot_plugins.runtimes import process
from fourgot_plugins.runtimes.functions import Functions
from fourgot_plugins.runtimes.javascript.typescript import Unsupported, to_script
from fourgot_plugins.runtimes.process import Message

CALLS = Path(__file__).with_name("calls.js").read_text()
# QuickJS gives all scripts one name, so the plugin's lines are told apart by coming after those of calls.js.
LINE_OFFSET = CALLS.count("\n")
STACK_LINE = re.compile(r"<input>:(\d+)")


class Host:
    def __init__(self, setup: Message) -> None:
        self._setup = setup
        self._functions = Functions(setup)
        self._open: dict[int, Message] = {}  # requests, by id
        self._fetching: dict[int, Message] = {}  # requests, by the ticket that they wait for
        self._finished: dict[int, str] = {}
        self._unexported: list[str] = []
        self._context = context = quickjs.Context()
        lent = {
            "call": self._call,
            "rearm": self._rearm,
            "done": self._finished.__setitem__,
            "fail": self._fail,
        }
        for name, function in lent.items():
            context.add_callable(name, function)
        operation = context.eval(CALLS)(
            *map(context.get, lent), context.parse_json(json.dumps(setup["hooks"]))
        )
        context.eval("".join(f"delete globalThis.{name};" for name in lent))
        self._start, self._answer, self._describe = map(operation, ("start", "answer", "describe"))
        declared = operation("declared")
        self._functions.declared = lambda key: json.loads(declared(key))

    def run(self) -> NoReturn:
        self._context.set_memory_limit(self._setup["megabytes"] * 1024 * 1024)
        process.limit_memory(self._setup["megabytes"])
        process.confine()
        while True:
            message, began = process.receive(), time.thread_time()
            self._rearm()
            try:
                request = self._resume(message) if "ticket" in message else self._begin(message)
                while self._context.execute_pending_job():
                    pass
            except (quickjs.JSException, MemoryError):  # the plugin left too little for calls.js itself
                process.fail("not enough memory")
            request["seconds"] += time.thread_time() - began
            self._reply()

    def _begin(self, request: Message) -> Message:
        if request["task"] == "load":
            request["columns"] = [[self._compile(request["columns"][0][0])]]
        text = process.to_json(request)
        self._functions.request = self._open[request["id"]] = request = request | {"seconds": 0}
        if not self._start(text):
            del self._open[request["id"]]
            process.send("Expired", request=request["id"])
        return request

    def _resume(self, answer: Message) -> Message:
        request = self._fetching.pop(answer["ticket"])
        # A promise that one request began may be awaited by a later one.
        self._functions.request = self._open.get(request["id"]) or next(iter(self._open.values()), request)
        self._answer(process.to_json(answer))
        return request

    def _reply(self) -> None:
        while self._finished:
            id, values = self._finished.popitem()
            request = self._open.pop(id)
            if request["task"] == "load":
                (loaded,) = json.loads(values)
                lines = {name: max(0, line - LINE_OFFSET) for name, line in loaded["functions"].items()}
                values = process.to_json([loaded | {"functions": lines, "unexported": self._unexported}])
            process.finish(request, request["seconds"], values)
        if self._open and not self._fetching:
            process.fail("it awaits a promise that nothing can settle")

    def _compile(self, source: str) -> str:
        try:
            script, exports, private = to_script(source, typed=self._setup["file"].lower().endswith(".ts"))
        except Unsupported as error:
            process.fail(f"{self._setup['file']}:{error}")
        self._unexported = sorted(private & {"plugin", *self._setup["hooks"]})
        getters = ", ".join(f"{json.dumps(name)}: () => {variable}" for name, variable in exports.items())
        opening = f'(async function ($export) {{ "use strict"; $export({{{getters}}});'
        return "\n" * LINE_OFFSET + f"{opening}{script}\n}})"

    def _call(self, name: str, arguments: str, wait: bool) -> str:
        reply = self._functions.call(name, arguments, wait)
        if not wait and (ticket := json.loads(reply).get("ticket")):
            self._fetching[ticket] = self._functions.request
        return reply

    def _rearm(self) -> None:
        process.die_after(self._setup["seconds"])

    def _fail(self, error: object) -> NoReturn:
        self._context.set_memory_limit(-1)
        try:
            text, stack = json.loads(self._describe(error))
        except quickjs.JSException:
            text, stack = "threw what cannot be shown as text", ""
        text = "not enough memory" if text.endswith("out of memory") else text.removeprefix("Error: ")
        line = next((n - LINE_OFFSET for n in map(int, STACK_LINE.findall(stack)) if n > LINE_OFFSET), None)
        process.fail(f"{self._setup['file']}:{line}: {text}" if line else text)


if __name__ == "__main__":
    Host(process.receive()).run()
