"""Files other than web pages and PDF."""

import random
from contextlib import suppress
from email.message import EmailMessage

import pytest

from fourgot.documents import Place, Table
from fourgot.documents.writing import plain_text
from fourgot_research.documents.pages import Unreadable
from tests.research.files import (
    ENCRYPTED,
    RELATIONSHIPS,
    document_of,
    excel_file,
    markdown_of,
    opendocument,
    pdf_of,
    printed,
    relationships,
    word_file,
    zip_of,
)

RENTS = [("Street", "Town", "Rent"), ("Mill Lane 4", "Görlitz", "640,50"), ("Yard 2", "Fürth", "702,25")]


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def step(text, name=1, depth=0):
    return f'<p><pPr><numPr><ilvl val="{depth}"/><numId val="{name}"/></numPr></pPr>{run(text)}</p>'


def slides(*shapes):
    ids = "".join(f'<sldId r:id="s{at}"/>' for at in reversed(range(len(shapes))))
    return zip_of(
        {
            "ppt/presentation.xml": f'<p xmlns:r="{RELATIONSHIPS}"><sldIdLst>{ids}</sldIdLst></p>',
            "ppt/_rels/presentation.xml.rels": relationships(**{f"s{n}": f"{n}.xml" for n in range(9)}),
            **{
                f"ppt/{at}.xml": f"<sld><spTree>{each}</spTree></sld>" for at, each in enumerate(shapes[::-1])
            },
        }
    )


def shape(kind, *texts):
    paragraphs = "".join(f"<p><r><t>{text}</t></r></p>" for text in texts)
    return f'<sp><nvSpPr><nvPr><ph type="{kind}"/></nvPr></nvSpPr><txBody>{paragraphs}</txBody></sp>'


def book(**more):
    items = '<item id="a" href="a%20b.xhtml"/><item id="n" href="nav.xhtml" properties="nav"/>'
    return zip_of(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
            "book/content.opf": "<package><metadata><title>Tides</title>"
            f'<date>2019-05-04</date></metadata>{items}<itemref idref="a"/></package>',
            "book/nav.xhtml": '<html><nav><a href="a%20b.xhtml">Ebb</a>'
            '<a href="a%20b.xhtml#f">Flood</a></nav></html>',
            "book/a b.xhtml": '<html><head><title/></head><body><p>Out.</p><p id="f">Ín.</p></body></html>',
            **more,
        }
    )


def mail(*attachments):
    message = EmailMessage()
    message["Subject"], message["From"] = "Die Miete für März", "office@example.org"
    message["Date"] = "Mon, 03 Mar 2025 10:00:00 +0100"
    message.set_content("Grüße aus dem Büro.", charset="latin-1")
    for name, body in attachments:
        message.add_attachment(body, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


def tables_of(body, name):
    blocks = document_of(body, name).blocks
    return [[each.head, *(row.cells for row in each.rows)] for each in blocks if isinstance(each, Table)]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (run("Mó") + run("st"), "Móst"),
        (
            run("10")
            + run("1", '<vertAlign val="superscript"/>')
            + run("2", '<vertAlign val="superscript"/>'),
            "10^12",
        ),
        (run("Rent ") + run("40", "<strike/>") + run("35", '<strike val="0"/>'), "Rent ~~40~~ 35"),
        (f"<del>{run('Old')}</del><ins>{run('New')}</ins>{run('Draft', '<vanish/>')}", "New"),
        (f'<hyperlink r:id="link">{run("Terms")}</hyperlink>', "[Terms](https://example.org/terms)"),
        (run("$480") + '<r><footnoteReference id="7"/></r>', "$480[1]\n\n[1] Before tax."),
        (
            f"<oMath>{run('d=')}<f><num><sSup><e>{run('v')}</e><sup>{run('2')}</sup></sSup></num>"
            f"<den>{run('a+1')}</den></f></oMath>",
            "d = (v^2)/(a+1)",
        ),
        (f"<oMath><rad><deg/><e>{run('2')}</e></rad><d><e>{run('x')}</e></d></oMath>", "√2(x)"),
    ],
)
def test_word_text_is_as_word_shows_it(body, text):
    notes = f'<footnote id="7"><p>{run("Before tax.")}</p></footnote>'
    assert markdown_of(word_file(f"<p>{body}</p>", footnotes=notes)) == text


def test_word_numbers_go_on_past_a_paragraph_unless_they_restart():
    levels = '<lvl ilvl="0"><start val="1"/><numFmt val="decimal"/><lvlText val="%1."/></lvl>'
    levels += '<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="%1%2)"/></lvl>'
    numbering = (
        f'<abstractNum abstractNumId="0">{levels}</abstractNum><num numId="1"><abstractNumId val="0"/></num>'
    )
    numbering += '<num numId="2"><abstractNumId val="0"/>'
    numbering += '<lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>'
    body = (
        step("Close") + f"<p>{run('Wait.')}</p>" + step("Drain") + step("Slowly", depth=1) + step("Anew", 2)
    )
    text = markdown_of(word_file(body, numbering=numbering))
    assert text == "1. Close\n\nWait.\n\n2. Drain\n  2a) Slowly\n1. Anew"


