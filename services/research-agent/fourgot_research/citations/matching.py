"""How well one sentence of an answer matches a page, and whether its details are there."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import regex

from fourgot.messages.answers import Doubt
from fourgot.text.terms import letters, terms
from fourgot_research.citations.figures import (
    Figure,
    claimed_figures,
    counts_in_words,
    stated_figures,
    with_decimals,
)
from fourgot_research.retrieval.index import IndexedSource

MATCH_SCORE = 0.42
OUTPUT_SCORE = 0.6
PASSAGE_SENTENCES = 3
CANDIDATES = 40
SENTENCES_A_TERM = 200  # a commoner term than this does little to find the passage
SENTENCES_A_FIGURE = 10
MAX_TERMS = 80
MAX_QUOTED = 10
SMALL_FIGURE = 100
RIVAL_RATIO = 5  # figures further apart than this are not figures for the same thing

NAME = regex.compile(r"(?<=[\p{L},] )\p{Lu}\p{Ll}+")
QUOTATION = regex.compile(r"""(?<!\w)"([^"\n]+)"|„([^„“”\n]+)[“”]|[“«「『]([^“”«»「」『』\n]+)[”»」』]""")
OMISSION = regex.compile(r"\.\.\.|…|\[[^\[\]]*\]")
TITLE_WORD = regex.compile(r"[\p{Lu}\d]\S*|\bvs?\.")
EMPHASIS = regex.compile(r"\*+|`+|\\(?=\W)")
FRAMING = regex.compile(
    r"(?i)^\W*(?:(?:yes|no|however|additionally|furthermore|moreover|overall|in short|in summary|for example"
    r"|(?:according to|based on) [\w ]{0,20}sources?), )*"
    r"(?:(?:one source|the sources?|they) (?:also |do )?(?:say|state|note|report|mention)s? (?:that )?)?"
)
QUOTATION_WORDS = 3  # fewer between quotation marks are a name or an irony

# Remembered for as long as a run holds the source.
_STATED_FIGURES: WeakKeyDictionary[IndexedSource, Callable[[str], list[Figure]]] = WeakKeyDictionary()


class Statement:
    """What a sentence says, as far as it can be compared with a source."""

    def __init__(self, text: str, language: str) -> None:
        self.language = language
        self.text = text = with_decimals(FRAMING.sub("", EMPHASIS.sub("", text)).strip())
        self.terms = set(terms(text, language)[:MAX_TERMS])
        names = [] if language == "de" else NAME.findall(text)  # in German, every noun has a capital
        self.names = self.terms.intersection(terms(" ".join(names), language))
        self.figures = claimed_figures(text, language)
        self.counts = counts_in_words(text, language)
        quotations = filter(_is_quotation, map("".join, QUOTATION.findall(text)))
        self.quoted = [letters(part) for each in quotations for part in OMISSION.split(each)][:MAX_QUOTED]


class Evidence(NamedTuple):
    page: IndexedSource
    score: float  # from 0 to 1
    passage: list[int]  # the positions of its sentences, the closest match first
    found: set[str]  # the statement's terms that the passage holds
    on_page: set[str]  # and those that the page does
    candidates: list[int]  # the sentences that share most with the statement

    def figures(self, positions: Iterable[int]) -> list[Figure]:
        stated = _STATED_FIGURES.setdefault(
            self.page, cache(partial(stated_figures, language=self.page.language))
        )
        return [each for at in positions for each in stated(self.page.sentences[at].text)]


