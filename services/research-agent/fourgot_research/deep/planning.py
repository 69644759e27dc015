"""A report's sub-questions: the first ones, and those that a second look finds missing."""

import asyncio

import regex

from fourgot_research.deep import prompts
from fourgot_research.deep.reading import read_results
from fourgot_research.deep.report import Report, Topic
from fourgot_research.deep.subjects import find_subjects
from fourgot_research.deep.subtopics import find_subtopics
from fourgot_research.language.words import terms
from fourgot_research.llm.reply import Reply

MAX_TOPICS = 5
MAX_FURTHER_TOPICS = 2
MORE_PAGES = 2  # for a topic that its pages do not answer
MAX_TITLE_CHARACTERS = 200

# Models answer with a list, with JSON or with bare lines, and often with a sentence before and after.
QUOTED = regex.compile(r'"((?:[^"\\\n]|\\.)+)"(?:\s*:(*SKIP)(*FAIL))?')  # a value, not a key
LISTED = regex.compile(r"(?m)^\s*(?:[-*•]|\d+[.)])\s+(.+)")
ASKED = regex.compile(r"(?m)^(.+[?？؟])\W*$")
LINE = regex.compile(r"(?m)^(.+[^\s:.!])\s*$")
IS_JSON = regex.compile(r'(?m)^\s*[\[{]\s*["{]')


async def plan(report: Report) -> list[Topic]:
    """With no model, or one that gives no plan, the first pages say what there is to know."""
    research, main = report.research, report.main
    await research.feed.say("Planning the report.")
    ranking = await report.rank(main, report.plan_sources)
    reply = await research.writer.complete(lambda room: prompts.plan(main, ranking, MAX_TOPICS, room))
    if topics := _new_topics(report, reply)[:MAX_TOPICS]:
        return topics
    # The words of "summarise this" are no subject, and all of its pages count.
    subjects = report.progress.subjects = [] if ranking.question.wants_summary else find_subjects(ranking)
    titles = await asyncio.to_thread(find_subtopics, ranking, subjects, MAX_TOPICS)
    questions = {title: report.question_for(title) for title in titles}
    return [
        Topic(title, each.keywords if each.side else f"{each.earlier} {title}")
        for title, each in questions.items()
    ]


async def look_again(report: Report) -> list[Topic]:
    """Read more for the topics that have no answer yet, and ask the model what else is missing."""
    research = report.research
    await research.feed.say("Looking for what is missing.")
    rankings = [await report.rank(topic, report.plan_sources) for topic in report.progress.topics]
    async with asyncio.TaskGroup() as group:
        for topic, ranking in zip(report.progress.topics, rankings, strict=True):
            if not ranking.found:
                group.create_task(read_results(report, topic, MORE_PAGES))
    if report.pages_left <= 0 or not (report.may_search and report.plan_sources):
        return []
    reply = await research.writer.complete(
        lambda room: prompts.look_again(report.main, rankings, MAX_FURTHER_TOPICS, room)
    )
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
            # A search takes "!" and ":" for a bang and a language.
            topics.append(Topic(question, regex.sub(r"(?<!\S)[!:]+", "", question)))
    return topics
