"""What a question asks for, and what a follow-up takes from its thread."""

import pytest

from fourgot_research.retrieval.question import Question


@pytest.mark.parametrize(
    ("question", "sides"),
    [
        ("tea vs coffee caffeine content", ["tea", "coffee"]),
        ("what is the difference between a frog and a toad", ["frog", "a toad"]),
        ("Which is older, New York or Rome?", ["New York", "Rome?"]),
        ("Compare tea and coffee", ["tea", "coffee"]),
        ("Varda or Oste which is longer", ["Varda", "Oste"]),
        ("was ist billiger Tee oder Kaffee", ["Tee", "Kaffee"]),
        ("When was The Story of O published?", []),
        ("salt and pepper squid recipe", []),
        ("can I bring food or drinks", []),
    ],
)
def test_the_sides_of_a_comparison(question, sides):
    assert [each.side for each in Question(question).sides] == sides


@pytest.mark.parametrize(
    ("question", "clauses"),
    [
        ("How big is Titan, and who found it?", ["How big is Titan", "who found Titan?"]),
        ("what is a pier? can I build one?", ["what is a pier", "can I build pier?"]),
        ("when and where was Titan found", []),
        ("which river crosses Varda and is longest", []),
        ("who sells salt and pepper", []),
        ("who found Titan and how", []),
    ],
)
def test_the_clauses_of_a_question(question, clauses):
    assert [each.standalone for each in Question(question).clauses] == clauses


@pytest.mark.parametrize(
    ("earlier", "question", "standalone"),
    [
        ("What is Titan?|how much of it is dunes", "how big is it", "how big is Titan"),
        ("How big is Titan?", "who found it", "who found Titan"),
        ("How big is Titan?", "And Europa?", "How big: And Europa?"),
        ("what is a pier", "how do I build one", "how do I build pier"),
        ("When was the Varda bridge opened?", "how long?", "Varda bridge: how long?"),
        ("What is the Varda bridge?", "and the cost?", "Varda bridge: and the cost?"),
        ("What is the capital of Peru?", "What is the population?", "Peru: What is the population?"),
        ("What is Titan?|Who founded Microsoft?", "how old is it", "how old is Microsoft"),
        ("Wo steht der Eiffelturm?", "Wie hoch ist er?", "Wie hoch ist Eiffelturm?"),
        ("What is Europa Clipper?", "when is it due to take off", "when is Europa Clipper due to take off"),
        ("What is Stollen?", "what size tin do I need for it", "what size tin do I need for Stollen"),
        ("What is the Varda toll?", "can that be paid by card", "can Varda toll be paid by card"),
        ("I have a meeting soon. What is Titan?", "how big is it", "how big is Titan"),
    ],
)
def test_what_a_follow_up_takes_from_its_thread(earlier, question, standalone):
    assert Question(question, tuple(earlier.split("|"))).standalone == standalone


@pytest.mark.parametrize(
    ("earlier", "question"),
    [
        ("When is the rent due?", "Who is the landlord?"),
        ("When is the rent due?", "Can I have a dog?"),
        ("How long is the Varda bridge?", "Who founded Microsoft?"),
        ("How long is the Varda bridge?", "vitamin D dose"),
        ("How long is the Varda bridge?", "What is that bird with a red head called?"),
        ("How long is the Varda bridge?", "how long does it take to boil an egg"),
        ("How long is the Varda bridge?", "does fresh bread keep longer if you freeze it"),
        ("How long is the Varda bridge?", "What is Titan and how big is it?"),
        ("How long is the Varda bridge?", "And who was the first president of Peru?"),
        ("How long is the Varda bridge?", "Was kostet das Deutschlandticket?"),
    ],
)
def test_a_new_question_takes_nothing(earlier, question):
    assert Question(question, (earlier,)).standalone == question


@pytest.mark.parametrize(
    "earlier",
    [
        "DB_PASSWORD=hunter2",
        "DB_PASSWORD=hunter why does the login fail?",
        "my password is hunter",
        "db_user: hunter",
        "Authorization: Bearer hunter",
        "why is sk-hunter2abc99 refused?",
        "connect to postgres://me:hunter@db/shop",
        "Here is my file.\nhunter two\nport five",
        "hunter2",
    ],
)
@pytest.mark.parametrize("question", ["is it safe?", "why?", "and the port?"])
def test_no_secret_becomes_a_subject(earlier, question):
    assert "hunter" not in Question(question, (earlier,)).standalone


def test_a_summary_is_told_from_a_question():
    summaries = [
        "What are the key points?",
        "What does this document say?",
        "summarise https://example.org/a",
        "https://example.org/a",
        "what's this about",
        "Can you give me a short summary?",
        "tl;dr",
        "key takeaways from this report",
        "Worum geht es?",
        "Résume ce document",
        "¿De qué trata?",
    ]
    others = [
        "What does this document say about pets?",
        "what did Lincoln say",
        "resume tips",
        "what is the main idea of supply side economics",
        "What is Dune about?",
    ]
    assert [each for each in summaries + others if Question(each).wants_summary] == summaries
