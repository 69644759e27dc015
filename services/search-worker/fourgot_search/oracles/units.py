"""Unit conversion: "5 ft in cm", "3,5 km to miles", "5'10\" in m", "how many cups in a liter"."""

import asyncio
import math
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._numbers import AMOUNT, read_amount, show
from fourgot_search.oracles._unit_names import UNITS, Unit, find_unit, spell_out
from fourgot_search.oracles._upstream import Upstream

MAX_LENGTH = 100
SHOWN_DIGITS = 6
LINK = re.compile(r"(?=( (?:in|to|into|as) | ?(?:=|->|→) ?))")  # looks ahead, for "5 in in cm"
HOW_MANY = re.compile(r"how many (.+?) (?:(?:are |is )?(?:there )?in|is|are|per|make) (.+)")
MEASURE = re.compile(rf"(?:(-)?({AMOUNT}) ?|an? |one )?(\D.*)")
TWO_MEASURES = re.compile(rf"(\d+) ?([a-z]+|') ?(?:and )?({AMOUNT}) ?([a-z]+|\"|'')?")
SMALLER = {"ft": UNITS["in"], "st": UNITS["lb"], "lb": UNITS["oz"], "h": UNITS["min"], "min": UNITS["s"]}
OTHER_MEANING = {"oz": UNITS["fl oz"], "K": UNITS["km"]}  # "8 oz in ml", "5k in miles"

# Pint takes most of a second to load, and is not safe to share between threads.
_pint_thread = ThreadPoolExecutor(1)


class Measure(NamedTuple):
    amount: Fraction
    unit: Unit


class Conversion(NamedTuple):
    parts: list[Measure]  # two for "5 ft 10 in"
    target: Unit


def recognise(query: Query) -> Conversion | None:
    if len(query.text) > MAX_LENGTH or not (LINK.search(query.text) or HOW_MANY.match(query.text)):
        return None
    text = Query.read(spell_out(query.raw)).text
    if question := HOW_MANY.fullmatch(text):
        text = f"{question[2]} to {question[1]}"
    for link in LINK.finditer(text):
        target = find_unit(text[link.end(1) :].removesuffix(" and inches"))
        if target and (parts := _measures(text[: link.start()])) and parts[0].unit != target:
            return Conversion(parts, target)
    return None


def _measures(text: str) -> list[Measure]:
    try:
        if (one := MEASURE.fullmatch(text)) and (unit := find_unit(one[3])):
            return [Measure(read_amount(one[2] or "1") * (-1 if one[1] else 1), unit)]
        if (two := TWO_MEASURES.fullmatch(text)) and (unit := find_unit(two[2])):
            smaller = SMALLER.get(unit.symbol)
            if smaller and (two[4] in (None, "''") or find_unit(two[4]) == smaller):
                return [Measure(Fraction(two[1]), unit), Measure(read_amount(two[3]), smaller)]
    except ValueError:
        pass
    return []


async def answer(conversion: Conversion, params: Params, upstream: Upstream) -> InstantAnswer | None:
    return await asyncio.get_running_loop().run_in_executor(_pint_thread, _answer, conversion)


def _answer(conversion: Conversion) -> InstantAnswer | None:
    otherwise = Conversion(
        [Measure(amount, OTHER_MEANING.get(unit.symbol, unit)) for amount, unit in conversion.parts],
        OTHER_MEANING.get(conversion.target.symbol, conversion.target),
    )
    for parts, target in (conversion, otherwise):
        if (value := _convert(parts, target)) is not None:
            given = " ".join(f"{show(amount)} {unit.symbol}" for amount, unit in parts)
            text = f"{given} = {show(value, SHOWN_DIGITS)} {target.symbol}"
            return InstantAnswer(
                "units", text, note=_in_feet_and_inches(value) if target.symbol == "ft" else ""
            )
    return None


def _convert(parts: list[Measure], target: Unit) -> float | None:
    from pint import PintError

    try:
        first, *rest = (_registry().Quantity(float(amount), unit.pint) for amount, unit in parts)
        quantity = sum(rest, first)
        if {parts[0].unit.symbol, target.symbol} == {"US mpg", "l/100 km"}:
            quantity = 1 / quantity
        # To Pint, angles and bytes are both plain numbers; their root units still differ.
        if quantity.to_root_units().units != _registry().Quantity(1, target.pint).to_root_units().units:
            return None
        value = float(quantity.to(target.pint).magnitude)
    except (PintError, ArithmeticError):
        return None
    if not math.isfinite(value):
        return None
    # Subtracting a scale's offset leaves noise where zero should be.
    return round(value, 9) if target.pint.startswith("degree_") or target.pint == "kelvin" else value


def _in_feet_and_inches(feet: float) -> str:
    whole, tenths = divmod(round(Fraction(feet) * 120), 120)
    return f"{whole} ft {tenths / 10:g} in" if 0 < whole < 100 and tenths else ""


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    registry.define("international_acre = 4840 * yard ** 2")  # Pint's acre is the old survey one
    return registry


ORACLE = Oracle(recognise, answer)
