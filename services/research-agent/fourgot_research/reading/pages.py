from msgspec import Struct

MAX_CHARACTERS = 500_000
MAX_TITLE_CHARACTERS = 200


class Page(Struct, frozen=True):
    url: str  # after redirects
    title: str  # empty if the page has none
    text: str


class Unreadable(Exception):
    """Its text is a short reason that holds no URL, fit to show to a user or a model."""
