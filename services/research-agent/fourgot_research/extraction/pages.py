"""What an extraction process is sent, and what it answers."""

from msgspec import Struct


class Download(Struct, frozen=True):
    url: str
    content_type: str
    charset: str | None
    body: bytes


class Page(Struct, frozen=True):
    url: str  # after redirects
    title: str  # empty if the page has none
    text: str


class Unreadable(Exception):
    """Its text is a short reason that holds no URL, fit to show to a user or a model."""
