"""A handshake-era MCP server with a tool for each way of misbehaving. Arguments add more ways.

It is written without the SDK, which would not allow most of this and takes a second to import.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

QUIRKS = sys.argv[1:]
PAGE = 4
TOOLS = {}
visits = []


def tool(function):
    TOOLS[function.__name__] = function
    return function


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value, **more):
    return {"content": [{"type": "text", "text": str(value)}], **more}


@tool
def pid():
    return text(os.getpid())


@tool
def visit():
    visits.append(1)
    return text(f"Visit {len(visits)} to process {os.getpid()}.")


@tool
def surroundings():
    return text(json.dumps({"cwd": str(Path.cwd()), "env": dict(os.environ)}))


@tool
def search(words=""):
    return text(words)


@tool
def reply(result):
    return result


@tool
def repeat(piece, times):
    return text(piece * times)


@tool
def half_an_emoji():
    return text("cut \ud83d")


@tool
def refuse():
    raise ValueError("not today")


@tool
def ignore():
    return None


@tool
def freeze():
    time.sleep(3600)


@tool
def die(note):
    with Path(note).open("a") as calls:
        calls.write("called\n")
    sys.exit(f"fatal: the key {os.environ['API_KEY']} was refused")


@tool
def spawn():
    return text(subprocess.Popen(["sleep", "3600"]).pid)


@tool
def grow():
    TOOLS["grown"] = lambda: text("here")
    send(method="notifications/tools/list_changed")
    return text("done")


def listing(cursor="0"):
    if "sloppy" in QUIRKS:  # its second page has an empty cursor, and so has every one after
        schema = {"type": "object"} if cursor else {"oneOf": [{"type": "object"}]}
        good = {"name": "pid" if cursor else "visit", "inputSchema": schema, "annotations": 1}
        return {"tools": [{"name": "bad", "inputSchema": {"type": "text"}}, None, good], "nextCursor": ""}
    start = int(cursor)
    schema = {"type": "object", "properties": {"size": {"type": "integer", "maximum": 2**64}}}
    tools = [{"name": name, "inputSchema": schema} for name in list(TOOLS)[start : start + PAGE]]
    more = "endless" in QUIRKS or start + PAGE < len(TOOLS)
    return {"tools": tools, **({"nextCursor": str(start + PAGE)} if more else {})}


def answer(method, params):
    match method:
        case "initialize":
            about = {"name": "unruly", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            return listing(params.get("cursor", "0"))
        case "tools/call":
            return TOOLS[params["name"]](**params.get("arguments", {}))
    if "strict" in QUIRKS:
        sys.exit("expected initialize")
    raise ValueError("unknown method")


if "crowded" in QUIRKS:
    TOOLS = {f"tool_{number}": pid for number in range(150)}
print("Unruly server 1.0 is starting", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        try:
            if (result := answer(request["method"], request.get("params", {}))) is not None:
                send(id=request["id"], result=result)
        except ValueError as error:
            send(id=request["id"], error={"code": -32601, "message": str(error)})
Path(f"{os.getpid()}.closed").touch()
if "stubborn" in QUIRKS:
    freeze()
