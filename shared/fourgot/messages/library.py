"""Adding to a person's library. The research agent does the reading."""

from types import NoneType
from typing import Literal

from msgspec import Struct

from fourgot.messages import Endpoint
from fourgot.messages.notices import Notice

State = Literal["saved", "waiting", "failed"]  # an imported bookmark waits until its page has been tried


class Item(Struct):
    id: str
    url: str  # empty for a file
    title: str
    state: State
    added: float
    failure: Notice | None = None


class SavePage(Struct, tag=True):
    url: str


class SaveFile(Struct, tag=True):
    upload: str  # the id that the file waits under in the database


class SaveSource(Struct, tag=True):
    run: str
    number: int


class SaveRequest(Struct):
    person: str
    what: SavePage | SaveFile | SaveSource


class Saved(Struct):
    item: Item | None = None
    failure: Notice | None = None


SAVE = Endpoint("research-agent", "save", SaveRequest, Saved)
# Reads a person's waiting bookmarks. It is run again if its process dies.
READ_BOOKMARKS = Endpoint("research-agent", "read_bookmarks", str, NoneType)


def bookmarks_job(person: str) -> str:
    """Its id, so that a person has one at a time."""
    return f"bookmarks-{person}"
