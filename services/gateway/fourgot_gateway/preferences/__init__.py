"""A visitor's preferences, site rules and lenses: a guest's from cookies, a person's from their account."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from aiohttp import web
from msgspec import convert, json, to_builtins
from msgspec.structs import asdict, replace

from fourgot.config.preferences import LensSettings, PreferenceSettings
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.preferences.cookies import read_cookies, write_cookies
from fourgot_gateway.preferences.model import SETTINGS, Preferences, check_limits

MAX_SAVED_BYTES = 1024 * 1024

IN_FORCE = web.RequestKey("preferences", Preferences)


def read_preferences(request: web.Request) -> Preferences:
    """Those in force: the visitor's own, but for what is locked."""
    if IN_FORCE not in request:
        own, locks = own_preferences(request), _locked_settings(request)
        request[IN_FORCE] = replace(own, **locks) if locks else own
    return request[IN_FORCE]


def own_preferences(request: web.Request) -> Preferences:
    person = request[VISITOR].person
    return _stored_or_cookies(request, person.preferences if person else None)


def lenses_of(request: web.Request) -> dict[str, LensSettings]:
    """The operator's, then the visitor's own."""
    return request[SNAPSHOT].config.lens | read_preferences(request).lenses


async def change_preferences(
    request: web.Request, response: web.StreamResponse, change: Callable[[Preferences], Preferences]
) -> None:
    """Save what `change` makes of the visitor's own. Raises ValueError, and then nothing is saved."""

    def checked(stored: str | None) -> Preferences:
        before = _stored_or_cookies(request, stored)
        after = replace(change(before), **{name: getattr(before, name) for name in _locked_settings(request)})
        check_limits(after)
        return after

    if person := request[VISITOR].person:
        defaults, people = request[SNAPSHOT].config.preferences, request.app[GATEWAY].directory.people
        await people.change_preferences(person.id, lambda stored: _encode(checked(stored), defaults))
    else:
        write_cookies(request, response, checked(None))


def _locked_settings(request: web.Request) -> dict[str, Any]:
    return {name: value for name, value in request[VISITOR].locks.items() if name in SETTINGS}


def _stored_or_cookies(request: web.Request, stored: str | None) -> Preferences:
    """Until an account has preferences, each of its browsers goes on with those that it had."""
    return read_cookies(request) if stored is None else _decode(stored, request[SNAPSHOT].config.preferences)


def _encode(preferences: Preferences, defaults: PreferenceSettings) -> str:
    """Only what differs from the operator's defaults, so that the rest follows them."""
    usual = to_builtins(Preferences(**asdict(defaults)))
    own = json.encode(
        {name: value for name, value in to_builtins(preferences).items() if value != usual[name]}
    )
    if len(own) > MAX_SAVED_BYTES:
        raise ValueError(_("These preferences take more than 1 MB, which is the limit."))
    return own.decode()


@lru_cache(maxsize=64)  # 10,000 site rules take milliseconds to decode
def _decode(stored: str, defaults: PreferenceSettings) -> Preferences:
    return convert(to_builtins(defaults) | json.decode(stored), Preferences)
