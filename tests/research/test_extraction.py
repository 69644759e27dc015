import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot.documents.writing import plain_text, to_markdown
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, Moved, Unreadable
from tests.harness import reference
from tests.research.files import markdown_of

STORY = "The Varda bridge is 412 metres long, and it carries the coast road over the Oste river. " * 5
MENU = "<nav><ul><li><a href='/'>Home</a></li><li><a href='/news'>News</a></li></ul></nav>"
SCRIPT = "<script src='/check.js'></script>"


def fetched(html):
    return extract(Download("http://site.test/a/b", "text/html", None, html.encode()))


def read(html):
    return to_markdown(fetched(html).document.blocks)


def within_an_article(html):
    text = read(f"<body>{MENU}<article><p>{STORY}</p>{html}<p>That is all there is to say.</p></article>")
    return text.removeprefix(STORY.strip()).removesuffix("That is all there is to say.").strip()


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
        ("this<i hidden>a</i><span style='display: none'>b</span><a aria-hidden='false'>!</a>", "this!"),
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
    text = read(f"<body>{MENU}{thread.format(STORY, reply)}<aside>{teaser}</aside>")
    assert text == f"{STORY.strip()}\n\n<!-- replies -->\n\n{reply}"


def test_an_article_in_several_parts_is_read_to_its_end():
    page = reference("data/articles").glob("2f42ef1d3ea0*")
    text = read(gzip.decompress(next(page).read_bytes()).decode())
    assert "The latest wave of" in text and "In fact, the idea that the solution" in text


def test_a_question_is_kept_when_its_reply_is_far_longer():
    text = read(f"<body><article><p>How long is the bridge?</p></article><article><p>{STORY}</p></article>")
    assert text == f"How long is the bridge?\n\n<!-- replies -->\n\n{STORY.strip()}"


def test_a_thread_written_for_browsers_without_scripts_is_read():
    assert read(f"<body>{SCRIPT}<noscript><article><p>{STORY}</p></article></noscript>") == STORY.strip()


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
    assert "To enable JavaScript" in read(html)


@pytest.mark.parametrize("content", ["0; url=/new", "3;URL='/new'", "0.5, /new"])
def test_a_page_may_only_say_where_it_has_moved(content):
    assert fetched(f'<META HTTP-EQUIV="Refresh" content="{content}"><p>Moved.</p>{SCRIPT}') == Moved("/new")


ARTICLE = f"<article><p>{STORY}</p></article>"


@pytest.mark.parametrize("tag", ["time", "label", "button", "output"])
def test_a_short_paragraph_is_kept_whatever_is_inside_it(tag):
    html = f"<p>The doors open at <{tag}>7 pm</{tag}> on most nights.</p>"
    assert within_an_article(html) == "The doors open at 7 pm on most nights."


@pytest.mark.parametrize(
    "html",
    [
        "<p>The toll for a car is <del>9</del> 4 euros for each crossing.</p>",
        "<p>The toll for a car is <b style='text-decoration: line-through'>9</b> 4 euros each way.</p>",
        "<del><ul><li>Cars pay 9 euros</li></ul></del><p>The toll for a car is 4 euros each way.</p>",
        "<table><tr><th>Kind<th>Toll<tr><td>Car<td><s>9</s> 4 euros</table>",
    ],
)
def test_struck_text_is_shown_as_struck_and_is_no_part_of_the_text(html):
    blocks = fetched(f"<article><p>{STORY}</p>{html}</article>").document.blocks
    text = " ".join(map(plain_text, blocks))
    assert "4 euros" in text and "9" not in text and re.search("~~.*9.*~~", to_markdown(blocks))


def test_ids_and_the_names_of_links_are_anchors_in_their_order():
    html = f"<article><p id='a'><a name='b'></a><b name='no'>See.</b> <i id='c'>{STORY}</i></p></article>"
    assert [block.anchors for block in fetched(html).document.blocks] == [("a", "b", "c")]


