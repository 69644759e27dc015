"""What the pages call categories and languages."""

from functools import cache

from babel import localedata

from fourgot.messages.search import Category
from fourgot.text.languages import LANGUAGE_CODES

TAB_NAMES = {"general": "Web", "it": "Code"}


def tab_name(category: Category) -> str:
    return TAB_NAMES.get(category) or category.replace("-", " ").replace("_", " ").capitalize()


@cache
def language_names() -> dict[str, str]:
    """Each language by its own name, so that its speakers can find it."""
    names = {}
    for code in LANGUAGE_CODES:
        name = localedata.load("no" if code == "nb" else code, merge_inherited=False)["languages"][code]
        names[code] = name[0].upper() + name[1:]
        localedata._cache.clear()  # or it would keep a megabyte for each word
    return names
