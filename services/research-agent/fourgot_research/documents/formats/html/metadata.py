"""What a page says about itself in its head and in its data, and the text that only a script would show."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from html import unescape
from typing import Any

from lxml.html import HtmlElement

from fourgot.documents import Block, Heading, Item, List, Paragraph
from fourgot.documents.inline import plain

Thing = dict[str, Any]  # of schema.org

DATE_NAMES = ["article:published_time", "datepublished", "citation_publication_date", "citation_date"]
DATE_NAMES += ["dc.date.issued", "dcterms.issued", "dc.date", "pubdate", "date"]
ISO_DATE = re.compile(r"\s*((?:1[5-9]|20)\d\d)[-/]?(\d\d)[-/]?(\d\d)")
DURATION = re.compile(r"P(?:0[YMD])*(?:(\d+)D)?T(?:(\d+)H)?(?:(\d+)M)?(?:[\d.]+S)?")
FACTS = {
    "Recipe": ("recipeYield", "prepTime", "cookTime", "totalTime"),
    "HowTo": ("totalTime",),
    "Product": ("brand", "offers.price", "offers.lowPrice", "offers.highPrice", "offers.availability"),
    "Event": ("startDate", "endDate", "location", "offers.price"),
}
STATE = re.compile(r"""(?:^\s*|\b__\w+__["'\]]*\s*=\s*)(?=\{)""")  # JSON alone, or given to a framework
TEXT_KEY = re.compile(r"(?i)(?:body|content|text|html|markdown|rendered|value)$")
PROSE = re.compile(r"(?s)(?![{\[]|http)(?=.{60}).*?(?:[^\W\d_][.!?](?:\s|<|$)|。)")


def linked_data(tree: HtmlElement) -> list[Thing]:
    """The things that the page is about, without those that they only refer to."""
    things: list[Thing] = []
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            for top in _things(json.loads(script, strict=False, parse_float=str)):
                things += [top, *_things(top.get("@graph")), *_things(top.get("mainEntity"))]
    return things


def title_of(tree: HtmlElement) -> str:
    return str(tree.findtext(".//title") or tree.xpath("string(//meta[@property='og:title']/@content)"))


def published(tree: HtmlElement, things: list[Thing]) -> str | None:
    """Only a date that the page declares. One guessed from its text is too often a comment's."""
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop", "")).lower(): tag.get("content", "")
        for tag in tree.iter("meta")
    }
    declared = [
        *(str(thing.get("datePublished") or thing.get("uploadDate")) for thing in things),
        *(meta.get(name, "") for name in DATE_NAMES),
        *tree.xpath(
            "//time[@pubdate or @itemprop='datePublished' or contains(@class, 'published')]/@datetime"
        ),
        *tree.xpath("(//article)[1]//header//time/@datetime"),
    ]
    return next(filter(None, map(iso_date, declared)), None)


def iso_date(text: str) -> str | None:
    with suppress(ValueError):
        if found := ISO_DATE.match(text):
            return date(*map(int, found.groups())).isoformat()
    return None


def described(things: list[Thing]) -> Iterator[list[Block]]:
    """Sections for a recipe, a product, an event or a question, with schema.org's words as labels."""
    for thing in things:
        kinds = re.findall(r"Recipe|HowTo\b|Product|Event|Question", str(thing.get("@type")))
        name = [Heading(plain(text), 2) for text in _texts(thing.get("name"))[:1]]
        if "Question" in kinds:
            yield [*name, *(Paragraph(plain(text)) for text in _texts(thing.get("acceptedAnswer")))]
        elif kinds:
            facts = [Item(plain(fact)) for path in FACTS[kinds[0]] for fact in _facts(thing, path)[:1]]
            ingredients = [Item(plain(text)) for text in _texts(thing.get("recipeIngredient"))]
            steps = enumerate(_texts(thing.get("recipeInstructions") or thing.get("step")), 1)
            yield [*name, *(Paragraph(plain(text)) for text in _texts(thing.get("description")))]
            yield [*name, List(tuple(facts))]
            yield [Heading(plain("Ingredients"), 3), List(tuple(ingredients))]
            yield [Heading(plain("Steps"), 3), List(tuple(Item(plain(text), f"{at}.") for at, text in steps))]


def scripted_text(scripts: list[str]) -> list[str]:
    """The prose, as text or HTML, in the data that a page hands to its scripts."""
    found: list[str] = []
    for script in scripts:
        if start := STATE.search(script):
            with suppress(ValueError, RecursionError):
                found += _prose(json.JSONDecoder(strict=False).raw_decode(script, start.end())[0], "")
    return list(dict.fromkeys(found))


def _prose(value: object, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (text for name, inner in value.items() for text in _prose(inner, name))
    elif isinstance(value, list):
        yield from (text for inner in value for text in _prose(inner, key))
    elif isinstance(value, str) and TEXT_KEY.search(key) and PROSE.match(value):
        yield value


def _facts(thing: Thing, path: str) -> list[str]:
    holder, _, name = path.rpartition(".")
    label = re.sub("[A-Z]", r" \g<0>", name.removeprefix("recipe")).strip().capitalize()
    facts = []
    for each in _things(thing.get(holder)) if holder else [thing]:
        for text in _texts(each.get(name)):
            if duration := DURATION.fullmatch(text):
                units = zip(duration.groups(), ("d", "h", "min"), strict=True)
                text = " ".join(f"{count} {unit}" for count, unit in units if int(count or 0))
            currency = each.get("priceCurrency", "") if "price" in name.lower() else ""
            facts += [f"{label}: {text.rpartition('schema.org/')[2]} {currency}"] if text else []
    return facts


def _things(value: object) -> list[Thing]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def _texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for each in value for text in _texts(each)]
    if isinstance(value, dict):
        return _texts(value.get("itemListElement") or value.get("text") or value.get("name"))
    return [] if value in (None, "") else [re.sub(r"</?\w[^<>]*>", " ", unescape(str(value)))]
