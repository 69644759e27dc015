"""Figures from tables, from a file's bytes to the words that a visitor reads."""

import random
from decimal import Decimal
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from fourgot.documents import Document, Row, Table
from fourgot.documents.parsing import from_markdown
from fourgot.messages.answers import Source
from fourgot_gateway.research.wording import worded
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download
from fourgot_research.retrieval.index import IndexedSource
from fourgot_research.tables.answers import answer_from_tables
from tests.harness.model import calls, refuses, says
from tests.research.files import document_of
from tests.research.lab import ANSWER, offered

INVOICES = """Invoice,Date,Customer,Region,Status,Amount
1001,2024-02-27,Acme Ltd,North,Paid,100.10
1002,2024-03-01,Brightside,South,Unpaid,"1,200.20"
1003,2024-03-15,Acme Ltd,North,Unpaid,0.30
1004,2024-03-31,Total,South,Paid,45.00
1005,2024-05-02,Acme Ltd,North,Overdue,1150.00
Total,,,,,"2,495.60"
"""


def upload(text, number=1, name="book.csv"):
    return IndexedSource(
        Source(number, "", name, "upload"), extract(Download("", "text/csv", None, text.encode())).document
    )


def ask(question, *tables):
    sources = [upload(each) if isinstance(each, str) else each for each in tables or [INVOICES]]
    answer = answer_from_tables(question, sources)
    return answer and worded(answer)


def figure(question, *tables):
    answer = ask(question, *tables)
    assert answer.found, answer.note
    return answer.text.partition(" is ")[2].partition(". This")[0]


def reason(question, *tables):
    answer = ask(question, *tables)
    assert (answer.found, answer.text) == (False, "")
    return answer.note


def test_the_answer_names_its_column_filter_and_rows_and_cites_them():
    answer = ask("What is the total for March?")
    assert answer.text == (
        "The total of “Amount” is 1,245.50. This is from 3 of the 5 rows of book.csv, where Date = March. "
        "The table's own total row is left out."
    )
    (claim,) = answer.claims
    assert (claim.start, claim.end, claim.citations[0].rows) == (0, len(answer.text), "3-5")
    assert "1003 | 2024-03-15" in claim.citations[0].passage


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what's the total?", "2,495.60"),
        ("sum of amount", "2,495.60"),
        ("total amount march 2024", "1,245.50"),
        ("total for feb and may", "1,250.10"),
        ("How much did Acme pay in total?", "1,250.40"),
        ("total of the unpaid invoices in the south", "1,200.20"),
        ("what is the total amount excluding Brightside", "1,295.40"),
        ("total after 2024-03-01", "1,195.30"),
        ("total from feb to may", "2,495.60"),
        ("total for March in 2024", "1,245.50"),
        ("total for Acme or Brightside", "2,450.60"),
        ("how many between 40 and 200", "2"),
        ("how many over -5", "5"),
        ("average amount", "499.12"),
        ("mean amount for North", "416.80"),
        ("which is the largest?", "1,200.20"),
        ("smallest invoice", "0.30"),
        ("how many are unpaid?", "2"),
        ("how many invoices aren't paid", "3"),
        ("How many invoices are there?", "5"),
        ("how many bills are over 1,000?", "2"),
        ("how many have an amount of at least 45", "4"),
        ("how many customers are there", "3"),
        ("number of rows in 2023", "0"),
        ("Wie hoch ist die Summe im März?", "1,245.50"),
        ("Quel est le total pour le mois de mars ?", "1,245.50"),
        ("¿Cuál es el total de marzo?", "1,245.50"),
    ],
)
def test_plain_questions(question, expected):
    assert figure(question) == expected


