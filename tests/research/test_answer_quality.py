"""A fixed sample of benchmarks/quoting.py, with the real models, so that worse answers fail."""

import pytest

from benchmarks import questions
from benchmarks.quoting import attempts
from benchmarks.scores import default_models
from tests.harness import reference

GROUPS = {"aboutcoffee-4039", "afarmgirlskitchen-4159"}


@pytest.fixture(scope="module")
def cases():
    reference("data/web/questions.jsonl")
    return questions.labelled(GROUPS)


async def test_everyday_questions(cases):
    async with default_models() as models:
        trials = await attempts(cases, models)
        on_subject = await attempts(questions.answerable("clapnq")[::15], models)
    assert sum(each.is_right() for each in trials) >= 43
    assert sum(each.answer.sure and each.is_right() for each in trials) >= 25
    assert sum(each.answer.sure and not each.is_right() for each in trials) <= 3
    assert sum(each.answer.found == each.case.is_answerable for each in on_subject) >= 16


async def test_everyday_questions_by_words_alone(cases):
    trials = await attempts(cases, None)
    assert sum(each.is_right() for each in trials) >= 35
    assert sum(each.answer.sure and not each.is_right() for each in trials) <= 3