def test_word_headings_and_tables():
    rows = "".join(f"<tr><tc><p>{run(a)}</p></tc><tc><p>{run(b)}</p></tc></tr>" for a, b in ("ab", "12"))
    body = f'<p><pPr><pStyle val="berschrift2"/></pPr>{run("Costs")}</p><tbl>{rows}</tbl>'
    styles = '<style styleId="berschrift2"><name val="heading 2"/></style>'
    assert markdown_of(word_file(body, styles=styles)) == "## Costs\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


@pytest.mark.parametrize(
    "above", ["", "\ufeff", "sep={0}\n", "Rents, in March\n\n", "Rents{0}{0}\nPrinted:{0}1.3.\n"]
)
@pytest.mark.parametrize("end", ["\n", "\r\n\r\n", "{0}\n"])
@pytest.mark.parametrize("delimiter", ";\t,")
def test_a_csv_file_is_one_table_however_it_was_saved(above, end, delimiter):
    lines = (delimiter.join(f'"{cell}"' if delimiter in cell else cell for cell in row) for row in RENTS)
    assert tables_of((above + "".join(line + end for line in lines)).format(delimiter), "a.csv") == [RENTS]


@pytest.mark.parametrize(
    ("saved", "table"),
    [
        ("Rent\n640,50\n702,25\n", [("Rent",), ("640,50",), ("702,25",)]),
        ("Item,Paid\n,€\nHall,4\nKit,5", [("Item", "Paid (€)"), ("Hall", "4"), ("Kit", "5")]),
        ("```csv\nItem,Paid\nHall,4\n```\n", [("Item", "Paid"), ("Hall", "4")]),
        ("Hall,4\nKit,5", [(), ("Hall", "4"), ("Kit", "5")]),
    ],
)
def test_the_head_of_a_csv_file_is_found(saved, table):
    assert tables_of(saved, "a.csv") == [table]


def test_a_sheet_gives_each_row_its_number_and_keeps_titles_and_notes_apart():
    rows = [
        ["Costs of the club"],
        [],
        ["Month", "Item", "Paid"],
        ["March", "Hall", 1234.5],
        ["", "Kit", 0.1 + 0.2],
    ]
    rows += [[], ["April", "Bus", 1e16], [], ["Checked by the treasurer"]]
    _, title, table, note = document_of(excel_file(rows, merged=["A1:C1", "A4:A5"])).blocks
    assert (plain_text(title), plain_text(note)) == ("Costs of the club", "Checked by the treasurer")
    assert (table.place, table.head, table.typed) == (Place(sheet="Costs"), ("Month", "Item", "Paid"), True)
    assert [(row.number, *row.cells) for row in table.rows] == [
        (4, "March", "Hall", "1234.5"),
        (5, "March", "Kit", "0.3"),
        (7, "April", "Bus", "10000000000000000"),
    ]


def test_tables_below_and_beside_each_other_are_apart():
    rows = [["Item", "Paid", "", "Who", "Age"], ["Hall", 1, "", "Ada", 9], ["Kit", 2], ["Bus", 3], []]
    assert tables_of(excel_file([*rows, ["Town", "Miles"], ["Bath", 7]]), "a.xlsx") == [
        [("Item", "Paid"), ("Hall", "1"), ("Kit", "2"), ("Bus", "3")],
        [("Who", "Age"), ("Ada", "9")],
        [("Town", "Miles"), ("Bath", "7")],
    ]


def test_all_of_100_000_rows_are_read():
    document = document_of("Pier,Height\n" + "".join(f"P{n},{n}\n" for n in range(100_000)), "a.csv")
    assert (document.blocks[0].rows[-1].number, document.cut) == (100_001, False)


