"""The words of a plain question about a table, in English, German, French and Spanish, without accents."""

import re

from fourgot_research.tables.query import Comparison, Operation


def _set(words: str) -> set[str]:
    return set(words.split())


def _any_of(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{phrases})(?!\S)")


# Where a question has several, as in "the highest total", the first counts.
OPERATIONS: dict[Operation, re.Pattern[str]] = {
    "max": _any_of(
        r"largest|biggest|highest|greatest|max|maximum|most(?: expensive)?|dearest|longest|heaviest"
        r"|(?:gross|hoch|teuer|meis)s?te[nmrs]?|plus (?:grande?|elevee?|chere?|gros)|mayor|maxim[oa]"
        r"|mas (?:alt|car)[oa]|mas grande"
    ),
    "min": _any_of(
        r"smallest|lowest|least(?: expensive)?|min|minimum|fewest|cheapest|shortest|lightest"
        r"|(?:klein|niedrig|gering|billig|wenig)ste[nmrs]?|plus (?:petite?|basse|bas)|moins chere?|menor"
        r"|minim[oa]|mas (?:baj|barat|pequen)[oa]"
    ),
    "mean": _any_of(r"average|avg|mean|durchschnitt\w*|mittelwert|moyen(?:ne)?|promedio|medi[oa]"),
    "count": _any_of(r"how many|number of|count|wie ?viele|anzahl|nombre d[e]?|combien d[e]?|cuant[oa]s"),
    "sum": _any_of(
        r"totals?|sum|add(?:s|ed)? up|altogether|how much|summe|(?:ins)?gesamt|gesamt(?:summe|betrag)"
        r"|wie ?viel|somme|totale|combien|suma|cuanto"
    ),
}
COMPARISONS: dict[Comparison, re.Pattern[str]] = {
    ">=": _any_of(">=|at least|since|mindestens|seit|au moins|depuis|al menos|desde"),
    "<=": _any_of("<=|at most|up to|until|hochstens|bis|au plus|hasta"),
    ">": _any_of(
        ">|over|above|(?:more|greater|larger|higher|bigger) than|exceed(?:s|ing)?|after|uber|mehr als|nach"
        "|plus de|apres|mas de|despues de"
    ),
    "<": _any_of(
        "<|under|below|(?:less|fewer|smaller|lower) than|before|unter|weniger als|vor|moins de|avant"
        "|menos de|antes de"
    ),
}
OPPOSITES: dict[Comparison, Comparison] = {"=": "!=", "!=": "=", ">": "<=", ">=": "<", "<": ">=", "<=": ">"}
OF_TIME = _any_of(
    "since|until|after|before|seit|bis|nach|vor|depuis|apres|avant|desde|hasta|(?:despues|antes) de"
)
BY = _any_of("by|per|each|every|pro|je|nach|par|por")
WHICH = _any_of(r"which|what|welche[mnr]?|quel|que")
OR = _any_of("or|oder|ou")
RANGE_START = _any_of("between|from|zwischen|von|entre|desde")
RANGE_MIDDLE = _any_of("and|to|until|through|und|bis|et|y|hasta")
MOST = _any_of("(?:most|least|fewest)(?! expensive)|meisten|wenigsten")
MOST_ROWS = _any_of("(?:most|fewest) (?:rows|entries|records|items|orders|invoices|transactions)")
LOOK_ALIKES = re.compile(r"\bdo(?:es)? .* mean$|(?<=\w)(?<!\bthe)(?<!\btotal) number of\b")
MONTH = _any_of("month|monat|mois|mes")
YEAR = _any_of("year|jahr|annee|ano")
COUNTED = re.compile(rf"{OPERATIONS['count'].pattern} (\w+(?:s|en))\b")
IDENTIFIER = re.compile(
    r"^#$|(?<![^\W_])(?:id|no|nr|num|ref|code|zip|postcode|plz|phone|year|jahr|annee|ano|sku)\W*$"
    r"|\w[ _]?(?:number|nummer|#)$|^(?:invoice|order|row)$"
)

NEGATIONS = _set("not no non except excluding without nicht ohne ausser kein keine pas sauf sans excepto sin")
YES = _set("yes y true x ✓ ✔ ja wahr oui vrai si")
NO = _set("no n false nein falsch non faux")
BEFORE_MONTH = _set("in for of during and or total from to")
DATE_NAMES = _set("date datum fecha month monat mois mes")
# Stop words that would change the figure if they were passed over.
MEANINGFUL = NEGATIONS | _set("""
    or oder ou over under before after between through than more up each other uber unter vor nach zwischen
    bis seit erste ersten zweite letzte letzten heute jahr avant apres entre depuis premier dernier antes
    despues desde hasta primer ultimo hoy
""")
# In a bank statement, these mean only the rows of one sign.
DIRECTIONS = _set("""
    bought charge charged cost earn earned expense paid pay payment purchase sale sell sold spend spending
    spent ausgaben ausgegeben depense gastado gasto
""")
# Words for the table, and for any row or amount of it.
FILLERS = DIRECTIONS | _set("""
    across all amount bill calculate column combined come compute csv data different distinct document
    entries entry figure file find get give got grand invoice item just know line list listed made make
    marked need number one order overall please pls thanks hi record row sheet show spreadsheet still table
    tell transaction unique us value want whole work worth yet betrag betragt datei eintrage hoch posten
    spalte tabelle wert zeilen colonne ligne montant tableau valeur columna fila importe tabla valor
""")
