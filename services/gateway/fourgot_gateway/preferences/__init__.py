"""A visitor's preferences and site rules. `pages` imports this, so only `routes` may import `pages`."""

from aiohttp import web
from msgspec import Struct


class Preferences(Struct):
    double_search: bool = True


def read_preferences(request: web.Request) -> Preferences:
    return Preferences()
