"""The interface's language, which each request sets for all that is worded while it is handled."""

import re
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

CATALOGUES = Path(__file__).parent / "translations"  # one file for each language, such as de.po
ACCEPTED = re.compile(r"([a-z]{2,3})(?:-([a-z0-9]+))?[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?")
MAX_HEADER_LENGTH = 300

language = ContextVar("language", default="en")


def _(message: str, /, **values: object) -> str:
    """`message` in the request's language. As in templates, `%(name)s` is a value and `%%` is `%`."""
    return translations().gettext(message) % values


def ngettext(singular: str, plural: str, num: int, /, **values: object) -> str:
    return translations().ngettext(singular, plural, num) % {"num": num, **values}


def N_(message: str) -> str:  # noqa: N802
    """Marks a message that is passed to `_` later."""
    return message


@cache
def languages() -> list[str]:
    return ["en", *sorted(path.stem for path in CATALOGUES.glob("*.po"))]


def choose_language(preference: str, accept_language: str) -> str:
    """The preferred language, else the first of the browser's that the interface has."""
    if preference in languages():
        return preference
    accepted = ACCEPTED.findall(accept_language[:MAX_HEADER_LENGTH].lower())
    for code, region, quality in sorted(accepted, key=lambda each: -float(each[2] or 1)):
        related = [each for each in languages() if each.partition("_")[0] == code]
        if related and float(quality or 1):
            return next((each for each in related if each.lower() == f"{code}_{region}"), related[0])
    return "en"


def translations() -> NullTranslations:
    return _catalogue(language.get())


@cache
def _catalogue(code: str) -> NullTranslations:
    if code == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    with (CATALOGUES / f"{code}.po").open("rb") as source:
        mofile.write_mo(compiled := BytesIO(), pofile.read_po(source, code))
    return GNUTranslations(BytesIO(compiled.getvalue()))