def test_a_page_has_its_links_title_language_and_date():
    head = "<title>Varda</title><meta property='article:published_time' content='2024-03-01T09:00Z'>"
    links = "<a href='../map'>map</a> or <a href='javascript:go()'>go</a>"
    page = fetched(f"{head}<p>{STORY} See the {links}.")
    document = page.document
    assert (document.title, document.language, document.published) == ("Varda", "en", "2024-03-01")
    assert to_markdown(document.blocks, links=True).endswith("See the [map](http://site.test/map) or go.")


@pytest.mark.parametrize(
    "script",
    [
        "<script id='__NEXT_DATA__' type='application/json'>{}</script>",
        "<script>window.__STATE__ = {}; start()</script>",
        "<script type='application/ld+json'>{}</script>",
    ],
)
@pytest.mark.parametrize("body", [STORY, f"<p>{STORY}</p>"])
def test_an_article_that_only_a_script_would_show_is_read_from_the_data(script, body):
    data = json.dumps({"post": {"slug": "varda", "articleBody": body}})
    assert read(f"<div id='root'>Loading</div>{SCRIPT}{script.format(data)}") == STORY.strip()


def test_linked_data_adds_what_the_text_lacks():
    recipe = {"@type": "Recipe", "name": "Soup", "totalTime": "PT1H15M", "recipeIngredient": ["2 leeks"]}
    recipe["recipeInstructions"] = [{"@type": "HowToStep", "text": "The Varda bridge is 412 metres long"}]
    product = {"@type": "Product", "name": "Pot", "offers": {"price": "19.90", "priceCurrency": "EUR"}}
    data = json.dumps({"@graph": [recipe, product, {"datePublished": "2023-11-05"}]})
    html = f"<script type='application/ld+json'>{data}</script>{ARTICLE}"
    assert read(html).split("\n\n")[1:] == [
        *("## Soup", "- Total time: 1 h 15 min", "### Ingredients", "- 2 leeks"),
        *("## Pot", "- Price: 19.90 EUR"),
    ]
    assert fetched(html).document.published == "2023-11-05"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("Tolls ended in May.<strong>Who built it?</strong>", "Tolls ended in May.\n\nWho built it?"),
        ("Tolls ended in May.&nbsp;<b>Who built it?</b>", "Tolls ended in May.\n\nWho built it?"),
        ("Tolls ended in May.<b>Opening hours</b>", "Tolls ended in May.\n\nOpening hours"),
        (
            "Tolls ended in May.<em>Hours</em>It never shuts.",
            "Tolls ended in May.\n\nHours\n\nIt never shuts.",
        ),
        ("Tolls ended in May. <b>Do not pay one.</b>", "Tolls ended in May. Do not pay one."),
        ("Tolls ended in May. <i>Why?</i> Nobody paid.", "Tolls ended in May. Why? Nobody paid."),
        ("The toll booths ran on ASP.<b>NET</b>", "The toll booths ran on ASP.NET"),
    ],
)
def test_a_heading_that_is_glued_to_the_paragraph_before_it_is_set_apart(html, text):
    assert within_an_article(f"<p>{html}</p><p>{STORY.upper()}</p>").startswith(f"{text}\n\nTHE VARDA")


OFFERS = [
    "Subscribe now to continue reading.",
    "This article is only available to subscribers.",
    "Jetzt weiterlesen mit dem Digital-Abo.",
    "La suite est réservée aux abonnés.",
    "Create an account to read the full story.",
    "Keep reading with a 7-day free trial",
    "To continue reading, please log in.",
    "Subscribe to read",
    "Like it? Please sign up for free to read.",
]
PITCH = (
    "<p>Get unlimited access to all of our journalism for just one pound a week, and cancel at any time.</p>"
)


