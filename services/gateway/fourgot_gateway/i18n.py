"""The interface's language, which each request sets for all that is worded while it is handled."""

from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

CATALOGUES = Path(__file__).parent / "translations"  # one file for each language, such as de.po

language = ContextVar("language", default="en")


def _(message: str, /, **values: object) -> str:
    """`message` in the request's language. As in templates, `%(name)s` is a value and `%%` is `%`."""
    return translations().gettext(message) % values


def ngettext(singular: str, plural: str, num: int, /, **values: object) -> str:
    return translations().ngettext(singular, plural, num) % {"num": num, **values}


def N_(message: str) -> str:  # noqa: N802
    """Marks a message that is passed to `_` later."""
    return message


def translations() -> NullTranslations:
    return _catalogue(language.get())


@cache
def _catalogue(code: str) -> NullTranslations:
    path = CATALOGUES / f"{code}.po"
    if not path.exists():
        return NullTranslations()
    from babel.messages import mofile, pofile

    with path.open("rb") as source:
        mofile.write_mo(compiled := BytesIO(), pofile.read_po(source, code))
    return GNUTranslations(BytesIO(compiled.getvalue()))
