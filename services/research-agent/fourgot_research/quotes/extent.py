"""How much is quoted around a passage: a few sentences for a fact, every step, the whole list."""

from itertools import groupby, takewhile

import regex

from fourgot.documents import Code, Definition, List, Paragraph, Table
from fourgot.text.terms import terms
from fourgot_research.quotes.writing import Quote
from fourgot_research.retrieval.candidates import Ranked
from fourgot_research.retrieval.question import Question
from fourgot_research.retrieval.sections import NUMBERED, Section, gist
from fourgot_research.retrieval.sentences import Sentence, length

SHORT_CHARACTERS = 800  # a list or code of this length is quoted whole, even for a fact
MIN_ITEMS = 3  # headings, to make a list

REFERS_BACK = regex.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|His|She|Her|Such|Both|But|However|Er|Sie|Dies\w*|Il|Elle)\b"
)
# A number, a word of sequence, or what looks like a verb with its object: "Peel and cube the pears".
INSTRUCTION = regex.compile(
    r"""(?x) \d{1,2}[.)] | (?:Step|First|Then|Next|Now|Once|Finally|Schritt|Dann|Danach|Anschließend)\b
    | (?P<verb>\p{Lu}\p{Ll}+)(?<![^s]s|\w\w\wing|[^e]ed|ly) (?:\ and\ \w+)?
      \ (?:the|an?|your|it|them|in|into|with|until|together|up|all|each|\d+)\b"""
)


def shortest_quote(ranked: Ranked) -> Quote:
    """The best sentence, with what it cannot be understood without."""
    passage, best = ranked.passage, ranked.best_sentence
    if passage.kind not in ("prose", "list"):
        return _quote(ranked, [*passage.lead, *passage.sentences])
    return _quote(ranked, _with_antecedent(ranked, [best]))


def full_quote(ranked: Ranked, question: Question, characters: int) -> Quote:
    """With as much of what surrounds it as the question calls for, and as there is room for."""
    passage, wants_many = ranked.passage, question.shape != "fact"
    if _is_one_example(passage.section) and length(passage.section.own) <= characters:
        return _quote(ranked, passage.section.own)
    characters -= length(passage.lead)
    if passage.kind == "section":
        quote = _quote(ranked, [*passage.lead, *gist(passage.whole, passage.section, characters)])
        quote.items = _listed_headings(ranked)
        return quote
    if passage.is_prose:
        sentences = [ranked.best_sentence, *_with_antecedent(ranked, passage.sentences)]
    elif passage.kind != "row" and length(passage.whole) <= (characters if wants_many else SHORT_CHARACTERS):
        sentences = [*passage.lead, *passage.whole]
    else:
        sentences = [*passage.lead, *passage.sentences]
    if sentences[-1] is passage.whole[-1] and (following := _next_block(ranked)):
        is_example = passage.is_prose and wants_many and isinstance(following[0].block, List | Code)
        is_announced = sentences[-1].text.endswith((":", "：")) and passage.kind in ("prose", "list")
        if is_example or is_announced:
            sentences += gist(following, passage.section, characters - length(sentences))
    if question.shape == "steps" and passage.is_prose:
        steps = [each for each in _steps_around(ranked) if each not in sentences]
        sentences += steps and gist(steps, passage.section, characters - length(sentences))
    return _quote(ranked, sentences)


def _is_one_example(section: Section) -> bool:
    """Whether it is a piece of code and the few words that explain it, which make no sense apart."""
    if section.subsections or not section.headings or length(section.own) > SHORT_CHARACTERS:
        return False
    return len({id(each.block) for each in section.own if isinstance(each.block, Code)}) == 1


def _steps_around(ranked: Ranked) -> list[Sentence]:
    """The run of paragraphs that give instructions, if the passage is in one."""
    paragraphs = (list(each) for _, each in groupby(ranked.passage.section.own, lambda each: id(each.block)))
    for are_steps, run in groupby(paragraphs, _is_step):
        sentences = [each for paragraph in run for each in paragraph]
        if are_steps and ranked.passage.sentences[0] in sentences:
            return sentences
    return []


def _is_step(paragraph: list[Sentence]) -> bool:
    if not isinstance(paragraph[0].block, Paragraph):
        return False
    openings = filter(None, (INSTRUCTION.match(each.text) for each in paragraph))
    return any(not each["verb"] or terms(each["verb"], "en") for each in openings)  # "In the" has no verb


def _listed_headings(ranked: Ranked) -> list[Sentence]:
    """A section's subheadings, if they are a list. Numbers alone may be a manual's chapters."""
    section = ranked.passage.section
    headings = [each.headings[-1] for each in section.subsections]
    title = section.headings[-1].text if section.headings else ranked.source.source.title
    is_announced = bool(section.own) and section.own[-1].text.endswith((":", "："))
    is_counted = str(len(headings)) in title.split()
    have_word = all(each.text[0].isalpha() and NUMBERED.match(each.text) for each in headings)  # "Step 2"
    is_series = section.has_steps and (have_word or Question(title).shape in ("steps", "list"))
    return headings if len(headings) >= MIN_ITEMS and (is_announced or is_counted or is_series) else []


def _quote(ranked: Ranked, sentences: list[Sentence]) -> Quote:
    # A line that only happens to stand above a list or a table does not introduce it.
    lead = ranked.passage.lead
    if lead and not ranked.passage.is_prose and not _introduces(lead[0], ranked):
        sentences = [each for each in sentences if each is not lead[0]] or sentences
    in_order = sorted(set(sentences), key=lambda each: each.position)
    target = ranked.best_sentence if ranked.best_sentence in in_order else None
    return Quote(ranked.source, in_order, target, _heading(ranked, in_order))


def _introduces(lead: Sentence, ranked: Ranked) -> bool:
    is_needed = ranked.passage.kind == "code" or isinstance(lead.block, Table)
    return is_needed or lead.text.endswith((":", "：")) or lead.text == lead.line.text


def _heading(ranked: Ranked, sentences: list[Sentence]) -> Sentence | None:
    """The one above the quote, unless the quote is prose that does without it."""
    section = ranked.passage.section
    if not section.headings or section.headings[-1].text in ranked.source.source.title:
        return None
    heading = section.headings[-1]
    is_needed = not ranked.passage.is_prose or sentences[0] is section.own[0]
    is_news = not {term for each in sentences for term in each.terms}.issuperset(heading.terms)
    if isinstance(heading.block, Definition):  # an option such as "-d" is no word, and is the answer
        return heading
    return heading if is_news and (is_needed or ranked.signals.get("words in heading")) else None


def _with_antecedent(ranked: Ranked, sentences: list[Sentence]) -> list[Sentence]:
    before = [
        each
        for each in (*ranked.passage.lead, *ranked.passage.sentences)
        if each.position < sentences[0].position
    ]
    return [*before[-1:], *sentences] if REFERS_BACK.match(sentences[0].text) else sentences[:]


def _next_block(ranked: Ranked) -> list[Sentence]:
    """The one that follows the passage's in the same section."""
    own = ranked.passage.section.own
    following = own[own.index(ranked.passage.whole[-1]) + 1 :]
    return list(takewhile(lambda each: each.block is following[0].block, following))
