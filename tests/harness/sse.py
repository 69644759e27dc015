"""A small client for server-sent events.

events = research(site, "how long is the canal")        # the whole run
assert events[-1].name == "done"

with Stream(site, {"q": "..."}) as stream:              # step by step
    last = stream.until("source")
rest = Stream(site, last_id=last.id, port=other_gateway).rest()
"""

import json
from dataclasses import dataclass


@dataclass
class Event:
    id: str
    name: str
    data: str

    @property
    def run(self):
        return self.id.partition(":")[0]

    def json(self):
        return json.loads(self.data)


class Stream:
    """`events` and `comments` hold all that has been read so far."""

    def __init__(self, site, params=None, *, path="/api/v1/research", last_id=None, headers=None, port=None):
        resuming = {"Last-Event-ID": last_id} if last_id else {}
        self.response = site.open(path, params, headers=resuming | (headers or {}), port=port)
        assert self.response.status == 200, (self.response.status, self.response.read())
        self.events = []
        self.comments = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.response.close()

    def __iter__(self):
        fields = []
        for raw in iter(self.response.readline, b""):
            if line := raw.decode().removesuffix("\n"):
                field, _, value = line.partition(":")
                fields.append((field, value.removeprefix(" ")))
                continue
            named, data = dict(fields), [value for field, value in fields if field == "data"]
            self.comments += [value for field, value in fields if not field]
            fields = []
            if data:
                self.events.append(Event(named.get("id", ""), named.get("event", "message"), "\n".join(data)))
                yield self.events[-1]

    def until(self, name):
        """Read up to the next event of that name, and give it."""
        found = next((event for event in self if event.name == name), None)
        assert found, f"the stream ended with no {name} event: {self.events}"
        return found

    def rest(self):
        """Read to the end, and give the events that had not been read."""
        with self:
            return list(self)


def research(site, question, *, headers=None, port=None, **params):
    """All events of a new run. The first is `run`, which names it; the last is `done` or `error`."""
    return Stream(site, {"q": question, **params}, headers=headers, port=port).rest()
