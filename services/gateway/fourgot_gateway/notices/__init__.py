"""The words for the services' notices. Each module here has a `WORDING` for one subject, by code."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module

from fourgot.messages.notices import Notice
from fourgot_gateway.i18n import _

# A message, or a function of the values where the words depend on them, as a plural does.
Wording = dict[str, str | Callable[..., str]]


def word(notice: Notice) -> str:
    """In the request's language."""
    values = {name: word(each) if isinstance(each, Notice) else each for name, each in notice.values.items()}
    wording = wordings()[notice.code]
    return _(wording, **values) if isinstance(wording, str) else wording(**values)


@cache
def wordings() -> Wording:
    found: Wording = {"verbatim": lambda text: text}
    for subject in pkgutil.iter_modules(__path__):
        found |= import_module(f"{__name__}.{subject.name}").WORDING
    return found
