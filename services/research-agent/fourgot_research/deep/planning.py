"""A report's sub-questions: the first ones, and those that a second look finds missing."""

import asyncio

import regex

from fourgot_research.agent.writer import Writer
from fourgot_research.deep import prompts
from fourgot_research.deep.report import Report, Topic
from fourgot_research.deep.subjects import find_subjects
from fourgot_research.deep.subtopics import find_subtopics
from fourgot_research.language.words import terms
from fourgot_research.llm.reply import Reply
from fourgot_research.retrieval.ranking import Ranking

MAX_TOPICS = 5
MAX_FURTHER_TOPICS = 2
MAX_TITLE_CHARACTERS = 200

# Models answer with a list, with JSON or with bare lines, and often with a sentence before and after.
QUOTED = regex.compile(r'"((?:[^"\\\n]|\\.)+)"(?:\s*:(*SKIP)(*FAIL))?')  # a value, not a key
LISTED = regex.compile(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+(.+)")
ASKED = regex.compile(r"(?m)^(.+[?？؟])\W*$")
LINE = regex.compile(r"(?m)^(.+[^\s:.!])\s*$")
IS_JSON = regex.compile(r'(?m)^\s*[\[{]\s*["{]')


async def plan(report: Report, writer: Writer) -> list[Topic]:
    """With no model, or one that gives no plan, the first pages say what there is to know."""
    ranking = await report.rank(report.main, report.plan_sources)
    reply = await writer.complete(lambda room: prompts.plan(report, ranking, MAX_TOPICS, room))
    if topics := _new_topics(report, reply)[:MAX_TOPICS]:
        return topics
    # The words of "summarise this" are no subject, and all of its pages count.
    subjects = report.progress.subjects = [] if ranking.question.wants_summary else find_subjects(ranking)
    titles = await asyncio.to_thread(find_subtopics, ranking, subjects, MAX_TOPICS)
    questions = {title: report.question_for(title) for title in titles}
    return [
        _topic(report, title, each.keywords if each.side else f"{each.earlier} {title}")
        for title, each in questions.items()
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


def _topic(report: Report, title: str, query: str) -> Topic:
    # A search takes "!" and ":" for a bang and a language.
    return Topic(title, regex.sub(r"(?<!\S)[!:]+", "", query) if report.may_search_its_plan else "")
