import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import REPLIES, Download, Moved, Unreadable, page_at
from tests.harness import reference

STORY = "The Varda bridge is 412 metres long, and it carries the coast road over the Oste river. " * 5
MENU = "<nav><ul><li><a href='/'>Home</a></li><li><a href='/news'>News</a></li></ul></nav>"
SCRIPT = "<script src='/check.js'></script>"


def read(html):
    return extract(Download("http://site.test/", "text/html", None, html.encode()))


def within_an_article(html):
    text = read(
        f"<body>{MENU}<article><p>{STORY}</p>{html}<p>That is all there is to say.</p></article>"
    ).text
    return text.removeprefix(STORY.strip()).removesuffix("That is all there is to say.").strip()


def upload(body, content_type):
    return extract(Download("", content_type, None, body)).text


def word_file(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f'<document xmlns="{space}"><body>{body}</body></document>')
    return saved.getvalue()


def pdf_of(*contents):
    pages = "".join(
        f"""{10 + 2 * at} 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800]
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>
/Contents {11 + 2 * at} 0 R>> endobj\n{11 + 2 * at} 0 obj <<>> stream\n{content}\nendstream endobj\n"""
        for at, content in enumerate(contents)
    )
    kids = " ".join(f"{10 + 2 * at} 0 R" for at in range(len(contents)))
    return f"""%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [{kids}] /Count {len(contents)}>> endobj
{pages}trailer <</Root 1 0 R>>""".encode()


def printed(text):
    return f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"


SCANNED = pdf_of("BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
ENCRYPTED = pdf_of(printed("Secret")).replace(
    b"/Root",
    b"/ID [<00> <00>] /Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b>>> /Root"
    % ((b"ab" * 32,) * 2),
)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> litres", "10^6 litres"),
        ("10<sup>−3</sup> m<sup>2</sup> and 2<sup>n+1</sup>", "10^−3 m^2 and 2^(n+1)"),
        ("the 21<sup>st</sup> Brand<sup>®</sup>", "the 21st Brand®"),
        (
            "in 1969<sup><a href='#n'>2</a></sup> or 1970<sup><a href='#m'>[3]</a></sup>",
            "in 1969[2] or 1970[3]",
        ),
        ("6<sup>1</sup>⁄<sub>2</sub> cups", "6 1⁄2 cups"),
        ("H<sub>2</sub>O, 101<sub>2</sub>, x<sub>i</sub>", "H2O, 101_2, x_i"),
        ("<del>$20</del><ins>15</ins>", "~~$20~~ 15"),
        ("<math><mi>E</mi><mo>=</mo><mi>m</mi><msup><mi>c</mi><mn>2</mn></msup></math>", "E = mc^2"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(a+1)/(√2)",
        ),
        ("<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1 1/2"),
        (
            "<span style='display: none'><math><semantics><mi>x</mi><annotation>{x}</annotation></semantics>"
            "</math></span><span aria-hidden='true'>x</span>",
            "x",
        ),
        ("<script type='math/tex'>a^2</script>", "a^2"),
        ("<time>5 May</time>, <label>Name</label>, <button>Save</button>", "5 May, Name, Save"),
        ("<span class='meta share'>these</span> <code>a_b</code> <kbd>F5</kbd>", "these a_b F5"),
        ("<q>no</q> <img alt='🙂'> <ruby>橋<rp>(</rp><rt>はし</rt><rp>)</rp></ruby>", "“no” 🙂 橋(はし)"),
    ],
)
def test_inline_markup_keeps_its_text_and_meaning(html, text):
    sentence = "The report on the crossing puts it as {} and then goes on to other matters."
    assert within_an_article(f"<p>{sentence.format(html)}</p>") == sentence.format(text)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<table><tr><th>Part<th>Colours<tr><td>Rail<td><ul><li>red</li><li>green</li></ul>"
            "<tr><td><p>Deck</p><p>a|b</p><td><table><tr><td>grey<td>blue</table></table>",
            "| Part | Colours |\n| --- | --- |\n| Rail | red, green |\n| Deck a\\|b | grey blue |",
        ),
        (
            "<table><tr><th rowspan=2>Year<th colspan=2>Cars<tr><th>In<th>Out"
            "<tr><td rowspan=2>2020<td>1<td>2<tr><td colspan=2>3</table>",
            "| Year | Cars In | Cars Out |\n| --- | --- | --- |\n| 2020 | 1 | 2 |\n| 2020 | 3 | 3 |",
        ),
        (
            "<h2>Steps<a href='#steps'>¶</a></h2><ol start=3><li><p>Stop.</p><p>Wait.</p><ul><li>long</ul>"
            "<li>Run:<pre><button>Copy</button>go\n\n  on</pre><li>Pay.</ol>",
            "## Steps\n\n3. Stop. Wait.\n  - long\n4. Run:\n\n```\ngo\n\n  on\n```\n\n5. Pay.",
        ),
        ("<pre>```\n10<sup>6</sup><br>b</pre>", "````\n```\n10^6\nb\n````"),
        (
            "<dl><dt>Span</dt><dd><p>The distance between two piers.</p></dd></dl>",
            "Span\n: The distance between two piers.",
        ),
        (
            "<dl><dt>-d<dt>--delete<dd>Removes a pier for good.</dl>",
            "-d, --delete\n: Removes a pier for good.",
        ),
        (
            f"<div><div class='titlepage'><div><div><h2>Piers</h2></div></div></div><p>{STORY[4:]}</p></div>",
            f"## Piers\n\n{STORY[4:-1]}",
        ),
        ("<p>\n <code>pier stop<br>\n  pier start</code></p>", "```\npier stop\npier start\n```"),
        ("<p>The area is <math><mi>π</mi><mi>r</mi></math> or so.</p>", "The area is πr or so."),
        ("<p>Related: <a href='/x'>The ten longest bridges of the north</a></p>", ""),
        ("<div class='navfooter'><table><tr><td><a href='/1'>Prev</a><td>Chapter 2</table></div>", ""),
    ],
)
def test_blocks_keep_their_structure(html, text):
    assert within_an_article(html) == text