def test_the_greatest_shows_its_row_and_a_group_its_sums():
    answer = ask("Which region has the highest amount?")
    assert "| 1002 | 2024-03-01 | Brightside | South | Unpaid | 1,200.20 |" in answer.text
    assert answer.text.endswith("| North | 1,250.40 |\n| South | 1,245.20 |")
    assert answer.claims[0].citations[0].rows == "3"
    assert "| 2024-03 | 1,245.50 |\n| 2024-05 | 1,150.00 |" in ask("total per month").text


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("which customer paid the most", "By “Customer”, it is Acme Ltd. The total of “Amount” is 1,250.40."),
        ("which region has the highest average", "By “Region”, it is South. The mean of “Amount” is 622.60."),
        ("which region has the fewest invoices", "By “Region”, it is South. The number of rows is 2."),
        ("which month had the highest total", "By “Date”, it is 2024-03. The total of “Amount” is 1,245.50."),
    ],
)
def test_the_group_that_comes_first(question, opening):
    assert ask(question, INVOICES.replace("Paid", "Done")).text.startswith(opening)


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["1.234,50", "0,5"], "1.235,00"),
        (["$1,200", "($200)", "-$5"], "$995"),
        (["1 200,50 €", "3,- €"], "1.203,50 €"),
        (["1'200.50", "−0.50", "7-"], "1,193.00"),
        (["1.250", "0.375"], "1.625"),
        (["1,00,000", "1E+3"], "101,000"),
        (["0.1", "0.2"], "0.3"),
        (["2 kg", "3 kg", "n/a"], "5 kg"),
        (["$10k", "$1.5M", "$200"], "$1,510,200"),
        (["１００．５", "2"], "102.5"),
    ],
)
def test_numbers_as_people_write_them(cells, total):
    rows = "".join(f"thing {chr(97 + at)};{cell}\n" for at, cell in enumerate(cells))
    assert figure("total price", f"Name;Price\n{rows}") == total


@pytest.mark.parametrize(
    "rows",
    [
        "a,x,1\nb,x,2\nSubtotal,,3\nc,y,4\nd,y,5\nSubtotal,,9\nGrand total,,12",
        "a,x,1\nb,x,2\nx total,x,3\nc,y,4\nd,y,5\nTotal y,y,9\n,,12",
        "TOTAL,,12\na,x,1\nb,x,2\nc,y,4\nd,y,5",
        "a,x,1\nb,x,2\nName,Kind,Price\nc,y,4\nd,y,5\n\nSumme:,,99\nAverage,,3",
        "Total,fuel,1\nb,x,2\nSum insured,y,4\nd,y,5",
    ],
)
def test_a_sheets_own_totals_are_not_counted_twice(rows):
    table = f"Name,Kind,Price\n{rows}\n"
    assert (figure("total", table), figure("how many rows", table), figure("max", table)) == ("12", "4", "5")


@pytest.mark.parametrize(
    ("question", "table", "expected"),
    [
        ("how many are unpaid", "Who,Paid,Fee\na,yes,1\nb,no,2\nc,,4\n", "2"),
        ("total fee paid", "Who,Paid,Fee\na,yes,1\nb,no,2\nc,,4\n", "1"),
        ("how many are unpaid", "Who,Paid on,Fee\na,2024-01-02,1\nb,,2\n", "1"),
        ("how many unpaid", "Who,Status,Fee\na,paid,1\nb,open,2\nc,late,4\n", "2"),
        ("total for March", "Item,Feb,Mar\nRent,5,7\nFood,1,2\n", "9"),
        ("total for March", "Month,Sales\nFeb,5\nMar,7\nMar,2\n", "9"),
        ("what is the total for March", "Day,Qty,Total\n13/03/2024,1,5\n03/04/2024,2,7\n", "5"),
        ("total for March", "Date,Sales\n45351,5\n45352,7\n", "7"),
        ("how many units did IT order", "Team,Units\nIT,5\nHR,7\nIT,1\n", "6"),
        ("highest net price", "Item,Net price,Gross price\na,5,6\nb,7,8\n", "7"),
        ("total from London", "From,To,Fare\nLondon,Paris,5\nParis,London,7\n", "5"),
    ],
)
def test_other_kinds_of_table(question, table, expected):
    assert figure(question, table) == expected


