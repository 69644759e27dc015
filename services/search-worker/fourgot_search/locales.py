"""Several upstreams know countries rather than languages."""

from functools import cache

from fourgot_search.engines import Query


def country(query: Query) -> str:
    """The query's region, or else the main country of its language, or else ""."""
    return query.region or (query.language and _main_country(query.language))


@cache
def _main_country(language: str) -> str:
    from babel.core import get_global, parse_locale

    territory = parse_locale(get_global("likely_subtags").get(language, "und"))[1] or ""
    return territory if territory.isalpha() else ""  # Esperanto's is "001", the world
