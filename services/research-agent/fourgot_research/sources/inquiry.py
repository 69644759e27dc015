"""A question as a run takes it: what it means in its thread, and what of it the engines are sent."""

from dataclasses import dataclass

import regex

from fourgot.messages.research import Exchange, ResearchRequest
from fourgot.store.runs import Run
from fourgot.text.remarks import asks_for_shorter
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.subjects import SENTENCE_END, SETS_VALUE
from fourgot_research.sources.links import with_links_apart, with_sites_for_links

REMEMBERED_QUESTIONS = 4
# The person searched these themselves. Other private data holds back even the words that they type.
SEARCHED_ORIGINS = {"engine", "library", "context"}
MARKUP = regex.compile(r"`|https?://[^\s@=]+(?!\S)")  # a link with no password or parameters sets no value
# Narrower than SETS_VALUE, since answers are full of code and of sentences about keys.
CREDENTIAL = regex.compile(
    r"""(?ix) (?:pass(?:word|phrase|wd|wort)|secret|token|api.?key|_key)["']?(?:\ ?=\ ?\S|:\ ?\S*\d)
    | ://[^\s/:]*:[^\s/]+@ | (?<![\w/.=-])(?=[\w-]*\d[a-z]+\d)[\w-]{20}"""
)


@dataclass(frozen=True)
class Inquiry:
    request: ResearchRequest
    earlier: list[Exchange]  # what it follows, oldest first
    question: Question  # what passages are ranked by
    query: str  # empty if nothing is searched
    wants_shorter: bool  # the last answer again, so `question` is the last question
    is_library_only: bool
    is_kept_off_the_web: bool  # only for privacy, which `web` would set aside


def holds_values(exchange: Exchange) -> bool:
    """Whether the person pasted a value, or the answer repeats a secret of theirs."""
    question, answer = MARKUP.sub("", exchange.question), MARKUP.sub("", exchange.answer)
    sentences = [each.strip() for each in SENTENCE_END.split(question)]
    return any(map(SETS_VALUE.search, sentences)) or bool(CREDENTIAL.search(f"{question}\n{answer}"))


def make_inquiry(request: ResearchRequest, parent: Run | None, private_origins: set[str]) -> Inquiry:
    earlier = list(request.earlier)
    before = [exchange.question for exchange in earlier]
    if parent:
        earlier.append(Exchange(parent.question, parent.details.answer.text if parent.details.answer else ""))
        before += parent.details.questions
    question = Question(
        with_links_apart(request.question), tuple(filter(None, before[-REMEMBERED_QUESTIONS:]))
    )
    query = question.standalone if question.subject else request.search.query

    wants_shorter = bool(before) and asks_for_shorter(request.question)
    if wants_shorter:  # a chat's earlier message is not sent, and a parent has left its sources
        query, last = "" if parent else question.subject, Question(earlier[-1].question)
        question = last if last.wants_summary else Question(before[-1])
    is_private = bool(private_origins - SEARCHED_ORIGINS) and not request.web
    has_engines = bool(request.search.engines or set(request.search.categories) - {"library"})
    return Inquiry(
        request,
        earlier,
        question,
        with_sites_for_links(query) if has_engines and not is_private else "",
        wants_shorter,
        is_library_only=not has_engines,
        is_kept_off_the_web=is_private and has_engines and bool(query),
    )
