import io
import math
import re
import zlib

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot.documents.writing import plain_text
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, Unreadable
from tests.harness import program
from tests.research.files import SCANNED, document_of, markdown_of, pdf_of, printed

LEFT = (
    "The weir was finished in the spring of",
    "1961 and it holds back a lake that",
    "supplies eleven villages.",
)
RIGHT = ("Fishing on the lake needs a permit,", "which costs 18 euros and is sold at", "the post office.")
LONG = "The deposit for borrowing the large trailer from the yard over a whole weekend is"


def text_of(*contents, **options):
    return re.sub(r"<!-- page \d+ -->\n\n", "", markdown_of(pdf_of(*contents, **options)))


def table(*rows, y=700):
    cells = ((cell, at, down) for down, row in enumerate(rows) for at, cell in enumerate(row) if cell)
    return [printed(cell, x=50 + 110 * at, y=y - 20 * down) for cell, at, down in cells]


def raised(before, mark, after, y=700):
    return f"BT /F 12 Tf 50 {y} Td ({before}) Tj /F 8 Tf 4 Ts ({mark}) Tj /F 12 Tf 0 Ts ({after}) Tj ET\n"


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 40", "Spring edition"])
def test_headers_and_footers_do_not_stand_inside_a_sentence(footer):
    bodies = [LONG], ["45 pounds in all. It is given back.", "Dogs are welcome."], ["Rents fall due in May."]
    pages = [
        printed("Yard handbook", y=770, size=9) + printed(*body) + printed(footer.format(at), x=280, y=30)
        for at, body in enumerate(bodies, 12)
    ]
    blocks = document_of(pdf_of(*pages)).blocks
    assert [(block.place.page, " ".join(plain_text(block).split())) for block in blocks] == [
        (1, "Yard handbook"),
        (1, f"{LONG} 45 pounds in all."),
        (2, "It is given back. Dogs are welcome."),
        (3, "Rents fall due in May."),
    ]


def test_text_that_repeats_or_ends_in_a_number_is_no_footer():
    pages = [printed("Wear a helmet.", "Then go on.") + printed(f"Total {n}", y=60) for n in (120, 121, 95)]
    text = text_of(*pages)
    assert text.count("Wear a helmet.") == 3 and re.findall(r"Total (\d+)", text) == ["120", "121", "95"]


def test_a_raised_number_is_a_footnote_mark_only_if_it_has_a_note():
    page = raised("A roof costs $480", "2", " now.") + raised("It holds 10", "6", " litres.", y=660)
    page += raised("It covers 40 m", "2", " of ground.", y=620) + printed("2 Before tax.", y=80, size=9)
    assert text_of(page).split("\n\n") == [
        "A roof costs $480[2] now.",
        "It holds 10^6 litres.",
        "It covers 40 m^2 of ground.",
        "[2] Before tax.",
    ]


@pytest.mark.parametrize("order", [list, lambda cells: sorted(cells, key=lambda c: int(c.split()[6]))])
def test_each_value_stays_in_its_column_whether_drawn_by_row_or_by_column(order):
    rows = ("Item", "In", "Out", "Left"), ("Raffle", "120.00", "", "620.00"), ("Hall", "", "75.00", "545.00")
    (found,) = document_of(pdf_of("".join(order(table(*rows))))).blocks
    assert (found.head, *(row.cells for row in found.rows)) == rows


def test_a_cell_may_wrap_around_the_middle_of_its_row():
    page = "".join(table(("Item", "Kind", "Price"))) + printed("Rope", y=670)
    page += printed("Three strands,", "cut to length", "and whipped", x=160, y=684) + printed(
        "35", x=270, y=670
    )
    page += "".join(table(("Paint", "Blue", "8"), y=630))
    assert text_of(page).split("\n")[2:] == [
        "| Rope | Three strands, cut to length and whipped | 35 |",
        "| Paint | Blue | 8 |",
    ]


def test_a_table_keeps_its_head_on_the_next_page():
    pages = table(("Item", "Price"), ("Rope", "35"), ("Oar", "9")), table(("Paint", "8"), ("Sail", "70"))
    assert [block.head for block in document_of(pdf_of(*map("".join, pages))).blocks] == [
        ("Item", "Price")
    ] * 2


def test_a_form_has_its_values_beside_their_labels():
    field = "<</Type /Annot /Subtype /Widget /FT /Tx /T ({0}) /V ({1}) /Rect [200 {2} 400 {3}]>>"
    fields = field.format("a", "Grey Heron", 695, 713) + field.format("b", "7.4", 665, 683)
    labels = printed("Name of boat:") + printed("Length in metres:", y=670)
    text = text_of(labels, page=f"/Annots [{fields}]", catalog="/AcroForm <</Fields []>>")
    assert text == "Name of boat: Grey Heron\n\nLength in metres: 7.4"


@pytest.mark.parametrize("by_line", [False, True])
def test_one_column_is_read_and_then_the_other(by_line):
    lines = [
        printed(line, x=x, y=700 - 14 * at)
        for x, side in ((50, LEFT), (320, RIGHT))
        for at, line in enumerate(side)
    ]
    drawn = [lines[at] for at in (0, 3, 1, 4, 2, 5)] if by_line else lines
    title = printed("The weir and its lake, as they are today", x=120, y=740, size=20)
    assert text_of(title + "".join(drawn)).split("\n\n")[1:] == [" ".join(LEFT), " ".join(RIGHT)]