@pytest.mark.parametrize(
    ("question", "table", "said"),
    [
        ("what is the total", "Item,Net,Gross\na,5,6\nb,7,8\n", "one of: Net, Gross"),
        ("total price", "Item,Net price,Gross price\na,5,6\nb,7,8\n", "one of: Net price, Gross price"),
        ("total", "Item;Price\na;1.234\nb;2.500\n", "in 1.234, the mark"),
        ("total", "Item;Price\na;1.5\nb;2,5\n", "number format"),
        ("total for March", "Date,Fee\n03/04/2024,1\n04/05/2024,2\n", "in 03/04/2024, the day or the month"),
        ("total", "Item,Price\na,$5\nb,€7\n", "several units ($, €)"),
        ("total", "Item,Price\na,10k\nb,500\n", "several units (1, k)"),
        ("total", "Item,Price\na,$5/mo\nb,$50/yr\n", "several units ($ /mo, $ /yr)"),
        ("total", "Item,Price,Currency\na,5,USD\nb,7,EUR\n", "several units (EUR, USD)"),
        ("total for London", "From,To,Fare\nLondon,Paris,5\nParis,London,7\n", "From, To"),
        ("how much did I spend", "What,Amount\nPay,90\nRent,-50\nFood,-7\n", "negative amounts"),
        ("total for this month", INVOICES, "matches “month”"),
        ("total for Acme or South", INVOICES, "matches “or”"),
        ("total height", "Who,Height,Age\na,5 ft 3,7\nb,6 ft 1,9\n", "“Height” has no numbers"),
        ("total for Zenith", INVOICES, "matches “Zenith”"),
        ("total profit", INVOICES, "matches “profit”"),
        ("how many are cancelled", INVOICES, "matches “cancelled”"),
        ("total for last month", INVOICES, "matches “last"),
        ("what is the second largest", INVOICES, "matches “second”"),
        ("total for June", INVOICES, "No row has Date = June"),
    ],
)
def test_doubt_is_said_instead_of_a_figure(question, table, said):
    assert said in reason(question, table)


def test_the_table_that_the_question_names_is_used():
    rent, food = upload("Who,Rent\na,5\nb,6\n", 1, "a.csv"), upload("Who,Food\na,1\nb,2\n", 2, "b.csv")
    assert ask("total food", rent, food).claims[0].citations[0].source == 2
    assert "one of: a.csv, b.csv" in reason("total", rent, food)


def test_a_follow_up_changes_the_filter_of_the_question_before():
    def text(*questions):
        answer = answer_from_tables(questions[-1], [upload(INVOICES)], questions[:-1])
        return answer and worded(answer).text

    assert "is 100.10" in text("total for March https://one.example/book.csv", "and for February?")
    assert "is 0.30" in text("total for May", "What about March?", "only Acme")
    assert text("total for March", "and who is the landlord?") is None


def test_a_table_that_was_cut_gives_no_figure():
    whole = upload(INVOICES)
    assert "too long" in reason("total", IndexedSource(whole.source, replace(whole.document, cut=True)))


def test_other_questions_and_other_tables_are_left_to_quotes():
    assert ask("What does overdue mean?") is ask("What is the phone number of Acme?") is None
    assert ask("Who is the customer of invoice 1002?") is None
    assert ask("What is the minimum order for bolts?", "Part,Minimum order\nBolts,5\nNuts,9\n") is None
    report = from_markdown("Twelve people came.\n\n| Room | Seats |\n|---|---|\n| Hall | 5 |\n| Den | 2 |")
    uploaded, on_the_web = Source(1, "", "Report", "upload"), Source(1, "https://one.example/", "Report")
    assert ask("How many people came?", IndexedSource(uploaded, report)) is None
    assert figure("total seats", IndexedSource(uploaded, report)) == "7"
    assert ask("total seats", IndexedSource(on_the_web, report)) is None


