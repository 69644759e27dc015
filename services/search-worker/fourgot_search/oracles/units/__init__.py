"""Unit conversion: "5 ft in cm", "3,5 km to miles", "5'10\" in m", "how many cups in a liter"."""

import asyncio
import math
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.conversions import Reading, readings
from fourgot_search.oracles._reading.numbers import AMOUNT, read_amount, show
from fourgot_search.oracles._upstream import Upstream
from fourgot_search.oracles.units.names import UNITS, Unit, find_unit, spell_out

SHOWN_DIGITS = 6
MEASURE = re.compile(rf"(?:(-|minus )?({AMOUNT}) ?)?(\D.*)")
TWO_MEASURES = re.compile(rf"(\d+) ?([a-z]+|') ?(?:and )?({AMOUNT}) ?([a-z]+|\"|'')?")
TWO_UNITS = re.compile(r"([a-z]+)(?: and | ?[&+,] ?| )([a-z]+)")
SMALLER = {
    "ft": UNITS["in"],
    "st": UNITS["lb"],
    "lb": UNITS["oz"],
    "h": UNITS["min"],
    "min": UNITS["s"],
    "m": UNITS["cm"],
}
# As in "8 oz in ml", "5k in miles" and "100 nm in ft lb".
OTHER_MEANING = {"oz": UNITS["fl oz"], "K": UNITS["km"], "nm": UNITS["newton meter"]}
OTHER_SCALE = {"°F": UNITS["celsius"], "°C": UNITS["fahrenheit"]}
NOT_A_TARGET = {"in", "pc", "au", "pa", "st", "pt", "ct", "cc", "d", "h", "k", "s", "t"}  # without "to"
BESIDE_FOOD = {"kJ", "MJ", "Wh", "kWh"}
REMARKS = {
    "cal": notice("these-are-small-calories"),
    "kcal": notice("a-kilocalorie-is-the-calorie-of-food"),
    **dict.fromkeys(("mo", "yr"), notice("a-year-is-an-average-one")),
    **{f"{size}B/s": notice("this-is-in-bytes", unit=f"{size}B/s", bits=f"{size}bit/s") for size in "kMG"},
}

# Pint takes most of a second to load, and is not safe to share between threads.
_pint_thread = ThreadPoolExecutor(1)


class Measure(NamedTuple):
    amount: Fraction
    unit: Unit


class Conversion(NamedTuple):
    parts: list[Measure]  # two for "5 ft 10 in"
    target: Unit
    in_two_parts: bool = False  # the target and the unit below it, as in "stones and pounds"
    otherwise: list[Measure] | None = None  # if `parts` make no sense: "6ft2" may not be an area


def recognise(query: Query) -> Conversion | None:
    spelled = spell_out(query.raw)
    text = query.text if spelled == query.raw else Query.read(spelled, query.language).text
    for reading in readings(text):
        target, in_two_parts = _target(reading.target)
        parts, *others = (target and _measures(reading.source)) or [[]]
        if not (target and parts and (reading.is_linked or _is_plain(reading))):
            continue
        if parts[0].unit.symbol == "°" and target.symbol in OTHER_SCALE:  # "30 degrees in fahrenheit"
            parts = [parts[0]._replace(unit=OTHER_SCALE[target.symbol])]
        if parts[0].unit != target or in_two_parts or len(parts) > 1:
            return _with_food_calories(Conversion(parts, target, in_two_parts, *others))
    return None


def _target(text: str) -> tuple[Unit | None, bool]:
    if unit := find_unit(text):
        return unit, False
    two = TWO_UNITS.fullmatch(text)
    if (
        two
        and (unit := find_unit(two[1]))
        and unit.symbol in SMALLER
        and SMALLER[unit.symbol] == find_unit(two[2])
    ):
        return unit, True
    return None, False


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


def _measures(text: str) -> list[list[Measure]]:
    """Each way to read `text` as a quantity."""
    found = []
    with suppress(ValueError):
        if (one := MEASURE.fullmatch(text)) and (unit := find_unit(one[3])):
            found.append([Measure(read_amount(one[2] or "1") * (-1 if one[1] else 1), unit)])
        if (two := TWO_MEASURES.fullmatch(text)) and (unit := find_unit(two[2])):
            smaller = SMALLER.get(unit.symbol)
            is_square_metres = unit.symbol == "m" and len(two[3]) == 1  # unlike "1m80"
            if smaller and not is_square_metres and (two[4] in (None, "''") or find_unit(two[4]) == smaller):
                found.append([Measure(Fraction(two[1]), unit), Measure(read_amount(two[3]), smaller)])
    return found


async def answer(conversion: Conversion, params: Params, upstream: Upstream) -> InstantAnswer | None:
    return await convert(conversion)


async def convert(conversion: Conversion) -> InstantAnswer | None:
    return await asyncio.get_running_loop().run_in_executor(_pint_thread, _answer, conversion)


def _answer(conversion: Conversion) -> InstantAnswer | None:
    parts, target, in_two_parts, otherwise = conversion
    other_meanings = (
        [Measure(amount, OTHER_MEANING.get(unit.symbol, unit)) for amount, unit in parts],
        OTHER_MEANING.get(target.symbol, target),
    )
    for given, unit in ((parts, target), (otherwise or parts, target), other_meanings):
        if (value := _value(given, unit)) is None:
            continue
        result = (
            _in_two_parts(value, unit)
            if in_two_parts and value > 0
            else f"{show(value, SHOWN_DIGITS)} {unit.symbol}"
        )
        text = " ".join(f"{show(amount)} {its.symbol}" for amount, its in given) + f" = {result}"
        remarks = [REMARKS[symbol] for symbol in REMARKS if symbol in (given[0].unit.symbol, unit.symbol)][:1]
        if unit.symbol in ("ft", "st") and not in_two_parts and 1 < value < 100 and round(value, 2) % 1:
            remarks = [notice("figures", text=_in_two_parts(value, unit))]
        return InstantAnswer("units", text, line=notice("figures", text=text), remarks=tuple(remarks))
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


def _in_two_parts(value: float, unit: Unit) -> str:
    smaller = SMALLER[unit.symbol]
    tenths_in_one = round(10 * (_value([Measure(Fraction(1), unit)], smaller) or 0))
    whole, tenths = divmod(round(Fraction(value) * tenths_in_one), tenths_in_one)
    return f"{whole} {unit.symbol} {tenths / 10:g} {smaller.symbol}"


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    registry.define("international_acre = 4840 * yard ** 2")  # Pint's acre is the old survey one
    return registry


ORACLE = Oracle(recognise, answer, translated=True)