@pytest.mark.parametrize("offer", OFFERS)
def test_a_paywall_is_not_the_page(offer):
    wall = f"<div><h2>{offer}</h2>{PITCH * 3}</div>"
    document = fetched(f"<article><h1>Varda</h1><p>{STORY}</p>{wall}</article>").document
    assert (to_markdown(document.blocks), document.cut) == (f"# Varda\n\n{STORY.strip()}", True)
    with pytest.raises(Unreadable, match="behind a paywall"):
        read(f"<article><h1>Varda</h1>{wall}</article>")


@pytest.mark.parametrize("way_in", ["Already a subscriber? Sign in", "¿Ya eres suscriptor? Inicia sesión"])
def test_a_paywall_in_any_words_is_known_by_its_way_in_but_a_page_of_prices_is_read(way_in):
    offers = f"<div><h2>Want more?</h2>{PITCH * 20}<p>{way_in}</p>{PITCH * 20}</div>"
    document = fetched(f"<article><p>{STORY}</p>{offers}</article>").document
    assert (to_markdown(document.blocks), document.cut) == (STORY.strip(), True)
    assert "one pound a week" in read(f"<main><h1>Prices</h1>{offers}</main>")


@pytest.mark.parametrize(
    "line",
    [
        "Keep reading to learn how to register a company.",
        "Continue reading to find out how to cancel your subscription.",
        "Keep reading for tips on how to log in.",
        "Children can sign up at the desk to read.",
    ],
)
def test_a_line_that_only_has_the_words_of_an_offer_cuts_nothing(line):
    document = fetched(f"<article><p>{STORY}</p><p>{line}</p><p>{STORY.upper()}</p></article>").document
    text = to_markdown(document.blocks)
    assert not document.cut and line in text and "THE VARDA" in text


def test_an_offer_amid_the_whole_text_or_in_quotes_cuts_nothing():
    rest = "".join(f"<p>Part {at}. {STORY}</p>" for at in range(5))
    document = fetched(
        f"<article><p>{STORY}</p><p>{OFFERS[0]}</p>{rest}<p>It said “{OFFERS[1]}”</p>"
    ).document
    text = to_markdown(document.blocks)
    assert not document.cut and "Part 4." in text and OFFERS[0] not in text and OFFERS[1] in text


CONSENT = "".join(
    f"<p>We and our {count} partners use cookies to store and access information on your device, to show "
    "personalised advertising and to measure how it performs. You may withdraw your consent at any time.</p>"
    for count in range(20)
)


@pytest.mark.parametrize("button", ["Accept all", "Alle akzeptieren", "J'accepte", "Aceptar y continuar"])
def test_a_long_request_for_consent_is_not_the_page(button):
    request = f"<div><h1>Before you continue</h1>{CONSENT}<form><button>{button}</button></form></div>"
    with pytest.raises(Unreadable, match="only asks for consent"):
        read(request)
    assert read(f"<body><div><p>{STORY}</p></div><div role='dialog'>{request}</div>") == STORY.strip()


@pytest.mark.parametrize("way_on", ["<a href='/yes'>Accept</a>", "<button>Fine by me</button>", SCRIPT])
def test_a_request_for_consent_is_known_without_its_button_unless_that_is_the_pages_subject(way_on):
    with pytest.raises(Unreadable, match="only asks for consent"):
        read(f"<title>The Varda bridge</title><div>{CONSENT}{way_on}</div>")
    assert read(f"<title>Our cookies</title><div>{CONSENT}{way_on}</div>").count("partners") == 20


def test_a_page_about_cookies_is_read_beneath_its_own_banner():
    banner = "<div id='cookie-bar'><p>This site has cookies.</p><button>Accept</button></div>"
    text = read(f"<body><div>{CONSENT}</div>{banner}")
    assert text.count("partners") == 20 and "This site" not in text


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
    text = markdown_of(html, "page.html")
    assert all(part in text for part in parts if part.startswith("word"))
    assert read(html)
