"""Wiktionary's full-text search, in the edition of the query's language."""

from fourgot_search.engines._wikimedia import WikiByLanguage


class Wiktionary(WikiByLanguage):
    name = "Wiktionary"
    shortcut = "wkt"
    default = False
    weight = 0.5

    domain = "wiktionary.org"
    page_size = 3
