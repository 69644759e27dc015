"""Wikipedia's full-text search, in the edition of the query's language."""

from fourgot_search.engines._wikimedia import WikiByLanguage


class Wikipedia(WikiByLanguage):
    name = "Wikipedia"
    shortcut = "wp"
    weight = 0.7

    domain = "wikipedia.org"
    page_size = 5  # beyond these, its full-text matches crowd out better pages