@pytest.mark.parametrize(
    "thread",
    [
        "<article><p>{}</p></article><article><p>{}</p></article>",
        "<div><article><p>{}</p></article></div><div><article><b>ana</b><div>{}</div></article></div>",
        "<div class='post bg1'><p>{}</p></div><div class='post bg2'><div>{}</div></div>",
        "<article><p>{}</p></article><ol id='comments'><li class='comment'><p>{}</p><a href='#'>Reply</a>",
        "<main><p>{}</p></main><div id='comments'><p>{}</p><form><p>Your address stays private.",
    ],
)
def test_replies_follow_the_main_text(thread):
    reply = "Close the left lane first, and then the barrier opens by itself."
    teaser = "<article><h3><a href='/other'>Other news</a></h3><p>Something else has happened.</p></article>"
    text = read(f"<body>{MENU}{thread.format(STORY, reply)}<aside>{teaser}</aside>").text
    assert text == f"{STORY.strip()}\n\n{REPLIES}\n\n{reply}"


def test_an_article_in_several_parts_is_read_to_its_end():
    page = reference("data/articles").glob("2f42ef1d3ea0*")
    text = extract(
        Download("http://site.test/", "text/html", None, gzip.decompress(next(page).read_bytes()))
    ).text
    assert "The latest wave of" in text and "In fact, the idea that the solution" in text


def test_a_question_is_kept_when_its_reply_is_far_longer():
    text = read(
        f"<body><article><p>How long is the bridge?</p></article><article><p>{STORY}</p></article>"
    ).text
    assert text == f"How long is the bridge?\n\n{REPLIES}\n\n{STORY.strip()}"


def test_a_thread_written_for_browsers_without_scripts_is_read():
    assert read(f"<body>{SCRIPT}<noscript><article><p>{STORY}</p></article></noscript>").text == STORY.strip()


