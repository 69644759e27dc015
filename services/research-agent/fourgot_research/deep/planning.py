"""A report's sub-questions: the first ones, and those that a second look finds missing."""

import asyncio
from itertools import islice

import regex

from fourgot.text.terms import terms
from fourgot_research.agent.writer import Writer
from fourgot_research.deep import prompts
from fourgot_research.deep.outline import asked_parts, find_subjects, page_parts
from fourgot_research.deep.report import Report, Topic
from fourgot_research.llm.reply import Reply
from fourgot_research.retrieval.rank import Ranking

MAX_TOPICS = 5
MAX_ASKED_TOPICS = 12
MAX_FURTHER_TOPICS = 2
MAX_TITLE_CHARACTERS = 200

# Models answer with a list, with JSON or with bare lines, and often with a sentence before and after.
QUOTED = regex.compile(r'"((?:[^"\\\n]|\\.)+)"(?:\s*:(*SKIP)(*FAIL))?')  # a value, not a key
LISTED = regex.compile(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+(.+)")
ASKED = regex.compile(r"(?m)^(.+[?？؟])\W*$")
LINE = regex.compile(r"(?m)^(.+[^\s:.!])\s*$")
IS_JSON = regex.compile(r'(?m)^\s*[\[{]\s*["{]')


async def plan(report: Report, writer: Writer) -> list[Topic]:
    """With no model, or one that gives no plan, the question and the first pages make the outline."""
    ranking = await report.sources.rank(report.inquiry.question, report.plan_sources)
    reply = await writer.complete(lambda room: prompts.plan(report, ranking, MAX_TOPICS, room))
    return _new_topics(report, reply)[:MAX_TOPICS] or await asyncio.to_thread(outline, report, ranking)


def outline(report: Report, ranking: Ranking) -> list[Topic]:
    # The words of "summarise this" are no subject, and all of its pages count.
    is_summary = ranking.question.wants_summary and bool(report.sources.given)
    subjects = report.progress.subjects = [] if is_summary else find_subjects(ranking)
    asked = [] if is_summary else asked_parts(ranking.question, subjects)[:MAX_ASKED_TOPICS]
    return [
        _topic(report, title, report.question_for(title).keywords, is_asked=bool(asked))
        for title in asked or islice(page_parts(ranking, subjects), MAX_TOPICS)
    ]


async def further_topics(report: Report, writer: Writer, rankings: list[Ranking]) -> list[Topic]:
    """What the model still misses, once it has seen what was found for each topic."""
    if report.pages_left <= 0 or not (report.may_search_its_plan and report.plan_sources):
        return []
    reply = await writer.complete(lambda room: prompts.look_again(report, rankings, MAX_FURTHER_TOPICS, room))
    return _new_topics(report, reply)[:MAX_FURTHER_TOPICS]


def read_questions(reply: str) -> list[str]:
    forms = (QUOTED,) if IS_JSON.search(reply) else (LISTED, ASKED, LINE)
    lines = next(filter(None, (form.findall(reply) for form in forms)), [])
    return [" ".join(line.replace("**", "").replace('\\"', '"').strip(' *_`#"').split()) for line in lines]


def _new_topics(report: Report, reply: Reply | None) -> list[Topic]:
    known = [set(terms(topic.title)) for topic in report.progress.topics]
    topics = []
    for question in read_questions(reply.text if reply else ""):
        words = set(terms(question))
        if len(words) > 1 and words not in known and len(question) <= MAX_TITLE_CHARACTERS:
            known.append(words)
            topics.append(_topic(report, question, question))
    return topics


def _topic(report: Report, title: str, query: str, *, is_asked: bool = True) -> Topic:
    # A search takes "!" and ":" for a bang and a language.
    return Topic(title, regex.sub(r"(?<!\S)[!:]+", "", query) if report.may_search_its_plan else "", is_asked)