def test_a_sheet_leaves_a_question_to_the_text_that_came_with_it():
    mail = EmailMessage()
    mail.set_content("The rent is 640 euros.")
    mail.add_attachment(INVOICES, "csv", filename="invoices.csv")
    attached = IndexedSource(Source(1, "", "m.eml", "upload"), document_of(mail.as_bytes(), "m.eml"))
    lease = IndexedSource(Source(2, "", "Lease", "upload"), from_markdown("The rent is 640 euros."))
    assert ask("How much is the rent?", attached) is ask("How much is the rent?", INVOICES, lease) is None
    assert "“profit”" in reason("total profit", attached)
    assert "“rent”" in reason("How much is the rent?", f"Without rent\n\n{INVOICES}")
    answer = ask("total amount", attached)
    assert "5 rows of invoices.csv" in answer.text
    assert answer.claims[0].citations[0].attachment == "invoices.csv"


CELLS = [
    "",
    "Total",
    "a",
    "yes",
    "no",
    "-",
    "0",
    "7",
    "1,5",
    "2.500",
    "9" * 28,
    "1e99",
    "$3",
    "٣",
    "2024",
    "45352",
]
CELLS += ["May", "2024-03-01", "03/04/2024", "31 Feb 24", "#", "|", "(", "paid"]
NAMES = ["Date", "Year", "Fee", "Paid", "Total", "Unit", "Currency", "Who", "(x)", ""]
WORDS = "total mean max most fewest rows how many by per which month not unpaid over from to and or in before"


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=3),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), min_size=1, max_size=4),
    st.lists(st.sampled_from([*WORDS.split(), *NAMES, *CELLS]), max_size=4).map(" ".join),
    st.sampled_from(["total", "mean", "how many", "most"]),
)
def test_any_question_of_any_table_gets_a_figure_or_a_reason(head, rows, words, operation):
    table = Table(tuple(head), tuple(Row(tuple(row[: len(head)]), at) for at, row in enumerate(rows, 2)))
    answer = ask(
        f"{operation} {words}", IndexedSource(Source(1, "", "t", "upload"), Document(blocks=(table,)))
    )
    assert answer is None or (answer.claims if answer.found else answer.note)


def test_every_one_of_100_000_rows_counts():
    chance = random.Random(0)
    rows = [(at, chance.randint(1, 12), Decimal(chance.randint(1, 10**6)) / 100) for at in range(100_000)]
    text = "".join(f"order {at},2024-{month:02}-01,{amount}\n" for at, month, amount in rows)
    expected = sum(amount for _, month, amount in rows if month == 3)
    assert figure("total for March", f"Name,Date,Amount\n{text}") == f"{expected:,}"


async def test_a_model_computes_with_the_tool_and_is_told_of_its_mistakes(lab):
    unpaid = ["Status = unpaid", "Status == 'overdue'", "Date >= March 2024"]
    run = await lab.research(
        calls(
            ("table", {"operation": "sum", "column": "Price"}),
            ("table", {"operation": "count", "where": ["Status = open"]}),
            ("table", {"operation": "max", "column": "amount", "group_by": "Region"}),
        ),
        calls(("table", {"operation": "sum", "column": "Amount", "where": unpaid})),
        says("Customers still owe 2,350.50. They have paid 9,999.00."),
        question="How much is still owed?",
        files={"book.csv": INVOICES.encode()},
    )
    no_column, no_value, grouped, total = lab.model.tool_results()
    assert "no table fits" in no_column and "Status, Amount" in no_column
    assert "Status has: Paid, Unpaid, Overdue" in no_value
    assert "Region North: 1,150.00" in grouped
    assert "from 3 rows of book.csv (3-4, 6)\n2,350.50" in total
    right, wrong = run.answer["claims"]
    assert (right["verdict"], wrong["verdict"]) == ("supported", "not-found")
    assert "Status = unpaid / overdue" in run.answer["sources"][right["citations"][0]["source"] - 1]["title"]


async def test_the_tool_is_offered_only_with_a_table_and_a_failed_model_leaves_the_plain_answer(lab):
    await lab.research(says(ANSWER))
    assert "table" not in offered(lab.model.requests[0])
    files = {"book.csv": INVOICES.encode()}
    run = await lab.research(refuses(401, {"error": "no"}), question="total for March?", files=files)
    assert "table" in offered(lab.model.requests[0]) and "is 1,245.50" in run.done
