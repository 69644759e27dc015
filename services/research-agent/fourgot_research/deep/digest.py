"""What a report quotes where no model has written: nothing off its topic, repeated or advertising."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import regex

from fourgot.documents import Code, Heading, Table
from fourgot.text.terms import letters, terms
from fourgot.web.urls import host
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import SECTION_NUMBER, Passage
from fourgot_research.retrieval.rank import Ranking
from fourgot_research.retrieval.sections import gist, is_fragment
from fourgot_research.retrieval.sentences import Sentence, length

OPENING_CHARACTERS = 120
SECTION_CHARACTERS = 900
CAPTION_CHARACTERS = 300

ADVERTISING = regex.compile(
    r"""(?ix) \b(?: subscribe | newsletter | sponsored | advertisement | affiliate\ links? | promo\ code
    | (?:buy|order|shop|book|call|apply|enrol|join)\ (?:\w+\ )?(?:now|today) | sign\ up | click\ here
    | free\ (?:trial|quote|shipping|consultation|estimate) | (?:contact|call|follow|support|join|about)\ us
    | our\ (?:team|experts|store|shop|customers|partners?) | (?:check\ out|visit|download|try)\ (?:our|my)
    | we\ (?:offer|use\ cookies|may\ earn) | \d+%\ off
    | jetzt\ (?:\w+\ )?(?:kaufen|bestellen|anfordern) | werbung | abonnez | publicité | suscríbete )\b"""
)
OFFER_OF_HELP = regex.compile(r"(?i)\b(?:we|our) [^.]{0,120}helps? you\b")
PHOTO_CREDIT = regex.compile(r"(?i)\b(?:photo|foto|image|bild)(?: credit| by|:)|getty images|shutterstock")
TO_THE_READER = regex.compile(r"(?i)\b(?:your?|vous|votre|usted|tu|(?-i:Sie|Ihre?n?))\b")


def on_topic(ranking: Ranking, subjects: list[str], *, is_question: bool) -> Ranking:
    """With only the passages that may be quoted for its topic, which may be none."""

    def has_its_words(ranked: Ranked) -> bool:
        """Every page is about the subject, so below a heading it must have most of that's other words."""
        language, passage = ranked.source.language, ranked.passage
        words = set(terms(ranking.question.side or ranking.question.keywords, language))
        own = words if is_question else words - set(terms(" ".join(subjects), language)) or words
        return _has_most(own, terms(" ".join([*passage.headings, passage.text]), language))

    kept = [each for each in ranking.passages if not _is_advertising(each, ranking.question.text)]
    if not is_question:  # a subject or a heading is nothing that could be found answered
        kept = list(filter(has_its_words, kept)) or (kept if ranking.sure else [])
    else:
        kept = [*kept[:1], *filter(has_its_words, kept[1:])] if ranking.found else []
    kept = [each for each in kept if each.best_sentence.block.role == "body"] or kept  # not readers' comments
    total = sum(each.share for each in kept) or 1
    return replace(ranking, passages=[replace(each, share=each.share / total) for each in kept])


def openings(ranking: Ranking) -> Iterator[Quote]:
    """How the pages on a subject begin. That sums it up, and leaves their sections to its parts."""
    for page in dict.fromkeys(each.source for each in ranking.passages):
        first = next(filter(_can_open, page.passages), None)
        wanted = set(terms(ranking.question.keywords, page.language))
        if first and _has_most(wanted, terms(first.text, page.language)):
            yield Quote(page, first.sentences)


def sections_headed(title: str, ranking: Ranking, earlier: list[Quote]) -> Iterator[Quote]:
    """For a part that the pages suggested: what they have under that heading, unless it has been quoted."""
    quoted = {sentence for quote in earlier for sentence in quote.sentences}
    for page in dict.fromkeys(each.source for each in ranking.passages):
        for section in page.sections:
            is_named = section.headings and _words(section.headings[-1].text) == _words(title)
            if is_named and section.body and quoted.isdisjoint(section.body):
                told = section.own if length(section.own) >= SECTION_CHARACTERS / 2 else section.body
                yield Quote(page, gist(told, section, SECTION_CHARACTERS))


def new_quotes(quotes: Iterable[Quote], title: str, question: str, earlier: list[Quote]) -> Iterator[Quote]:
    """A quote may have grown beyond its passage, into what has been said or into advertising."""
    said = {_wording(sentence.text) for quote in earlier for sentence in quote.sentences} | {_wording(title)}
    for quote in quotes:
        kept = [
            each
            for each in quote.sentences
            if isinstance(each.block, Code | Table)  # a line of these may well come twice
            or not (_wording(each.text) in said or _is_filler(each, quote.source, question))
        ]
        heading = quote.heading if quote.heading and _wording(quote.heading.text) not in said else None
        if any(not isinstance(each.block, Heading) for each in kept):
            said.update(_wording(each.text) for each in (*kept, heading) if each)
            yield replace(quote, sentences=kept, heading=heading, target=None)


def _has_most(wanted: set[str], held: Iterable[str]) -> bool:
    return 2 * len(wanted.intersection(held)) > len(wanted)


def _can_open(passage: Passage) -> bool:
    """Not a caption, a byline, a motto or a reader's comment."""
    first = passage.sentences[0]
    is_prose = passage.is_prose and first.block.role == "body" and not is_fragment(first)
    is_long = length(passage.sentences) >= OPENING_CHARACTERS
    return is_prose and is_long and first.text[0].isalnum() and not _is_caption(first)


def _is_caption(sentence: Sentence) -> bool:
    return len(sentence.line.text) < CAPTION_CHARACTERS and bool(PHOTO_CREDIT.search(sentence.line.text))


def _is_filler(sentence: Sentence, page: IndexedSource, question: str) -> bool:
    """A caption, a line of a table of contents that is not marked as one, or advertising."""
    headings = (each.headings[-1] for each in page.sections if each.headings)
    words = _words(sentence.text)
    is_contents = not isinstance(sentence.block, Heading) and any(
        each.position > sentence.position and _words(each.text) == words for each in headings
    )
    signs = [*ADVERTISING.findall(sentence.text), *_self_praise(sentence.text, page)]
    return is_contents or _is_caption(sentence) or _any_unasked(signs, question)


def _words(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def _wording(text: str) -> str:
    return letters(SECTION_NUMBER.sub("", text))


def _is_advertising(ranked: Ranked, question: str) -> bool:
    text = " ".join([*ranked.passage.headings, ranked.passage.text])
    return _any_unasked(ADVERTISING.findall(text), question)


def _self_praise(text: str, page: IndexedSource) -> list[str]:
    """Where a site offers itself to its reader, as "we" or by its name: "Oste Bank" for ostebank.com."""
    site = max(host(page.source.url).split(".")[:-1], key=len, default="")
    name = "(?-i: (?=[A-Z]))?".join(map(regex.escape, site))
    naming = regex.findall(rf"(?i)\b{name}\b", text) if site and TO_THE_READER.search(text) else []
    return [*naming, *OFFER_OF_HELP.findall(text)]


def _any_unasked(signs: list[str], question: str) -> bool:
    """A word that was asked about is no sign of advertising."""
    return any(sign.lower() not in question.lower() for sign in signs)
