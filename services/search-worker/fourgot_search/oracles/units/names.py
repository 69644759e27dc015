"""What people call units.

Pint's own names will not do for telling a conversion from a query: it reads "2 weeks in us" as microseconds,
and would have to be loaded to dismiss "3 days in rome".
"""

import re
from typing import NamedTuple


class Unit(NamedTuple):
    symbol: str
    pint: str


# The symbol to show, Pint's name, and further spellings. Letter case and a plural "s" make no difference.
TABLE = """
    nm nanometer | µm micrometer um micron | mm millimeter | cm centimeter | dm decimeter | m meter
    km kilometer | in inch inches " | ft foot feet ' | yd yard | mi mile | nmi nautical_mile
    ly light_year lightyear | au astronomical_unit | pc parsec
    µg microgram ug mcg | mg milligram | g gram gramme | kg kilogram kilo | t metric_ton tonne
    oz ounce | lb pound | st stone | US_ton short_ton ton | ozt troy_ounce troy_oz | ct carat
    ml milliliter cc | cl centiliter | dl deciliter | l liter | tsp teaspoon | tbsp tablespoon
    US_fl_oz fluid_ounce fl_oz floz | US_cup cup | US_pt pint pt | US_qt quart qt
    UK_fl_oz imperial_fluid_ounce | UK_pt imperial_pint uk_pint | UK_gal imperial_gallon uk_gallon
    US_gal gallon gal us_gallon | bbl oil_barrel barrel | ha hectare | acre international_acre
    ns nanosecond | µs microsecond | ms millisecond | s second sec | min minute | h hour hr
    d day | wk week | mo month | yr year
    °C degree_Celsius c celsius celcius centigrade | °F degree_Fahrenheit f fahrenheit farenheit | K kelvin
    km/h kilometer_per_hour kph kmh kmph | mph mile_per_hour | kn knot kt
    N·m newton*meter newton_meter | ft·lbf foot_pound ft_lb ft-lb lb_ft lb-ft | mPa millipascal
    Pa pascal | hPa hectopascal | kPa kilopascal | MPa megapascal | bar bar | mbar millibar | psi psi
    atm atmosphere | mmHg mmHg | inHg inHg | torr torr | N newton | kN kilonewton | lbf force_pound
    mJ millijoule | J joule | kJ kilojoule | MJ megajoule | eV electron_volt | BTU Btu
    cal thermochemical_calorie small_calorie | cal calorie
    kcal kilocalorie food_calorie kilo_calorie dietary_calorie
    mWh milliwatt_hour | Wh watt_hour | kWh kilowatt_hour | MWh megawatt_hour | hp horsepower
    mW milliwatt | W watt | kW kilowatt | MW megawatt | GW gigawatt | PS metric_horsepower
    mHz millihertz | Hz hertz | kHz kilohertz | MHz megahertz | GHz gigahertz | ° degree deg | rad radian
    bit bit | kbit kilobit | Mbit megabit | Gbit gigabit | B byte | kB kilobyte | MB megabyte | GB gigabyte
    TB terabyte | PB petabyte | KiB kibibyte | MiB mebibyte | GiB gibibyte | TiB tebibyte
    Tbit terabit | Kibit kibibit | Mibit mebibit | Gibit gibibit
    bps bit/second | kbps kilobit/second | Mbps megabit/second | Gbps gigabit/second
    US_mpg mile/gallon mpg | UK_mpg mile/imperial_gallon | l/100_km centiliter/kilometer l/100km
"""
# Where letter case does make a difference.
BY_CASE = {
    "mW": "milliwatt", "mWh": "milliwatt hour", "mJ": "millijoule", "mPa": "millipascal", "Cal": "kcal",
    "mHz": "millihertz", "NM": "nmi", "Nm": "newton meter", "kBps": "kB/s", "KBps": "kB/s", "MBps": "MB/s",
    "GBps": "GB/s",
}  # fmt: skip
CASED = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(BY_CASE)})\b")
# A small b is a bit to someone who spells the symbols properly. To others, "mb" and "gb" are bytes.
BITS = re.compile(r"(?<![A-Za-z])([kKMGT]i?|)b\b")
MINDS_CASE = re.compile(r"(?<![A-Za-z])(?:(?:[KMGT]i?b|[kKMGT]?i?B)(?:ps)?|k?b/s|b)\b")
CARELESS_BYTES = re.compile(r"(?<![A-Za-z])[mgt]b\b")
DEGREES = re.compile(r"(?:° ?|deg(?:rees?)? )(?=[cfk])")
POWERS = {
    re.compile(r"(?:square|sq) ?(.+)|(.+?)(?:\^?2| squared)"): ("²", 2),
    re.compile(r"(?:cu|cubic) (.+)|(.+?)(?:\^?3| cubed)"): ("³", 3),
}
RATIO = re.compile(r"(.+?)(?: ?/ ?| per | an )(.+)")


def _by_spelling() -> dict[str, Unit]:
    units = {}
    for entry in re.split(r"[|\n]", TABLE.strip()):
        symbol, pint, *others = entry.split()
        for spelling in (symbol, pint, *others):
            # People type the micro sign, which normalising a query turns into a Greek mu.
            key = spelling.lower().replace("_", " ").replace("µ", "μ")
            units[key] = Unit(symbol.replace("_", " "), pint)
    return units


UNITS = _by_spelling()


def spell_out(typed: str) -> str:
    """`typed`, with the symbols written out that lower case would turn into others."""
    if typed.isupper() or (typed.islower() and " b" not in typed and "b/s" not in typed):
        return typed
    typed = CASED.sub(lambda symbol: BY_CASE[symbol[0]], typed)
    minds_case = MINDS_CASE.search(typed) and not CARELESS_BYTES.search(typed)
    return BITS.sub(r"\1bit", typed) if minds_case else typed


def find_unit(name: str) -> Unit | None:
    """The unit that `name`, in lower case, stands for: "lbs", "square metres", "km per hour"."""
    name = DEGREES.sub("", name.replace(".", "").replace("metre", "meter").replace("litre", "liter"))
    if unit := _power(name):
        return unit
    if (ratio := RATIO.fullmatch(name)) and (top := _power(ratio[1])) and (bottom := _power(ratio[2])):
        return Unit(f"{top.symbol}/{bottom.symbol}", f"({top.pint})/({bottom.pint})")
    return None


def _power(name: str) -> Unit | None:
    for pattern, (mark, exponent) in POWERS.items():
        if (match := pattern.fullmatch(name)) and (unit := _plain(match[1] or match[2])):
            return Unit(unit.symbol + mark, f"({unit.pint})**{exponent}")
    return _plain(name)


def _plain(name: str) -> Unit | None:
    return UNITS.get(name) or (UNITS.get(name.removesuffix("s")) if len(name) > 2 else None)
