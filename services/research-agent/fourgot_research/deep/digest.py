"""What a report quotes where no model has written: nothing off its topic, repeated or advertising."""

from dataclasses import replace

import regex

from fourgot.documents import Code, Heading, Table
from fourgot.text.terms import letters, terms
from fourgot.web.urls import host
from fourgot_research.quotes.answer import choose_quotes
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.rank import Ranking

ADVERTISING = regex.compile(
    r"""(?ix) \b(?: subscribe | newsletter | sponsored | advertisement | affiliate\ links? | promo\ code
    | (?:buy|order|shop|book|call|apply|enrol|join)\ (?:\w+\ )?(?:now|today) | sign\ up | click\ here
    | free\ (?:trial|quote|shipping|consultation|estimate) | (?:contact|call|follow|support|join|about)\ us
    | our\ (?:team|experts|store|shop|customers|partners?) | (?:check\ out|visit|download|try)\ (?:our|my)
    | we\ (?:offer|use\ cookies|may\ earn) | \d+%\ off
    | jetzt\ (?:\w+\ )?(?:kaufen|bestellen|anfordern) | werbung | abonnez | publicité | suscríbete )\b"""
)
TO_THE_READER = regex.compile(r"(?i)\b(?:your?|vous|votre|usted|tu|(?-i:Sie|Ihre?n?))\b")


def on_topic(ranking: Ranking, subjects: list[str], *, is_question: bool) -> Ranking:
    """With only the passages that may be quoted for its topic, which may be none."""

    def has_its_words(ranked: Ranked) -> bool:
        """Every page is about the subject, so it must have most of the topic's other words."""
        language, passage = ranked.source.language, ranked.passage
        words = set(terms(ranking.question.side or ranking.question.keywords, language))
        own = words - set(terms(" ".join(subjects), language)) or words
        held = own.intersection(terms(" ".join([*passage.headings, passage.text]), language))
        return 2 * len(held) > len(own)

    kept = [each for each in ranking.passages if not _is_advertising(each, ranking.question.text)]
    if not is_question:  # a subject or a heading is nothing that could be found answered
        kept = list(filter(has_its_words, kept)) or (kept if ranking.sure else [])
    elif not ranking.found:
        kept = []
    kept = [each for each in kept if each.best_sentence.block.role == "body"] or kept  # not readers' comments
    total = sum(each.share for each in kept) or 1
    return replace(ranking, passages=[replace(each, share=each.share / total) for each in kept])


def new_quotes(ranking: Ranking, title: str, earlier: list[Quote]) -> list[Quote]:
    """A quote may have grown beyond its passage, into what has been said or into advertising."""
    said = {letters(sentence.text) for quote in earlier for sentence in quote.sentences} | {letters(title)}
    quotes = []
    for quote in choose_quotes(ranking, earlier):
        site = max(host(quote.source.source.url).split(".")[:-1], key=len, default="")
        kept = [
            each
            for each in quote.sentences
            if isinstance(each.block, Code | Table)  # a line of these may well come twice
            or not (letters(each.text) in said or _advertises(each.text, site, ranking.question.text))
        ]
        heading = quote.heading if quote.heading and letters(quote.heading.text) not in said else None
        if any(not isinstance(each.block, Heading) for each in kept):
            quotes.append(replace(quote, sentences=kept, heading=heading, target=None))
            said.update(letters(each.text) for each in (*kept, heading) if each)
    return quotes


def _is_advertising(ranked: Ranked, question: str) -> bool:
    return _advertises(" ".join([*ranked.passage.headings, ranked.passage.text]), "", question)


def _advertises(text: str, site: str, question: str) -> bool:
    """By its phrases, or as a site that praises itself to its reader. Not by words that were asked about."""
    signs = ADVERTISING.findall(text)
    if site and TO_THE_READER.search(text):
        signs += regex.findall(rf"(?i)\b{regex.escape(site)}\b", text)
    return any(sign.lower() not in question.lower() for sign in signs)
