"""Money at the European Central Bank's reference rates: "100 usd to eur", "$5k in yen"."""

import re
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.engines import Request, Response
from fourgot_search.engines._fields import main_country
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.conversions import readings
from fourgot_search.oracles._reading.numbers import AMOUNT, read_amount, show
from fourgot_search.oracles._upstream import Upstream

RATES = "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-daily.xml"
RATES_PAGE = "https://www.ecb.europa.eu/stats/eurofxref/"
KEEP_SECONDS = 3600  # new rates come once every working day

# The bank's currencies, and what people call them. A plural "s" makes no difference.
TABLE = """
    EUR € euro | USD $ us$ dollar us_dollar american_dollar buck | JPY ¥ yen japanese_yen
    GBP £ pound british_pound sterling pound_sterling quid | CHF franc swiss_franc franken
    CNY yuan rmb renminbi chinese_yuan | AUD a$ au$ australian_dollar aussie_dollar aud_dollar
    CAD c$ ca$ canadian_dollar canadian cad_dollar | NZD nz$ new_zealand_dollar nz_dollar
    HKD hk$ hong_kong_dollar hk_dollar | SGD s$ singapore_dollar | INR ₹ rs rupee indian_rupee
    KRW ₩ won korean_won | BRL r$ real reais brazilian_real | MXN mexican_peso | PHP ₱ philippine_peso
    SEK swedish_krona swedish_kronor | NOK norwegian_krone norwegian_kroner | DKK danish_krone danish_kroner
    ISK icelandic_krona | PLN zł zloty złoty | CZK kč koruna czech_koruna | HUF forint | RON leu lei
    BGN lev leva | TRY ₺ lira turkish_lira | ILS ₪ shekel | ZAR rand | THB ฿ baht | IDR rupiah | MYR ringgit
"""
CODES = {
    name.lower().replace("_", " "): names[0]
    for names in map(str.split, re.split(r"[|\n]", TABLE.strip()))
    for name in names
}
CURRENCY = "|".join(map(re.escape, sorted(CODES, key=len, reverse=True)))
SIGN = "|".join(re.escape(name) for name in CODES if not name.isalpha() and len(name) <= 3)
MONEY = re.compile(
    rf"(?:(?P<before>{CURRENCY}) ?(?=[\d.]))?(?:(?P<amount>{AMOUNT}(?:k|m|bn)?) ?)?"
    rf"(?:(?:(?:{SIGN}) ?)??(?P<after>{CURRENCY})s?)?"
)
TARGET = re.compile(rf"(?:the )?({CURRENCY})s?")
PAIR = re.compile(r"([a-z]{3})(?: ?(/) ?| )?([a-z]{3})")
ABOUT_THE_RATE = re.compile(
    r"^(?:exchange|conversion) rates? (?:(?:of|for|between) (?:the )?)?| (?:exchange |conversion )?rates?$"
)
NAMED_PAIR = re.compile(rf"({CURRENCY})s?(?: and | ?[-/] ?| )({CURRENCY})s?")
# With no second currency, these are other things: "real exchange rate", or "PHP Kurs", which is a course.
NOT_ALONE = {"real", "php", "cad", "try"}
# Other currencies share these signs, as in "$100 cad".
SHARED_SIGNS = {"$": {"USD", "AUD", "CAD", "NZD", "HKD", "SGD", "MXN", "BRL"}, "¥": {"JPY", "CNY"}}


class Exchange(NamedTuple):
    amount: Fraction
    source: str
    target: str


def recognise(query: Query) -> Exchange | None:
    text, asks_for_rate = ABOUT_THE_RATE.subn("", query.text.removesuffix(" today").removesuffix(" now"))
    if asks_for_rate and (pair := NAMED_PAIR.fullmatch(text)):
        text = f"{pair[1]} to {pair[2]}"
    elif "exchange rate" in query.text and (one := TARGET.fullmatch(text)) and one[1] not in NOT_ALONE:
        return _in_own_money(CODES[one[1]], query.language)
    if (pair := PAIR.fullmatch(text)) and (pair[2] or {"eur", "usd"} & {*pair.groups()}):  # not "try php"
        text = f"{pair[1]} to {pair[3]}"
    for reading in readings(text):
        target = TARGET.fullmatch(reading.target)
        money = target and MONEY.fullmatch(reading.source)
        if not (target and money and (source := _source(money))):
            continue
        # "$100 cad" is one sum, and no question.
        is_one_sum = not (reading.is_linked or money["after"]) and CODES[target[1]] in SHARED_SIGNS.get(
            money["before"], ()
        )
        if source != CODES[target[1]] and not is_one_sum:
            with suppress(ValueError):
                amount = re.sub(r"m$", " million", money["amount"] or "1")
                return Exchange(read_amount(amount), source, CODES[target[1]])
    return None


def _in_own_money(source: str, locale: str) -> Exchange:
    """The reader's own currency is given in dollars, and the dollar in euros."""
    from babel.numbers import get_territory_currencies

    language, _, region = locale.replace("all", "en").partition("-")
    own = get_territory_currencies(region or main_country(language) or "US")
    target = next(code for code in (*own, "USD", "EUR") if code != source)
    return Exchange(Fraction(1), source, target)


def _source(money: re.Match[str]) -> str | None:
    before, after = CODES.get(money["before"]), CODES.get(money["after"])
    if before and after and after not in SHARED_SIGNS.get(money["before"], {before}):
        return None
    return after or before


async def answer(exchange: Exchange, params: Params, upstream: Upstream) -> InstantAnswer | None:
    date, per_euro = await upstream.read(Request(RATES), _parse, keep_seconds=KEEP_SECONDS)
    amount, source, target = exchange
    if source not in per_euro or target not in per_euro:
        return None
    rate = per_euro[target] / per_euro[source]
    text = f"{show(amount)} {source} = {_money(amount * rate)} {target}"
    remark = notice("exchange-rate", rate=f"1 {source} = {show(rate, 5)} {target}", day=date)
    return InstantAnswer(
        "currency", text, url=RATES_PAGE, line=notice("figures", text=text), remarks=(remark,)
    )


def _parse(response: Response) -> tuple[str, dict[str, Fraction]]:
    (day,) = response.xml.iterfind(".//{*}Cube[@time]")
    rates = {cube.attrib["currency"]: Fraction(cube.attrib["rate"]) for cube in day}
    return day.attrib["time"], {"EUR": Fraction(1), **rates}


def _money(value: Fraction) -> str:
    return f"{float(value):.2f}" if 1 <= value < 10**13 else show(value, 4)


ORACLE = Oracle(recognise, answer, network="always", translated=True)
