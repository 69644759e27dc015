"""The default models, which are downloaded once into the user's cache, and what they add to the check."""

from pathlib import Path

import pytest
import pytest_asyncio

from fourgot.config import Config
from fourgot.documents.parsing import from_text
from fourgot.messages.answers import Source
from fourgot.research.markdown import to_markdown
from fourgot_research.citations.check import check_answer
from fourgot_research.inference.cache import configured_model
from fourgot_research.inference.prepare import prepare
from fourgot_research.inference.service import LocalModels
from fourgot_research.retrieval.index import IndexedSource

pytestmark = pytest.mark.asyncio(loop_scope="module")


def indexed(source, text):
    return IndexedSource(source, from_text(text))


PAGE = indexed(
    Source(1, "https://one.example/", "Notes"),
    """# Amazon rainforest

The rainforest covers most of the basin, and many species live there. This region includes territory \
belonging to nine nations. The medicine is not safe for children. The tap water is safe to drink. \
Unemployment fell to 4% in May. Brazil beat Germany in the final. Addison added 6½ sacks that season. \
The harbour counted 1,200,000 visiting ships. Physicians advise against giving aspirin to infants.

The Varda bridge is 412 metres long. It opened to traffic in 1987.""",
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def models():
    for role in ("ranker", "reader", "checker"):
        prepare(configured_model(role, Config(), Path()))
    async with LocalModels(Config, Path()) as running:
        yield running


async def test_the_scores_are_those_of_the_original_models(models):
    """The reference is transformers 5.17 on torch 2.13, with the weights as published."""
    passages = ["The Varda bridge is 412 metres long.", "The bridge opened in 1987."]
    scores = await models.rank(
        "How long is the bridge?", [*passages, "The river floods each spring. " * 40], language="en"
    )
    assert scores == pytest.approx([7.01, -3.95, -10.79], abs=0.5)
    references = {
        ("The medicine is not safe for children.", "The medicine is safe for children."): (0.001, 0.998),
        ("The bridge opened in 1987.", "The river floods each spring."): (0.0, 0.02),
        ("The river floods each spring. " * 40 + passages[1], passages[1]): (0.954, 0.029),
    }
    for found, expected in zip(
        await models.compare(list(references), language="en"), references.values(), strict=True
    ):
        assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("sentence", "passage"),
    [
        ("The medicine is safe for children.", "The medicine is not safe for children."),
        ("The tap water is **not** safe to drink.", "The tap water is safe to drink."),
        ("Unemployment rose to 4% in May.", "Unemployment fell to 4% in May."),
        ("Germany beat Brazil in the final.", "Brazil beat Germany in the final."),
        ("The region spans twelve nations.", "This region includes territory belonging to nine nations."),
    ],
)
async def test_a_contradiction_is_marked_and_shows_its_passage(models, sentence, passage):
    answer = await check_answer(f"{sentence} [1]", [PAGE], models)
    (claim,) = answer.claims
    assert (claim.verdict, claim.doubt, claim.citations[0].passage) == ("contradicted", "no-match", passage)
    assert f"{sentence} [1] **(contradicted by the source)**" in to_markdown(answer)
    assert f"> {passage}" in to_markdown(answer)


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("Tigers live in the Amazon rainforest.", "not-found"),
        ("Physicians live in the rainforest basin.", "not-found"),
        ("Napoleon designed the harbour for his elephants.", "not-found"),
        ("Doctors say that babies should not take aspirin.", "supported"),
        ("Addison added 6.5 sacks that season.", "supported"),
        ("The harbour counted 1.2 million visiting ships.", "supported"),
        ("No, the medicine is not safe for children.", "supported"),
        ("According to [1], the Varda bridge opened in 1987.", "supported"),
        ("The Varda bridge has carried traffic since 1987.", "supported"),
    ],
)
async def test_other_verdicts(models, sentence, verdict):
    (claim,) = (await check_answer(f"{sentence} [1]", [PAGE], models)).claims
    assert (claim.verdict, bool(claim.citations[0].passage)) == (verdict, verdict == "supported")


async def test_where_sources_disagree_the_number_moves_to_the_one_that_agrees(models):
    other = indexed(Source(2, "https://two.example/", ""), "The medicine is safe for children.")
    (claim,) = (await check_answer("The medicine is safe for children [1].", [PAGE, other], models)).claims
    assert (claim.verdict, [citation.source for citation in claim.citations]) == ("supported", [2])


@pytest.mark.parametrize(
    ("question", "sentence", "sure"),
    [
        ("How long is the Varda bridge?", "The Varda bridge is 412 metres long.", True),
        ("Who won the final?", "Brazil beat Germany in the final.", True),
        ("Can kids take the medicine?", "No, the medicine is not safe for children.", True),
        ("Who designed the Varda bridge?", "The Varda bridge is 412 metres long.", False),
        ("How long is the Tessin bridge?", "The Varda bridge is 412 metres long.", False),
        ("When did the Varda bridge open?", "It opened to traffic in 1987.", True),
        ("How long is the Varda bridge?", "The Varda bridge opened to traffic in 1987.", False),
        ("Why do tides change?", "The harbour counted 1,200,000 visiting ships.", False),
    ],
)
async def test_a_supported_answer_is_sure_only_if_it_addresses_the_question(models, question, sentence, sure):
    answer = await check_answer(f"{sentence} [1]", [PAGE], models, question=question)
    assert (answer.claims[0].verdict, answer.found, answer.sure) == ("supported", True, sure)


async def test_another_year_is_a_contradiction_though_its_sentence_names_no_subject(models):
    (claim,) = (await check_answer("The Varda bridge opened to traffic in 1991 [1].", [PAGE], models)).claims
    assert claim.verdict == "contradicted" and "1987" in claim.citations[0].passage


async def test_a_tools_result_need_not_repeat_the_question(models):
    result = indexed(Source(1, "", "table", "tool-result"), "North has a total of 48,200 euros.")
    text, question = "North, with a total of 48,200 euros [1].", "Which part of Norway sold most?"
    assert (await check_answer(text, [result], models, question=question)).sure


async def test_the_checker_cannot_clear_another_unit(models):
    (claim,) = (await check_answer("The Varda bridge is 412 yards long [1].", [PAGE], models)).claims
    assert (claim.verdict, claim.doubt) == ("not-found", "figure")


async def test_the_reader_gives_the_characters_that_answer(models):
    passages = [
        "Café 😀  <s>.\n\nThe tower, built by Eiffel's firm, opened on 31 March 1889.",
        "Figs are sweet.",
    ]
    right, wrong = await models.read("When did the tower open?", passages, language="en")
    assert passages[0][right.start : right.end] == "31 March 1889" and right.margin > 0 > wrong.margin
    assert await models.read("Wann?", ["Im Mai."], language="de") is None