@pytest.mark.parametrize("degrees", [90, 180, 270, 1.5])
def test_a_turned_page_is_read_as_it_is_shown(degrees):
    cos, sin = (round(each(math.radians(degrees)), 5) for each in (math.cos, math.sin))
    page = f"{cos} {sin} {-sin} {cos} 300 400 cm " + printed(*LEFT, x=-100, y=0)
    assert text_of(page, page=f"/Rotate {degrees // 90 * 90:.0f}") == " ".join(LEFT)


@pytest.mark.parametrize(
    ("end", "start", "word"),
    [("neigh-", "bouring", "neighbouring"), ("part-", "time", "part-time"), ("self-", "made", "self-made")],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_is_the_words_own(end, start, word):
    assert f"the {word} millers" in text_of(
        printed(f"Few are part-time, and so we asked the {end}", f"{start} millers.")
    )


def test_headings_lists_code_links_and_struck_words_are_kept():
    page = printed("Care", size=18) + printed("Oiling", y=670, font="B") + printed(LONG + " low.", y=640)
    page += printed("1. Stop the engine.", "2. Open the cap.", y=610) + printed("oil --all", y=560, font="M")
    page += printed("Was 40 now 35, see terms", y=520) + "77 523.5 14 0.6 re f"
    link = "<</Subtype /Link /Rect [156 515 195 532] /A <</S /URI /URI (https://example.org/)>> >>"
    assert text_of(page, page=f"/Annots [{link}]").split("\n\n") == [
        "# Care",
        "## Oiling",
        f"{LONG} low.",
        "1. Stop the engine.\n2. Open the cap.",
        "```\noil --all\n```",
        "Was ~~40~~ now 35, see [terms](https://example.org/)",
    ]


def test_right_to_left_text_is_in_the_order_of_reading():
    glyphs = "/Encoding <</Differences [65 /afii57664 /afii57665 /afii57666 /afii57667]>>"
    widths = f"/FirstChar 32 /LastChar 122 /Widths [{'600 ' * 91}]"
    body = pdf_of(printed("DC 412 new york BA")).replace(
        b"/Helvetica>>", f"/Any {glyphs} {widths}>>".encode()
    )
    assert plain_text(document_of(body).blocks[0]) == "אב new york 412 גד"


def test_contents_and_an_index_are_marked():
    contents = printed(*(f"{name} {'. ' * 20}{at}" for at, name in enumerate(("Oil", "Tyres", "Lights"), 2)))
    index = printed("Index", y=740, size=18) + printed("lights, 4", "oil, 2, 3", "tyres, 3")
    blocks = document_of(pdf_of(contents, printed("Use four litres of oil."), index)).blocks
    assert [plain_text(block) for block in blocks if block.role != "contents"] == ["Use four litres of oil."]


def test_a_menu_and_a_price_index_are_no_contents():
    menu = printed(*(f"{name} {'. ' * 20}{price}" for name, price in (("Soup", 9), ("Fish", 18), ("Tea", 3))))
    prices = printed("Price index", y=740, size=18) + printed("Bread 104", "Milk 109", "Eggs 131")
    assert {block.role for block in document_of(pdf_of(menu, prices)).blocks} == {"body"}


def test_a_long_pdf_is_read_whole_with_progress_or_else_until_its_deadline():
    body, reports = pdf_of(*(printed(f"Pier {at} is sound.") for at in range(1, 2001))), []
    whole = extract(Download("", "", None, body), lambda *pages: reports.append(pages)).document
    assert (plain_text(whole.blocks[-1]), whole.cut) == ("Pier 2000 is sound.", False)
    assert reports == [(at, 2000) for at in range(1, 2001)]
    late = extract(Download("", "", None, body, deadline=0)).document
    assert ([plain_text(block) for block in late.blocks], late.cut) == (["Pier 1 is sound."], True)


def test_a_scan_and_a_picture_are_read_by_tesseract():
    program("tesseract")
    page = pypdfium2.PdfDocument(pdf_of(printed(*LEFT, size=16)))[0]
    picture, scan = pypdfium2.PdfImage.new(pdf := pypdfium2.PdfDocument.new()), io.BytesIO()
    picture.set_bitmap(bitmap := page.render(scale=2, grayscale=True))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(600, 800))
    (sheet := pdf.new_page(600, 800)).insert_obj(picture)
    sheet.gen_content()
    pdf.save(scan)
    assert markdown_of(scan.getvalue()) == "<!-- page 1 -->\n\n" + " ".join(LEFT)
    assert markdown_of(png_of(bitmap), "photo.png") == " ".join(LEFT)


def png_of(bitmap):
    def chunk(kind, data):
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    rows = b"".join(b"\0" + row.tobytes() for row in bitmap.to_numpy())
    head = chunk(b"IHDR", bitmap.width.to_bytes(4) + bitmap.height.to_bytes(4) + b"\x08\0\0\0\0")
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_without_tesseract_a_scan_is_refused_and_a_scanned_page_counts_as_left_out(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Unreadable, match="needs tesseract"):
        document_of(SCANNED)
    assert document_of(pdf_of(printed("Typed."), "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")).cut


PLACES = st.tuples(st.integers(1, 9), st.integers(1, 25), st.sampled_from([7, 10, 10, 16]), st.integers(1, 7))


@settings(max_examples=150)
@given(st.lists(PLACES, min_size=1, max_size=30, unique_by=lambda place: place[:2]))
def test_however_words_are_placed_none_is_lost_or_doubled(places):
    page = "".join(
        printed(f"w{at}x" + " mill" * count, x=55 * x, y=700 - 13 * y, size=size)
        for at, (x, y, size, count) in enumerate(places)
    )
    assert sorted(map(int, re.findall(r"w(\d+)x", text_of(page)))) == list(range(len(places)))
