"""Putting a question into the oracles' English, so that each has one grammar for all languages.

Only a closed vocabulary is translated, and nonsense does no harm: an oracle answers only what it reads whole.
The names of units, currencies, months and cities are Babel's. The rest is in `vocabularies`.
"""

import pickle
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from fourgot_search.oracles._contract import Query
from fourgot_search.oracles._reading.places import fold_name
from fourgot_search.oracles._reading.vocabularies import TIME, VOCABULARIES
from fourgot_search.oracles.currency import CODES

MAX_LENGTH = 120
LONGEST_PHRASE = 5  # words
SHORT_WORD = 3  # letters, as in "km" and "usd"
WORD = re.compile(r"([^\W\d_]+(?:['-][^\W\d_]+)*)")
# The letters of "a320" or "4de5" suggest no language, whose names would then be loaded for nothing.
IN_A_CODE = re.compile(r"(?<=\d)[a-z]{1,2}(?![^\W\d])|(?<![^\W\d])[a-z]{1,2}(?=\d)")
SCALED = re.compile(r"\d ?(?:mill|mil |hundred|thousand|billion)")  # text2num would part "2 million"
MONTHS = "january february march april may june july august september october november december"


def translations(typed: Query) -> Iterator[Query]:
    """The query as it reads in each language that it might be in."""
    if len(typed.text) > MAX_LENGTH:
        return
    words = [fold_name(word) for word in WORD.findall(IN_A_CODE.sub("", typed.text))]
    seen, has_digit = {typed.text}, any(map(str.isdecimal, typed.text))
    # The visitor's own language first, for words that several share.
    for code in sorted(VOCABULARIES, key=lambda code: not typed.language.startswith(code)):
        if _may_be_in(code, words, has_digit):
            language = typed.language if code == "en" or typed.language.startswith(code) else code
            english = Query.read(_translate(Query.read(typed.raw, language).text, code))
            if english.text not in seen:
                seen.add(english.text)
                yield english._replace(language=language)


def _may_be_in(code: str, words: list[str], has_digit: bool) -> bool:
    if not (known := _cues(code).intersection(words)):
        return False
    # Short words prove little: the "a" of "8 hours a day" is not Spanish, though that of "5 km a m" is.
    long = [word for word in words if len(word) > SHORT_WORD]
    if code == "en" or not long or known.intersection(long):
        return True
    may_be_conversion = has_digit or len(words) == 3  # "Meilen in km"
    return may_be_conversion and not _first_words(code).isdisjoint(long)


def _translate(text: str, code: str) -> str:
    from text_to_num import alpha2digit

    vocabulary = VOCABULARIES[code]
    text = _replace(text, vocabulary.days)
    for pattern, template in vocabulary.questions.items():
        if asked := re.fullmatch(pattern, text):
            # A place's name is not translated word by word: "Frankfurt am Main", "Santiago de Chile".
            place = asked["subject"]
            known = _names(code).get(fold_name(place)) if template == TIME else None
            return template.format(**asked.groupdict("") | {"subject": known or place})
    text = _rewrite(text, vocabulary.idioms)
    if not SCALED.search(text):
        text = alpha2digit(text, code, threshold=0)
    return _rewrite(_replace(text, _names(code)), vocabulary.grammar)


def _rewrite(text: str, rules: Mapping[str, str]) -> str:
    for pattern, replacement in rules.items():
        text = re.sub(pattern, replacement, text)
    return text


def _replace(text: str, phrases: Mapping[str, str]) -> str:
    """Each phrase by its English, the longest first."""
    parts, at = WORD.split(text), 1  # the words are at the odd places
    while at < len(parts):
        for end in range(min(at + 2 * LONGEST_PHRASE - 1, len(parts) - 1), at, -2):
            if (english := phrases.get(fold_name("".join(parts[at:end])))) is not None:
                parts[at:end] = [english]
                break
        at += 2
    return " ".join("".join(parts).split())


@cache
def _cues(code: str) -> frozenset[str]:
    """The words that suggest the language, which are known without loading Babel's data."""
    vocabulary = VOCABULARIES[code]
    single = (phrase for phrase in (*vocabulary.days, *vocabulary.words) if " " not in phrase)
    return frozenset((*single, *vocabulary.cues.split()))


@cache
def _names(code: str) -> dict[str, str]:
    names = {} if code == "en" else {fold_name(name): english.lower() for name, english in _from_babel(code)}
    return names | VOCABULARIES[code].words


@cache
def _first_words(code: str) -> frozenset[str]:
    return frozenset(name.partition(" ")[0] for name in _names(code))


def _babel_data(code: str) -> Any:
    """Past Babel's cache, which keeps a megabyte for each, and may hold it mixed with its parents' data."""
    from babel.localedata import resolve_locale_filename

    return pickle.loads(Path(resolve_locale_filename(code)).read_bytes())


def _from_babel(code: str) -> Iterator[tuple[str, str]]:
    data, countries = _babel_data(code), _babel_data("en")["territories"]
    yield from ((name, countries[key]) for key, name in data["territories"].items() if key in countries)
    for zone, names in data["time_zones"].items():
        if "city" in names:
            yield names["city"], zone.rpartition("/")[2].replace("_", " ")
    for currency in set(CODES.values()):
        for name in (
            data["currency_names"].get(currency),
            *data["currency_names_plural"].get(currency, {}).values(),
        ):
            if name:
                yield name, currency
    for unit, lengths in data["unit_patterns"].items():
        for count in ("one", "other"):
            if isinstance(written := lengths.get("long", {}).get(count), str) and "{0}" in written:
                name, english = (
                    " ".join(written.replace("{0}", "").split()),
                    unit.partition("-")[2].replace("-", " "),
                )
                yield name, english + "s" * (count == "other" and unit.startswith("duration"))
                if code == "de" and name.endswith(("er", "e")):
                    yield f"{name}n", english + "s" * unit.startswith("duration")  # "in Metern"
    yield from zip(data["months"]["format"]["wide"].values(), MONTHS.split(), strict=True)