def match(statement: Statement, page: IndexedSource) -> Evidence:
    """The score is the mean share of the terms in the best sentence, in the passage and on the page."""
    wanted = statement.terms
    counts = Counter(at for term in wanted for at in page.index.get(term, ())[:SENTENCES_A_TERM])
    candidates = sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:CANDIDATES]
    held = {at: wanted.intersection(page.sentences[at].terms) for at in candidates}
    passage: list[int] = []
    found: set[str] = set()
    while held and len(passage) < PASSAGE_SENTENCES:
        best = max(held, key=lambda at: len(held[at] - found))
        if held[best] <= found:
            break
        passage.append(best)
        found |= held[best]
    on_page = {term for term in wanted if term in page.index or term in page.title_terms}
    if repeats_output(statement, page):
        return Evidence(page, OUTPUT_SCORE, passage, found, on_page, candidates)
    if len(found) < (2 if len(wanted) > 1 else 1):
        return Evidence(page, 0, passage, found, on_page, candidates)
    # A name that the page never mentions counts twice: any other word may be a paraphrase.
    size = len(wanted) + len(statement.names - on_page)
    score = (len(held[passage[0]]) + len(found) + len(on_page)) / 3 / size
    return Evidence(page, score, passage, found, on_page, candidates)


def find_doubt(statement: Statement, matches: Sequence[Evidence]) -> Doubt | None:
    """Whether a figure or a quotation is in none of these sources."""
    if any(repeats_output(statement, each.page) for each in matches):
        return None
    if changes_sign_or_unit(statement, matches):
        return "figure"
    if not all(any(_states(each, figure, statement) for each in matches) for figure in statement.figures):
        return "figure"
    if any(all(_counts_otherwise(each, count) for each in matches) for count in statement.counts):
        return "figure"
    if not all(any(part in each.page.letters for each in matches) for part in statement.quoted):
        return "quotation"
    return None


def repeats_output(statement: Statement, page: IndexedSource) -> bool:
    """A tool may return a bare "391", which then has few of the words of "17 times 23 is 391"."""
    if page.source.url or len(page.sentences) != 1:
        return False
    output = page.sentences[0]
    words = {term for term in output.terms if not term[0].isdigit()}
    figures = claimed_figures(with_decimals(output.text), page.language)
    is_reported = all(any(ours.reports(figure) for ours in statement.figures) for figure in figures)
    return bool(output.terms) and words <= statement.terms and is_reported


def changes_sign_or_unit(statement: Statement, matches: Sequence[Evidence]) -> bool:
    """Whether the passages have a figure's digits only with another sign or unit."""
    stated = [figure for each in matches for figure in each.figures(each.passage)]
    figures = [*statement.figures, *statement.counts]
    return any(any(map(e.has_digits_of, stated)) and not any(map(e.reports, stated)) for e in figures)


def _is_quotation(text: str) -> bool:
    is_title = not terms(TITLE_WORD.sub("", text))
    return not is_title and max(len(text.split()), len(terms(text))) >= QUOTATION_WORDS


def _counts_otherwise(source: Evidence, count: Figure) -> bool:
    """A count in words ("two reasons") is often the writer's own, so it is wrong only beside another."""
    stated = source.figures(source.passage)
    rivals = [other for other in stated if other.counted and other.counted == count.counted]
    return bool(rivals) and not any(map(count.reports, stated))


def _states(source: Evidence, figure: Figure, statement: Statement) -> bool:
    """The source has the figure, and the passage has no other in its place."""
    page = source.page
    in_passage = source.figures(source.passage)
    stated = [*in_passage, *stated_figures(page.source.title, page.language)]
    numerals = {term for term in statement.terms if term[0].isdigit()}
    mentions = (at for numeral in numerals for at in page.index.get(numeral, ())[:SENTENCES_A_FIGURE])
    for at in {*source.candidates, *mentions}:
        # Any long page has a 3 somewhere, so a small figure must stand among the statement's words.
        sentence = page.sentences[at]
        related = figure.value >= SMALL_FIGURE or len((statement.terms - numerals) & {*sentence.terms}) > 1
        stated += [other for other in source.figures([at]) if related or other.setting & figure.setting]

    fits = [len(other.setting & figure.setting) for other in stated if figure.reports(other)]
    rival_fits = [
        len(other.setting & figure.setting)
        for other in in_passage
        if figure.value / RIVAL_RATIO <= other.value <= figure.value * RIVAL_RATIO
        and not any(claimed.reports(other) for claimed in statement.figures)
    ]
    return max(fits, default=-1) >= max(rival_fits, default=0)
