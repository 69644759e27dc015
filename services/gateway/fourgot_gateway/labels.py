"""How pages write categories, languages, numbers, dates and lists, in the request's language."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import cache

from babel import Locale, dates, lists, localedata, numbers

from fourgot.messages.search import Category
from fourgot.text.languages import LANGUAGE_CODES
from fourgot_gateway.i18n import N_, _, language, languages

TAB_NAMES = {
    "general": N_("Web"),
    "images": N_("Images"),
    "videos": N_("Videos"),
    "news": N_("News"),
    "maps": N_("Maps"),
    "science": N_("Science"),
    "it": N_("Code"),
    "social": N_("Social"),
    "books": N_("Books"),
    "music": N_("Music"),
    "library": N_("Library"),
}
RECENT = timedelta(days=7)


def tab_name(category: Category) -> str:
    if category in TAB_NAMES:
        return _(TAB_NAMES[category])
    return category.replace("-", " ").replace("_", " ").capitalize()


@cache
def language_names() -> dict[str, str]:
    """Of the languages that can be searched in."""
    return {code: _own_name(code) for code in LANGUAGE_CODES}


def interface_names() -> dict[str, str]:
    return {code: _own_name(code.partition("_")[0]) for code in languages()}


def text_direction() -> str:
    return "ltr" if language.get() == "en" else Locale.parse(language.get()).text_direction


def number(value: float, digits: int = 0) -> str:
    """With at most this many digits after the decimal mark."""
    return numbers.format_decimal(round(value, digits), locale=language.get(), decimal_quantization=False)


def day(when: date | float | str) -> str:
    """Of a date, Unix seconds or ISO text. Other text, such as a year alone, stays as it is."""
    try:
        if isinstance(when, str):
            when = datetime.fromisoformat(when)
    except ValueError:
        return str(when)
    moment = when if isinstance(when, date) else datetime.fromtimestamp(when, UTC)
    return dates.format_date(moment, "d MMM y" if language.get() == "en" else "medium", language.get())


def ago(timestamp: float) -> str:
    """How long ago a recent time was, else its date."""
    age = datetime.now(UTC) - datetime.fromtimestamp(timestamp, UTC)
    if not timedelta(minutes=-1) < age < RECENT:
        return day(timestamp)
    if age < timedelta(minutes=1):
        return _("just now")
    return dates.format_timedelta(-age, "minute", threshold=1, add_direction=True, locale=language.get())


def duration(seconds: float) -> str:
    return dates.format_timedelta(timedelta(seconds=seconds), threshold=2, locale=language.get())


def listed(names: Iterable[str]) -> str:
    """As in "a, b and c"."""
    return lists.format_list(list(names), locale="en_GB" if language.get() == "en" else language.get())


@cache
def _own_name(code: str) -> str:
    """A language by its own name, so that its speakers can find it."""
    name: str = localedata.load("no" if code == "nb" else code, merge_inherited=False)["languages"][code]
    localedata._cache.clear()  # or it would keep a megabyte for each word
    return name[0].upper() + name[1:]