def test_an_opendocument_sheet_has_typed_cells():
    cells = '<table:table-cell office:value-type="date" office:date-value="2024-03-01"/>'
    cells += '<table:table-cell office:value-type="float" office:value="1234.5">'
    cells += "<text:p>1.234,50</text:p></table:table-cell>"
    sheet = f'<table:table table:name="S"><table:table-row>{cells}</table:table-row></table:table>'
    body = opendocument("spreadsheet", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert tables_of(body, "a.ods") == [[(), ("2024-03-01", "1234.5")]]


def test_opendocument_text():
    styles = '<style name="up"><text-properties text-position="super 58%"/></style>'
    styles += '<list-style name="L"><level level="1" num-format="1" num-suffix="."/></list-style>'
    item = '<list style-name="L" continue-numbering="true"><list-item><p>{}</p></list-item></list>'
    note = "<note><note-citation>1</note-citation><note-body><p>Roughly.</p></note-body></note>"
    body = f'<h outline-level="2">Tank</h>{item.format("Fill")}'
    body += f'<p>10<span style-name="up">6</span><s/>l{note}</p>'
    text = markdown_of(opendocument("text", f"<text>{body}{item.format('Close')}</text>", styles))
    assert text == "## Tank\n\n1. Fill\n\n10^6 l[1]\n\n2. Close\n\n[1] Roughly."


PAGES = '<page/><page><frame class="page-number"><p>2</p></frame>'
PAGES += "<frame><list><list-item><p>Less</p></list-item></list></frame>"
PAGES += '<frame class="title"><p>Aims</p></frame></page>'


@pytest.mark.parametrize(
    "body",
    [
        slides("", shape("sldNum", "2") + shape("body", "Less") + shape("title", "Aims")),
        opendocument("presentation", f"<presentation>{PAGES}</presentation>"),
    ],
    ids=["pptx", "odp"],
)
def test_slides_have_their_numbers_and_their_titles_first(body):
    assert markdown_of(body) == "<!-- slide 2 -->\n\n# Aims\n\n- Less"


def test_a_book_is_read_by_chapter():
    document = document_of(book())
    assert (document.title, document.published) == ("Tides", "2019-05-04")
    assert [(each.place.chapter, plain_text(each)) for each in document.blocks] == [
        ("Ebb", "Out."),
        ("Flood", "Ín."),
    ]


def test_a_mail_is_read_with_its_attachments():
    document = document_of(
        mail(("lease.pdf", pdf_of("", printed("No dogs."))), ("a.csv", b"a,b\n1,2")), "m.eml"
    )
    assert (document.title, document.published, document.cut) == ("Die Miete für März", "2025-03-03", False)
    places = {plain_text(block): block.place for block in document.blocks}
    assert places["Grüße aus dem Büro."] is None and places["a | b\n1 | 2"] == Place(attachment="a.csv")
    assert places["No dogs."] == Place(page=2, attachment="lease.pdf")
    assert document_of(mail(("locked.pdf", ENCRYPTED)), "m.eml").cut


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \n", b"\t \r\n"])
def test_a_mail_is_the_same_however_its_lines_end(line_end):
    saved = mail(("a.csv", b"a,b\n1,2"))
    assert document_of(line_end.join(saved.splitlines()), "m.eml") == document_of(saved, "m.eml")


def test_a_markdown_file_that_mentions_a_charset_is_not_garbled():
    text = 'Schreibe <meta charset="latin1"> für ~~alte~~ [Seiten](https://example.org/).'
    assert markdown_of(text, "notes.md") == text
    assert plain_text(document_of(text, "notes.md").blocks[0]).endswith("für Seiten.")


SAMPLES = {
    "a.docx": word_file(step("Close")),
    "a.xlsx": excel_file(RENTS),
    "a.pptx": slides(shape("title", "Aims")),
    "a.odt": opendocument("text", "<text><p>Words.</p></text>"),
    "a.epub": book(),
    "a.pdf": pdf_of(printed("Words.")),
    "a.eml": mail(("a.csv", b"a,b\n1,2")),
}
OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        *((name, body[:60], "damaged") for name, body in SAMPLES.items() if name != "a.eml"),
        ("a.docx", word_file("<p>"), "damaged"),
        ("a.xlsx", zip_of({"xl/workbook.xml": "<"}), "damaged"),
        ("a.png", b"\x89PNG\r\n\x1a\n", "damaged"),
        ("a.pdf", ENCRYPTED, "encrypted"),
        ("a.xlsx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.odt", zip_of({"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        (
            "a.epub",
            book(**{"META-INF/encryption.xml": '<e><CipherReference URI="book/a%20b.xhtml"/></e>'}),
            "copy protected",
        ),
        ("a.doc", OLD_OFFICE, "old office format"),
        ("a.docx", word_file("<p/>" * 2_000_000), "too much text"),
        ("a.csv", 'a,b\n"1,2\n3,4\n5,6\n', "never closed"),
        ("a.csv", "Größe,b\n".encode("cp1252"), "not utf 8"),
        ("a.txt", b"\x7fELF\0\0", "not in a known format"),
        ("a.zip", zip_of({"a": "b"}), "not in a known format"),
        ("a.txt", b"{\\rtf1 Text}", "not in a known format"),
        ("a.txt", b" \n", "no text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, body, cause):
    with pytest.raises(Unreadable, match=cause):
        document_of(body, name)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_with_bytes_changed_is_read_or_refused(name):
    chance, read = random.Random(4), 0
    for _ in range(60):
        body = bytearray(SAMPLES[name])
        body[chance.randrange(len(body))] = chance.randrange(256)
        with suppress(Unreadable):
            read += bool(document_of(bytes(body), name).blocks)
    assert read