@pytest.mark.parametrize(
    "wall",
    [
        f"{SCRIPT}<p>Making sure you are not a bot. This takes a few seconds.</p>",
        f"<h1>Einen Moment bitte</h1><p>Ihre Verbindung wird geprüft.</p>{SCRIPT}",
        "<p>正在验证您是否是真人。</p><iframe src='/puzzle'></iframe>",
        "<p>Type what you see.</p><form method='post'><img src='/puzzle.png'><input name='answer'></form>",
        f"<p>Checking your browser. Request:</p><p><code>8abc123</code></p>{SCRIPT}",
        "<form><p>Connectez-vous pour continuer.</p><input type='password'></form>",
        f"<meta name='robots' content='NOINDEX'>{SCRIPT}<p>{'This check protects the site. ' * 30}",
    ],
)
def test_a_wall_is_known_by_its_form(wall):
    with pytest.raises(Unreadable, match="only to a browser"):
        read(wall)


@pytest.mark.parametrize(
    "html",
    [
        "<p>To enable JavaScript, open the settings.</p>",
        f"{SCRIPT}<article><p>To enable JavaScript, open the settings.</p></article>",
        f"{SCRIPT}<meta http-equiv='refresh' content='300; url=/news'><p>{STORY} To enable JavaScript, ask.",
        f"<noscript><meta http-equiv='refresh' content='0; url=/b'></noscript>{STORY} To enable JavaScript",
    ],
)
def test_a_page_with_something_to_say_is_no_wall_and_has_not_moved(html):
    assert "To enable JavaScript" in read(html).text


@pytest.mark.parametrize("content", ["0; url=/new", "3;URL='/new'", "0.5, /new"])
def test_a_page_may_only_say_where_it_has_moved(content):
    assert read(f'<META HTTP-EQUIV="Refresh" content="{content}"><p>Moved.</p>{SCRIPT}') == Moved("/new")


def test_a_word_file_keeps_its_blocks():
    cells = "".join(
        f"<tr><tc><p><r><t>{a}</t></r></p></tc><tc><p><r><t>{b}</t></r></p></tc></tr>"
        for a, b in ("ab", "12")
    )
    body = f"<p><r><t>Mó</t></r><r><t>st</t></r></p><tbl>{cells}</tbl>"
    assert upload(word_file(body), "application/zip") == "Móst\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"


def test_a_pdf_is_read_by_page():
    text = upload(pdf_of(printed("First."), "", printed("Third.")), "text/plain")
    assert [page_at(text, text.index(word)) for word in ("First", "Third")] == [1, 3]
    assert page_at("First.", 2) is None


@pytest.mark.parametrize(
    "saved",
    ['part,cost\nrail,"1,5"\n', "\ufeffpart;cost\r\n\r\nrail;1,5\r\n;\r\n", "part\tcost\t\nrail\t1,5\t"],
)
def test_a_csv_file_is_a_table(saved):
    assert upload(saved.encode(), "text/csv") == "| part | cost |\n| --- | --- |\n| rail | 1,5 |"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (SCANNED, "tesseract"),
        (ENCRYPTED, "encrypted"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (b"\xd0\xcf\x11\xe0", "old office format"),
        (word_file("<p>"), "damaged"),
        (word_file("<p/>" * 4_000_000), "too much text"),
        (b"\x7fELF\0\0", "not"),
        (b"PK\3\4junk", "damaged"),
        (b"{\\rtf1 Text}", "not in a known format"),
        (b" \n", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(body, cause):
    with pytest.raises(Unreadable, match=cause):
        upload(body, "text/plain")


TAGS = "p ul ol li dl dt dd table tr td th pre h2 sup sub math b br article caption del".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([f"<{end}{tag}>" for tag in TAGS for end in ("", "/")] + ["word"] * 15), min_size=15
    )
)
def test_however_tags_are_nested_no_word_is_lost(parts):
    parts = [f"word{at}x" if part == "word" else part for at, part in enumerate(parts)]
    html = f"<p>start</p>{' '.join(parts)}"
    text = upload(html.encode(), "text/html")
    assert all(part in text for part in parts if part.startswith("word"))
    assert read(html).text
