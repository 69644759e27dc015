"""The passages that may answer a question, in the order that their words and their form give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fourgot.documents import Code, Heading, List
from fourgot_research.retrieval import commands
from fourgot_research.retrieval.bm25 import Occurrences, Weights
from fourgot_research.retrieval.fitted import Signals, weigh
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.retrieval.passages import SECTION_NUMBER, Passage
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sections import NUMBERED, is_item
from fourgot_research.retrieval.sentences import Sentence

KEPT = 1000  # passages, shared between the sources
TITLE_CHARACTERS = 80
DESTRUCTIVE_PENALTY = 5  # not fitted: it stands for the harm of such a mistake, not for its chance


@dataclass(eq=False)
class Ranked:
    source: IndexedSource
    passage: Passage
    best_sentence: Sentence
    signals: Signals
    lacking: Sequence[str] = ()  # of the question's words
    title: str = ""  # of its page, after the names that the page is about
    score: float = 0
    share: float = 0  # the chance that it is the one to quote, if any is
    highlight: str = ""  # the words that the reader takes for the answer

    @property
    def has_words(self) -> bool:
        """Whether it has any of the question's, or its heading has, or it is the page that has them."""
        names = [
            "words in passage",
            "words in heading",
            *["words in title"] * (self.passage.kind == "section"),
        ]
        return any(self.signals[name] for name in names)

    @property
    def is_one_sentence(self) -> bool:
        """Whether its best sentence does as well alone."""
        signals = self.signals
        if "best sentence" in signals:
            return signals["best sentence"] >= signals["ranker"] and self.highlight in self.best_sentence.text
        return signals["words in sentence"] >= signals["words in context"]

    def in_context(self, text: str) -> str:
        """Under the page's title and the passage's headings."""
        headings = ": ".join(each for each in self.passage.headings if each not in self.source.source.title)
        return ". ".join(filter(None, [self.title, headings, text]))


def find_candidates(question: Question, sources: list[IndexedSource]) -> list[Ranked]:
    weights, candidates = Weights(question, sources), []
    for source in sources:
        found = Occurrences(source, weights)
        title = " ".join(
            [*found.topics, SECTION_NUMBER.sub("", source.source.title)[:TITLE_CHARACTERS]]
        ).strip()
        destructive = commands.unasked_for(question, source)
        for passage in found.best(KEPT // min(len(sources), 20), question.side):
            lacking = found.lacking(passage)
            signals = found.signals(passage) | _form(question, passage)
            signals |= {"words lacking": len(lacking), "destroys": commands.leads_to(passage, destructive)}
            if passage.kind != "section" or found.is_named(passage) or _has_many(question, passage, signals):
                best = found.best_sentence(passage)
                candidates.append(Ranked(source, passage, best, signals, lacking, title))
    return in_order(candidates, "order by words")


def in_order(candidates: list[Ranked], model: str) -> list[Ranked]:
    """Best first, each with its score and its share."""
    for each in candidates:
        each.score = weigh(model, each.signals) - DESTRUCTIVE_PENALTY * each.signals["destroys"]
    total = sum(math.exp(each.score) for each in candidates)
    for each in candidates:
        each.share = math.exp(each.score) / total
    return sorted(candidates, key=lambda each: -each.score)


def _has_many(question: Question, whole: Passage, signals: Signals) -> bool:
    """Whether a section may be the steps or the list that is asked for, on a page that is about them."""
    section = whole.section
    if section.subsections and not whole.lead:
        is_the_page = len(section.headings) < 2 and signals["words in title"] > 0.5
        return section.has_steps or (is_the_page and question.shape != "fact")
    return question.shape != "fact" and bool(section.headings or whole.lead or signals["words in title"])


def _form(question: Question, passage: Passage) -> Signals:
    """What a passage gains or loses by its kind and its place, whatever it says."""
    sentences, wants_many = passage.sentences, question.shape != "fact"
    has_figure = any(term[0].isdigit() for each in sentences for term in each.terms)
    return {
        "section for many": wants_many and passage.kind == "section",
        "items for many": wants_many * sum(map(is_item, sentences)) / len(sentences),
        "steps": question.shape == "steps" and any(map(_is_step, sentences)),
        "code for steps": question.shape == "steps" and any(isinstance(e.block, Code) for e in sentences),
        "row for fact": not wants_many and passage.kind == "row",
        "figure": question.wants_figure and has_figure,
        "reply": sentences[0].block.role == "reply",
        "opening": 1 / math.log(math.e + sentences[0].position),
    }


def _is_step(sentence: Sentence) -> bool:
    """Code, or something that is numbered. A heading needs a word ("Step 2"), or it is a chapter."""
    match block := sentence.block:
        case List():
            return bool(block.items[sentence.line.number].number)
        case Heading():
            return sentence.text[0].isalpha() and bool(NUMBERED.match(sentence.text))
    return isinstance(block, Code) or bool(NUMBERED.match(sentence.line.text))
