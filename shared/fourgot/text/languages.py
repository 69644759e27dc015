"""The languages that a visitor can choose, and their codes as people write them."""

import re

LANGUAGE_CODES = tuple(
    re.findall(
        r"\w+",
        "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nb nl pl pt ro ru sk sl"
        " sr sv ta th tr uk ur vi zh",
    )
)
LOCALE = re.compile(
    r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2})|[-_][0-9]{3})?", re.ASCII | re.IGNORECASE
)


def locale(text: str) -> str | None:
    """`pt-BR` for "PT_br", `zh` for "zh-Hans", `es` for "es-419", and None for anything else."""
    if not (match := LOCALE.fullmatch(text)):
        return None
    language, region = match.groups()
    return f"{language.lower()}-{region.upper()}" if region else language.lower()
