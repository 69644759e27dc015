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
from fourgot_search.oracles._reading.conversions import Reading, readings
from fourgot_search.oracles._reading.numbers import AMOUNT, read_amount, show
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.units.names import UNITS, Unit, find_unit, spell_out

SHOWN_DIGITS = 6
MEASURE = re.compile(rf"(?:(-|minus )?({AMOUNT}) ?)?(\D.*)")
TWO_MEASURES = re.compile(rf"(\d+) ?([a-z]+|') ?(?:and )?({AMOUNT}) ?([a-z]+|\"|'')?")
SMALLER = {"ft": UNITS["in"], "st": UNITS["lb"], "lb": UNITS["oz"], "h": UNITS["min"], "min": UNITS["s"]}
# As in "8 oz in ml", "5k in miles" and "100 nm in ft lb".
OTHER_MEANING = {"oz": UNITS["fl oz"], "K": UNITS["km"], "nm": UNITS["newton meter"]}
NOT_A_TARGET = {"in", "pc", "au", "pa", "st", "pt", "ct", "cc", "d", "h", "k", "s", "t"}  # without "to"
BESIDE_FOOD = {"kJ", "MJ", "Wh", "kWh"}
NOTES = {
    "cal": "These are small calories. The calorie of food is a kilocalorie (kcal), 1000 of them.",
    "kcal": "A kilocalorie is the calorie of food. For a thousandth of it, write “small calories”.",
    "mo": "A month is a twelfth of 365.25 days.",
    "yr": "A year is 365.25 days.",
} | {f"{size}B/s": f"{size}B/s is in bytes. For bits, write {size}bit/s." for size in "kMG"}

# Pint takes most of a second to load, and is not safe to share between threads.
_pint_thread = ThreadPoolExecutor(1)


class Measure(NamedTuple):
    amount: Fraction
    unit: Unit


class Conversion(NamedTuple):
    parts: list[Measure]  # two for "5 ft 10 in"
    target: Unit


def recognise(query: Query) -> Conversion | None:
    spelled = spell_out(query.raw)
    text = query.text if spelled == query.raw else Query.read(spelled, query.language).text
    for reading in readings(text):
        target = find_unit(reading.target.removesuffix(" and inches"))
        parts = _measures(reading.source) if target else []
        if target and parts and parts[0].unit != target and (reading.is_linked or _is_plain(reading)):
            return _with_food_calories(Conversion(parts, target))
    return None


def _is_plain(reading: Reading) -> bool:
    """Whether two units side by side ask for a conversion: "10 km miles" does, "4 day week" does not."""
    source, target = reading.source.lstrip("0123456789.,- "), reading.target
    if target in NOT_A_TARGET or _is_singular(target):
        return False
    return not (_is_singular(source) and _is_singular(target.removesuffix("s")))  # "40 hour weeks"


def _is_singular(name: str) -> bool:
    return name in UNITS and UNITS[name].pint == name


def _with_food_calories(conversion: Conversion) -> Conversion:
    """Beside kilojoules, as on a packet, a calorie is a kilocalorie."""
    (amount, source), target = conversion.parts[0], conversion.target
    if source == UNITS["cal"] and target.symbol in BESIDE_FOOD:
        return Conversion([Measure(amount, UNITS["food calorie"])], target)
    if target == UNITS["cal"] and source.symbol in BESIDE_FOOD:
        return conversion._replace(target=UNITS["food calorie"])
    return conversion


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
    return await convert(conversion)


async def convert(conversion: Conversion) -> InstantAnswer | None:
    return await asyncio.get_running_loop().run_in_executor(_pint_thread, _answer, conversion)


def _answer(conversion: Conversion) -> InstantAnswer | None:
    otherwise = Conversion(
        [Measure(amount, OTHER_MEANING.get(unit.symbol, unit)) for amount, unit in conversion.parts],
        OTHER_MEANING.get(conversion.target.symbol, conversion.target),
    )
    for parts, target in (conversion, otherwise):
        if (value := _value(parts, target)) is not None:
            given = " ".join(f"{show(amount)} {unit.symbol}" for amount, unit in parts)
            text = f"{given} = {show(value, SHOWN_DIGITS)} {target.symbol}"
            note = next((NOTES[unit] for unit in NOTES if unit in (parts[0].unit.symbol, target.symbol)), "")
            return InstantAnswer(
                "units", text, note=_in_feet_and_inches(value) if target.symbol == "ft" else note
            )
    return None


def _value(parts: list[Measure], target: Unit) -> float | None:
    from pint import PintError

    try:
        first, *rest = (_registry().Quantity(float(amount), unit.pint) for amount, unit in parts)
        quantity = sum(rest, first)
        symbols = {parts[0].unit.symbol, target.symbol}
        if "l/100 km" in symbols and symbols & {"US mpg", "UK mpg", "km/l"}:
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
