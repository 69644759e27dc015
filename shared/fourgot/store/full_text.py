"""Searching a library by FTS5 or by PostgreSQL's index, with the same matches in the same order.

The two split, fold, stem and rank differently, so all that is done here, and they only look terms up.
A term is a hash of a stem and its person: it needs no quoting, and it finds nobody else's pages.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from sqlalchemy import Select, column, func, literal, select, table, text, union_all

from fourgot.documents import Document
from fourgot.documents.writing import plain_text, split_chunks
from fourgot.store.database import Database
from fourgot.store.tables.library import library_items, library_parts
from fourgot.text.terms import stem, stop_words
from fourgot.text.words import COMMON_WORDS, indexed_words, search_words

PART_CHARACTERS = 8000
MAX_QUERY_WORDS = 20
MAX_PARTS = 1000  # of those that match, the best
FREQUENT = 3  # times in a part

Where = Literal["text", "frequent", "title"]
WEIGHTS: dict[Where, float] = {"text": 1, "frequent": 0.5, "title": 1}


class Found(NamedTuple):
    item: str
    part: int  # its best
    is_prominent: bool  # each word is in the title, or frequent


def index_rows(person: str, title: str, language: str, texts: Iterable[str]) -> list[dict[str, str]]:
    """The columns `text` and `terms` for the parts of one item."""
    titled = {stem(word, language) for word in indexed_words(title)}
    rows = []
    for part in texts:
        counts = Counter(stem(word, language) for word in indexed_words(part))
        frequent = [each for each, count in counts.items() if count >= FREQUENT]
        stems: dict[Where, Iterable[str]] = {
            "text": {*counts, *titled},
            "frequent": frequent,
            "title": titled,
        }
        terms = (_term(person, where, each) for where in stems for each in stems[where])
        rows.append({"text": part, "terms": " ".join(terms)})
    return rows


def parts_of(document: Document) -> list[str]:
    whole = "\n\n".join(map(plain_text, document.blocks)).replace("\0", "")
    return list(split_chunks(whole, PART_CHARACTERS))


def query_words(query: str) -> list[str]:
    """Less the commonest, unless there are no others."""
    words = list(dict.fromkeys(search_words(query)))
    common = stop_words("en") | COMMON_WORDS
    return ([word for word in words if word not in common] or words)[:MAX_QUERY_WORDS]


async def search(database: Database, person: str, query: str, *, every_word: bool) -> list[Found]:
    """Best first. Rare words count for more, and so do those in the title or used often."""
    part, words = library_parts.c, query_words(query)
    async with database.reading() as connection:
        counted = select(part.language, func.count()).filter_by(person=person).group_by(part.language)
        parts_in: dict[str, int] = dict((await connection.execute(counted)).all())
        if not (words and parts_in):
            return []
        if not database.file:  # it would guess that reading every part is quicker for a common term
            await connection.execute(text("SET LOCAL enable_seqscan = off"))

        def holding(word: str, where: Where) -> Select[Any]:
            stems = {stem(word, language) for language in parts_in}
            return _parts_with(database, [_term(person, where, each) for each in stems])

        counts = (select(func.count()).select_from(holding(word, "text").subquery()) for word in words)
        frequencies = (await connection.execute(select(*(each.scalar_subquery() for each in counts)))).one()
        if every_word and not all(frequencies):
            return []
        rarities = [math.log(1 + sum(parts_in.values()) / (1 + each)) for each in frequencies]
        postings = union_all(
            *(
                holding(word, where).add_columns(
                    literal(round(1000 * rarity * weight)).label("score"),
                    literal(int(where == "text")).label("words"),
                    literal(int(where != "text") << number).label("prominent"),
                )
                for number, (word, rarity) in enumerate(zip(words, rarities, strict=True))
                for where, weight in WEIGHTS.items()
            )
        ).subquery()
        score = func.sum(postings.c.score).label("score")
        best = select(postings.c.id, score, func.sum(postings.c.prominent.distinct()).label("prominent"))
        best = best.group_by(postings.c.id).having(func.sum(postings.c.words) >= len(words) * every_word)
        ranked = best.order_by(score.desc(), postings.c.id.desc()).limit(MAX_PARTS).subquery()
        rows = await connection.execute(
            select(part.item, part.id, ranked.c.prominent)
            .join_from(ranked, library_parts, part.id == ranked.c.id)
            .join(library_items, library_items.c.id == part.item)
            .where(library_items.c.person == person, library_items.c.removed.is_(None))
            .order_by(ranked.c.score.desc(), part.id.desc())
        )
    found: dict[str, Found] = {}
    for item, part_id, prominent in rows:
        found.setdefault(item, Found(item, part_id, prominent == 2 ** len(words) - 1))
    return list(found.values())


def _parts_with(database: Database, terms: list[str]) -> Select[Any]:
    """The ids of the parts that have any of these."""
    if database.file:
        index = table("full_text", column("rowid"), column("full_text"))
        return select(index.c.rowid.label("id")).where(index.c.full_text.op("MATCH")(" OR ".join(terms)))
    return select(library_parts.c.id).where(database.has_terms(library_parts.c.terms, " | ".join(terms)))


def _term(person: str, where: Where, word: str) -> str:
    return hashlib.blake2b(f"{person} {where} {word}".encode(), digest_size=5).hexdigest()
