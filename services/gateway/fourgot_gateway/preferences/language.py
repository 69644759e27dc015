"""Which language the interface speaks to a visitor."""

import re
from functools import cache

from fourgot_gateway.i18n import CATALOGUES

ACCEPTED = re.compile(r"\s*([a-z]{2,3})(-[\w-]*)?\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")


@cache
def interface_languages() -> tuple[str, ...]:
    return ("en", *sorted(path.stem for path in CATALOGUES.glob("*.po")))


def interface_language(preferred: str, accept_language: str) -> str:
    """The preferred one if we have it, else the best of those that the browser accepts."""
    if preferred in interface_languages():
        return preferred
    accepted = filter(None, map(ACCEPTED.fullmatch, accept_language.lower().split(",", 30)))
    ours = [(match[1], float(match[3] or 1)) for match in accepted if match[1] in interface_languages()]
    language, weight = max(ours, key=lambda each: each[1], default=("en", 1))
    return language if weight else "en"
