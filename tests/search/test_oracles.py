"""The oracles that need no network, as a search meets them."""

import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest
from babel.numbers import get_decimal_symbol

from fourgot.config import Config
from fourgot.config.oracles import OracleSettings
from fourgot.config.search import SearchSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import Params, SearchRequest
from fourgot_gateway.notices import word
from fourgot_search.oracles import built_in, time, units
from fourgot_search.oracles._contract import Query
from fourgot_search.oracles._reading import languages
from fourgot_search.oracles.calculator.tool import calculate
from fourgot_search.oracles.time.zones import _regions, clock
from fourgot_search.oracles.units.names import UNITS
from tests.harness import reference
from tests.harness.support import ROOT
from tests.search.worker import oracles_of

OFFLINE = SearchSettings(default_engines=False, timeout_seconds=60)

ANSWERS = {
    "15% of 80": "15% of 80 = 12",
    "5 ft in cm": "5 ft = 152.4 cm",
    "3,5 km in miles": "3.5 km = 2.1748 mi",
    "Convert 10KG to lbs": "10 kg = 22.0462 lb",
    "5 in in cm": "5 in = 12.7 cm",
    "254 mm in in": "254 mm = 10 in",
    "5'10\" in cm": "5 ft 10 in = 177.8 cm",
    "5’10” to m": "5 ft 10 in = 1.778 m",
    "6 foot 2 in cm": "6 ft 2 in = 187.96 cm",
    "11 stone 4 lbs in kg": "11 st 4 lb = 71.6676 kg",
    "100 f to c": "100 °F = 37.7778 °C",
    "32°F in °C": "32 °F = 0 °C",
    "-40 degrees celsius to fahrenheit": "-40 °C = -40 °F",
    "300k in c": "300 K = 26.85 °C",
    "1½ cups to ml": "1.5 US cup = 354.882 ml",
    "3/4 tsp in ml": "0.75 tsp = 3.69669 ml",
    "8 oz in ml": "8 US fl oz = 236.588 ml",
    "8 oz in grams": "8 oz = 226.796 g",
    "1 uk gallon in litres": "1 UK gal = 4.54609 l",
    "how many ounces in a pound?": "1 lb = 16 oz",
    "how many seconds are in 2 days": "2 d = 172800 s",
    "km to miles": "1 km = 0.621371 mi",
    "60 mph in km/h": "60 mph = 96.5606 km/h",
    "10 m/s -> kilometres per hour": "10 m/s = 36 km/h",
    "50 m² to sq ft": "50 m² = 538.196 ft²",
    "2 cubic meters in liters": "2 m³ = 2000 l",
    "1 acre = m2": "1 acre = 4046.86 m²",
    "1 GiB in MB": "1 GiB = 1073.74 MB",
    "100 mbps to mb/s": "100 Mbps = 12.5 MB/s",
    "30 mpg in l/100km": "30 US mpg = 7.84049 l/100 km",
    "100 Mb in MB": "100 Mbit = 12.5 MB",
    "2 gb in mb": "2 GB = 2000 MB",
    "5 mW to W": "5 mW = 0.005 W",
    "5 MW to kW": "5 MW = 5000 kW",
    "5k in miles": "5 km = 3.10686 mi",
    "1 kWh in kJ": "1 kWh = 3600 kJ",
    "180 degrees in radians": "180 ° = 3.14159 rad",
    "500 µg in mg": "500 µg = 0.5 mg",
    "1,500 metres in feet": "1500 m = 4921.26 ft",
    "2 million seconds in days": "2000000 s = 23.1481 d",
    "10 pounds in kg": "10 lb = 4.53592 kg",
    "md5 hello": "5d41402abc4b2a76b9719d911017c592",
    'md5 ""': "d41d8cd98f00b204e9800998ecf8427e",
    "SHA-1 of abc": "a9993e364706816aba3e25717850c26c9cd0d89d",
    "sha256 “abc”": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    "sha3-224 abc": "e642824c3f8cf24ad09234ee7d3c766fc9a3a5168d0c94ad73b46fdf",
    "base64 encode Hello, World": "SGVsbG8sIFdvcmxk",
    'base64 "python"': "cHl0aG9u",
    "decode base64 Y2Fmw6k": "café",
    "urlencode a b&c/é": "a%20b%26c%2F%C3%A9",
    "url decode a%20b": "a b",
    "hex decode 68 69": "hi",
    "html encode <b>": "&lt;b&gt;",
    "rot13 Uryyb": "Hello",
    "255 in hex": "255 = 0xff",
    "0b1010 to decimal": "0b1010 = 10",
    "3pm utc in tokyo": "15:00 in UTC is 00:00 in Tokyo",
    "9:30 IST to Nepal time": "09:30 in IST is 09:45 in Nepal",
    "12am jst in utc": "00:00 in JST is 15:00 in UTC",
    "12:00 bst to utc": "12:00 in BST is 11:00 in UTC",
    "3pm edt to utc": "15:00 in EDT is 19:00 in UTC",
    "12:00 utc to cest": "12:00 in UTC is 14:00 in CEST",
    "noon AEDT in GMT": "12:00 in AEDT is 01:00 in GMT",
    "9.30 a.m. pacific daylight time to utc": "09:30 in Pacific Daylight is 16:30 in UTC",
    "what time is 1500 utc in utc+5:30": "15:00 in UTC is 20:30 in UTC+05:30",
    "when it is 8am in gmt-3 what time is it in tokyo": "08:00 in UTC-03:00 is 20:00 in Tokyo",
    "10am aest to utc": "10:00 in AEST is 00:00 in UTC",
    "convert 3pm from edt to utc": "15:00 in EDT is 19:00 in UTC",
    "12:00bst → utc": "12:00 in BST is 11:00 in UTC",
    "15:00 amman to utc": "15:00 in Amman is 12:00 in UTC",
    "3pm edt utc": "15:00 in EDT is 19:00 in UTC",
    "3 pm EDT": "15:00 in EDT is 19:00 in UTC",
    "15h cest to utc": "15:00 in CEST is 13:00 in UTC",
    "12:00:00 west to utc": "12:00 in WEST is 11:00 in UTC",
    "800 b/s in bps": "800 bit/s = 800 bps",
    "500 kb/s in kbps": "500 kbit/s = 500 kbps",
    "8 b in B": "8 bit = 1 B",
    "1 mHz in Hz": "1 mHz = 0.001 Hz",
    "100 nm to ft-lbs": "100 N·m = 73.7562 ft·lbf",
    "half a cup in ml": "0.5 US cup = 118.294 ml",
    "five miles in km please": "5 mi = 8.04672 km",
    "convert 5 from miles to km": "5 mi = 8.04672 km",
    "how many km does 5 miles equal": "5 mi = 8.04672 km",
    "5 miles is equal to how many km": "5 mi = 8.04672 km",
    "750-250-125": "750-250-125 = 375",
    "1,000 days after 2024-01-01": "Sunday, 27 September 2026",
    "12 inch cm": "12 in = 30.48 cm",
    "50 Mb/s in Mbps": "50 Mbit/s = 50 Mbps",
    "50 MB/s in Mbps": "50 MB/s = 400 Mbps",
    "50 MBps to Mbps": "50 MB/s = 400 Mbps",
    "1 Gb in bytes": "1 Gbit = 125000000 B",
    "500 Mb in gb": "500 MB = 0.5 GB",
    "Convert 2000 kb to bytes": "2000 kB = 2000000 B",
    "50000 mWh to Wh": "50000 mWh = 50 Wh",
    "10 NM in km": "10 nmi = 18.52 km",
    "2000 calories in kj": "2000 kcal = 8368 kJ",
    "8368 kJ to cal": "8368 kJ = 2000 kcal",
    "2000 small calories in kj": "2000 cal = 8.368 kJ",
    "1 calorie in joules": "1 cal = 4.184 J",
    "10km miles": "10 km = 6.21371 mi",
    "70 f celsius": "70 °F = 21.1111 °C",
    "5 miles is how many km": "5 mi = 8.04672 km",
    "5 miles equals how many km?": "5 mi = 8.04672 km",
    "how much is 5 miles in km": "5 mi = 8.04672 km",
    "how far is 5 miles in km": "5 mi = 8.04672 km",
    "feet in a mile": "1 mi = 5280 ft",
    "kg to lbs converter": "1 kg = 2.20462 lb",
    "1,000 in hex": "1,000 = 0x3e8",
    "2026-1985": "2026-1985 = 41",
    "2000/12": "2000/12 ≈ 166.666666667",
    "2000-25": "2000-25 = 1975",
    "1000-250-100": "1000-250-100 = 650",
    "10000-2500": "10000-2500 = 7500",
    "1000/10/5": "1000/10/5 = 20",
    "50/2000": "50/2000 = 0.025",
    "250x120": "250x120 = 30000",
    "20 is what percent of 80": "20 is 25% of 80",
    "What percentage of 80 is 20?": "20 is 25% of 80",
    "what % is 20 of 80": "20 is 25% of 80",
    "20 out of 80 as a percentage": "20 is 25% of 80",
    "20/80 in percent": "20 is 25% of 80",
    "20 is 25% of what": "20 is 25% of 80",
    "percent change from 80 to 100": "From 80 to 100 is a change of 25%",
    "20% of what is 80": "80 is 20% of 400",
    "20% less than 80": "80 - 20% is 64",
    "0.25 as a percent": "0.25 is 25%",
    "0x10 + 1": "0x10 + 1 = 17",
    "increase 80 by 15%": "80 + 15% is 92",
    "days between 2024-01-15 and 2024-03-01": "46 days from 15 January 2024 to 1 March 2024",
    "How many days from Sept. 3rd, 2025 to the 1st of January 2026?": (
        "120 days from 3 September 2025 to 1 January 2026"
    ),
    "days between 25/12/2024 and 1/2/2025": "38 days from 25 December 2024 to 1 February 2025",
    "days between 1 march and christmas 2025": "299 days from 1 March 2025 to 25 December 2025",
    "1.1.2024 to 2.1.2024 in days": "1 day from 1 January 2024 to 2 January 2024",
    "90 days after 2024-01-01": "Sunday, 31 March 2024",
    "2024-03-01 - 2 weeks": "Friday, 16 February 2024",
    "2024-03-01 - 2024-01-01": "60 days from 1 January 2024 to 1 March 2024",
    "weeks between Monday, 1 Jan 2024 and 1.3.24": "8 weeks and 4 days from 1 January 2024 to 1 March 2024",
    "what day of the week was 1 jan 2000": "Saturday, 1 January 2000",
    "6 ÷ ½": "6 ÷ (1/2) = 12",
    "6/½": "6/ (1/2) = 12",
    "¾^2": "(3/4)^2 = 0.5625",
    "3/4 divided by 1/2": "3/4 divided by (1/2) = 1.5",
    "3/4 / 1/2": "3/4 / (1/2) = 1.5",
    "9^½": "9^(1/2) = 3",
    "2 to the power of 1/2": "2 to the power of (1/2) ≈ 1.41421356237",
    "3/4 squared": "(3/4) squared = 0.5625",
    "square root of 1/4": "square root of (1/4) = 0.5",
    "sqrt 9 + 16": "sqrt (9) + 16 = 19",
    "2^10/4": "2^10/4 = 256",
    "10% off 20% off 100": "10% off (20% off 100) = 72",
    "1/2 off 1/2 off 100": "(1/2) off (1/2) off 100 = 25",
    "3 x 20% off 50": "3 x (20% off 50) = 120",
    "15% 80": "15% of 80 = 12",
    "1 1/2 + 2 1/4": "(1 + 1/2) + (2 + 1/4) = 3.75",
    "2½ * 2": "(2 + 1/2) * 2 = 5",
    "half of 350": "(1/2) of 350 = 175",
    "two thirds of 90": "(2/3) of 90 = 60",
    "two plus two": "2 plus 2 = 4",
    "what is twenty one times three": "21 times 3 = 63",
    "twenty five miles in km": "25 mi = 40.2336 km",
    "one and a half cups in ml": "1.5 US cup = 354.882 ml",
    "6ft2 in cm": "6 ft 2 in = 187.96 cm",
    "6ft2 in m2": "6 ft² = 0.557418 m²",
    "75 kg in stones and pounds": "75 kg = 11 st 11.3 lb",
    "3.4 kg to lb oz": "3.4 kg = 7 lb 7.9 oz",
    "180 cm in feet and inches": "180 cm = 5 ft 10.9 in",
    "km to miles 5": "5 km = 3.10686 mi",
    "sha256(abc)": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    "what is the md5 of hello": "5d41402abc4b2a76b9719d911017c592",
    "12 Meilen in km": "12 mi = 19.3121 km",
    "3.500 Meter in Kilometern": "3500 m = 3.5 km",
    "wie viele Zentimeter sind 3,5 Zoll": "3.5 in = 8.89 cm",
    "20 Grad Celsius in Fahrenheit": "20 °C = 68 °F",
    "3.500 mal 2": "3500 * 2 = 7000",
    "was ist zwölf geteilt durch vier": "12 / 4 = 3",
    "20 Prozent von 80": "20 % of 80 = 16",
    "wie viel Prozent sind 20 von 80": "20 is 25% of 80",
    "die Hälfte von 350": "(1/2) of 350 = 175",
    "Wurzel aus 144": "sqrt 144 = 12",
    "Tage zwischen 1. März 2025 und Weihnachten 2025": "299 days from 1 March 2025 to 25 December 2025",
    "15 Uhr UTC in Tokio": "15:00 in UTC is 00:00 in Tokyo",
    "5 Fuß in cm": "5 ft = 152.4 cm",
    "30 Grad in Fahrenheit": "30 °C = 86 °F",
    "50 square metres in square feet": "50 m² = 538.196 ft²",
    "12 : 4": "12 ÷ 4 = 3",
    "1m80 in inches": "1 m 80 cm = 70.8661 in",
    "50% off 30 + 5": "(50% off 30) + 5 = 20",
    "3 cuillères à soupe en ml": "3 tbsp = 44.3603 ml",
    "20 % de 80": "20 % of 80 = 16",
    "combien font vingt et un fois deux": "21 * 2 = 42",
    "vingt pour cent de 80": "20 % of 80 = 16",
    "10 pouces en centimètres": "10 in = 25.4 cm",
    "combien de grammes dans une livre": "1 lb = 453.592 g",
    "jours entre le 1er mars 2025 et le 2 mars 2025": "1 day from 1 March 2025 to 2 March 2025",
    "5 km en m": "5 km = 5000 m",
    "¿cuánto es 10 entre 4?": "10 / 4 = 2.5",
    "raíz cuadrada de 81": "sqrt 81 = 9",
    "6 pies a metros": "6 ft = 1.8288 m",
    "cuantos kilometros son 5 millas": "5 mi = 8.04672 km",
    "qué día fue el 1 de enero de 2000": "Saturday, 1 January 2000",
}
ORDINARY = """
    9/11 | windows 11 | 24/7 | 7-11 | 50/50 | 20/20 | 1939-1945 | 2023-24 | 2024/25 | 2024-01-15 | 12/25/2024
    03/04 | 12/2025 | 555-1234 | 1-800-555-1234 | +1 555 123 4567 | (555) 123-4567 | +49 30 123456
    90210-1234 | 978-3-16-148410-0 | 192.168.100.100/24 | 10.0.0.0/8 | 127.0.0.1 | 1.2.3 | python 3.12 | 4x4
    2x4 | 1920x1080 | 0x80070005 | 42 | 3.14 | -5 | 100% | 18+ | 2027! | 5e | e | e-3 | pi 4 | raspberry pi 5
    c++ | c++ 20 | log4j | round 2 | max 3 | 7 of 9 | 1 of 2 | 4k | 401(k) | 501(c)(3) | catch-22 | f-16
    covid-19 | blink-182 | 5-10% | iphone 15 plus | 10 things to do | 2 weeks in us | 3 days in rome
    80 days in a year abroad | 1 day in pa | 5 kg in cm | 10 bytes to degrees | days in days
    7 years in tibet | 100 m in 10 s | back to school | c to rust | real dollars | try php | php vs python
    100 dollars in 1950 | usd to usd | euro 2024 | time | time in | time machine | time magazine
    christmas time | adventure time | screen time | time travel | weather | weather api | cold weather
    weather tomorrow | weather near me | under the weather | md5 | md5 collision | sha256 vs sha512
    sha256 in python | md5 hash generator | sha1 is broken | base64 encode | base64 decode online
    url encode javascript | base64 image | base64 decode !!! | hex color | html decode nothing
    how to bake bread | 東京 天気予報 | rust programming | 4 day week | 40 hour weeks | 12 oz cup | 4k pc
    5 ft 10 in | $100 cad | €100 usd to gbp | 2023/2024 | 1939-45 | 2024-12 | 31-10-20 | 25-12-2024
    2024/12/25 | 1800-123-456 | 123-45-6789 | 4-4-2 | 5-3-1 | 1366x768 | london to paris
    london to paris time | 1945 berlin to moscow | time in utc+20 | uuid vs ulid | guide | days of our lives
    28 days later | days between 30 feb 2024 and 1 may 2024 | days to die | 5 days from | weather for me
    tomorrow never dies | 2x+3 | $5 + €3 | 800-123-456 | 98765-43210 | 0xdeadbeef | what is a uuid
    8 hours a day | 100 dollars a pound | pst in canada | pst to pdf | 5 pt to ct | 3 am chicago | 7-10 days
    1-(800)-555-1234 | 415/555-2671 | 800-555-1234 x12 | 1/5/2024-1/6/2024
    9^1/2 | 6/2(1+2) | 1/2pi | 15 % 80 | 10% + 100 | one plus 12 | twenty one pilots | half life | one of two
    three times a lady | drei tage in rom | die zeit | 3 jours à paris | hora de aventura
    tiempo de cocción 20 min
"""


def remarks(answer):
    return " ".join(map(word, answer.remarks))


async def consult(query, language="all", **oracles):
    return [
        answer
        async for answer in oracles_of(Config(search=OFFLINE, oracle=oracles)).consult(
            SearchRequest(query, params=Params(language=language))
        )
    ]


@pytest.mark.parametrize(("typed", "text"), ANSWERS.items())
async def test_they_take_what_people_type(typed, text):
    answers = await consult(typed)
    assert [answer.text for answer in answers] == [text]
    assert answers[0].line is None or word(answers[0].line).split()[-1] == text.split()[-1]
    remarks(answers[0])  # each has its words


async def test_a_language_is_understood_after_its_decimal_mark_was_looked_up():
    languages._names.cache_clear()
    assert get_decimal_symbol("fr") == ","
    (answer,) = await consult("5 kilomètres en mètres", "fr")
    assert re.search(r"= 5\D?000 m", answer.text)


async def test_the_difference_between_two_cities_needs_no_word_between_them():
    for typed in ("time difference london new york", "Zeitunterschied London New York"):
        (answer,) = await consult(typed)
        assert re.fullmatch(r"[\d:]+ in London is [\d:]+ in New York", answer.text)


@pytest.mark.parametrize("typed", ["3pm tomorrow est to london", "tomorrow at 3pm est in london"])
async def test_an_hour_may_be_on_another_day(typed):
    moment = time.recognise(Query.read(typed)).moment
    assert (moment.date() - datetime.now(clock("America/New_York")).date()).days == 1 and moment.hour == 15


async def test_the_readers_locale_says_how_they_write_numbers():
    oracles = oracles_of(Config(search=OFFLINE))
    for locale, text in (("de-DE", "3500 + 3,5 = 3503.5"), ("en-US", "3.500 + 3,5 = 7")):
        assert [each.text async for each in oracles.consult(SearchRequest("3.500 + 3,5", locale=locale))] == [
            text
        ]


@pytest.mark.parametrize("typed", [query.strip() for query in re.split(r"[|\n]", ORDINARY.strip())])
async def test_they_stay_silent_on_ordinary_queries(typed, caplog):
    assert await consult(typed) == []
    assert not caplog.records
    assert [built_in()[name].recognise(Query.read(typed)) for name in ("currency", "weather")] == [None, None]


async def test_they_stay_silent_on_real_questions():
    (file,) = reference("data/questions").glob("*.json")
    paragraphs = [
        paragraph for article in json.loads(file.read_text())["data"] for paragraph in article["paragraphs"]
    ]
    questions = [asked["question"] for paragraph in paragraphs for asked in paragraph["qas"]]
    assert len(questions) == 612
    assert [question for question in questions if await consult(question)] == []


@pytest.mark.parametrize(
    ("typed", "language", "text"),
    [
        ("1.000 km in m", "de", "1000 km = 1000000 m"),
        ("1.000 km in m", "en", "1 km = 1000 m"),
        ("1.000 km in m", "de-CH", "1 km = 1000 m"),
        ("1,500 kg in g", "fr", "1.5 kg = 1500 g"),
        ("1.5 kg in g", "de", "1.5 kg = 1500 g"),
        ("2.500 Mb in MB", "pt-BR", "2500 Mbit = 312.5 MB"),
        ("1.000 * 3", "es", "1000 * 3 = 3000"),
        ("max(1,200)", "de", "max(1,200) = 200"),
        ("1.000 in hex", "it", "1000 = 0x3e8"),
        ("1.000.000 in hex", "de", "1.000.000 = 0xf4240"),
        ("1.000 + 1", "xx-nonsense", "1.000 + 1 = 2"),
        ("days between 1/2/2025 and 1/3/2025", "en-GB", "28 days from 1 February 2025 to 1 March 2025"),
        ("days between 1/2/2025 and 1/3/2025", "en-US", "1 day from 2 January 2025 to 3 January 2025"),
    ],
)
async def test_numbers_and_dates_are_read_by_the_language(typed, language, text):
    assert [answer.text for answer in await consult(typed, language)] == [text]


async def test_a_calorie_is_explained():
    (food,), (small,) = await consult("2000 calories in kj"), await consult("5 cal to J")
    assert "calorie of food" in remarks(food) and "small calories" in remarks(small)


async def test_the_research_tool_converts_too():
    assert await calculate("5 ft to cm") == "5 ft = 152.4 cm"
    assert await calculate("6 * 7") == "42"
    assert (await calculate("5 kg to cm")).startswith("error: ")


@pytest.mark.parametrize(("typed", "version"), [("uuid", 4), ("Generate a random GUID", 4), ("uuid v7", 7)])
async def test_each_uuid_is_new(typed, version):
    first, second = [UUID(answer.text) for _ in range(2) for answer in await consult(typed)]
    assert first != second and first.version == version


async def test_days_are_counted_from_today():
    today = datetime.now(UTC).date()
    (until,) = await consult(f"how many days until {today + timedelta(10):%d %B}")
    (since,) = await consult(f"days since {today - timedelta(10):%b %d}")
    (ago,) = await consult("10 days ago")
    assert until.text.startswith("10 days from") and since.text.startswith("10 days from")
    assert ago.text.startswith(f"{today - timedelta(10):%A}, ")


@pytest.mark.parametrize("typed", ["what time is it", "What's the time?", "current time", "today's date"])
async def test_with_no_place_the_time_is_utc_beside_world_clocks(typed):
    (answer,) = await consult(typed)
    assert answer.text.endswith(" UTC") and "Tokyo" in dict(answer.facts)


@pytest.mark.parametrize(
    "typed",
    ["edt to ist", "EDT vs IST", "time difference between edt and india", "time difference edt india"],
)
async def test_two_zones_are_compared_now(typed):
    (answer,) = await consult(typed)
    assert re.fullmatch(r"\d\d:\d\d in EDT is \d\d:\d\d in (IST|India)", answer.text)
    assert "9.5 h ahead of UTC-04:00" in remarks(answer)


async def test_a_question_about_the_date_leads_with_the_date():
    (answer,) = await consult("what day is it in tokyo")
    assert re.fullmatch(r"\w+day, \d+ \w+ \d{4} in Tokyo", answer.text)


async def test_in_summer_a_standard_times_name_is_answered_with_the_summer_one():
    question = time.recognise(Query.read("3pm est to utc"))
    texts = [
        (
            await time.answer(
                question._replace(moment=question.moment.replace(month=month, day=9)), Params(), None
            )
        ).text
        for month in (1, 7)
    ]
    assert texts == ["15:00 in EST is 20:00 in UTC", "15:00 in EDT is 19:00 in UTC"]


async def test_a_height_is_also_given_in_feet_and_inches():
    (answer,) = await consult("180 cm in feet")
    assert (answer.text, remarks(answer)) == ("180 cm = 5.90551 ft", "5 ft 10.9 in")


def test_pint_knows_every_unit():
    for unit in set(UNITS.values()):
        assert units._value([units.Measure(2, unit)], unit) == pytest.approx(2), unit


def test_an_ordinary_query_does_not_load_pint():
    script = """if True:
        import sys
        from fourgot_search.oracles import Query, built_in
        assert not built_in()["units"].recognise(Query.read("3 days in rome"))
        assert "pint" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("typed", "place", "zone"),
    [
        ("time in tokyo", "Tokyo", "Asia/Tokyo"),
        ("What time is it in São Paulo?", "Sao Paulo", "America/Sao_Paulo"),
        ("current time in india", "India", "Asia/Kolkata"),
        ("nyc time now", "New York", "America/New_York"),
        ("local time in the UK right now", "UK", "Europe/London"),
        ("time san francisco", "San Francisco", "America/Los_Angeles"),
        ("what is the time in Europe/Berlin", "Europe/Berlin", "Europe/Berlin"),
        ("quelle heure est-il à Tokyo", "Tokyo", "Asia/Tokyo"),
        ("Wie spät ist es in Moskau?", "Moscow", "Europe/Moscow"),
        ("¿Qué hora es en Nueva York?", "New York", "America/New_York"),
        ("heure au Japon", "Japan", "Asia/Tokyo"),
        ("time in spain", "Spain", "Europe/Madrid"),
        ("utc now", "UTC", "UTC"),
        ("time in utc+2", "UTC+02:00", "UTC+02:00"),
        ("GMT -5 time now", "UTC-05:00", "UTC-05:00"),
    ],
)
async def test_the_time_in_a_place(typed, place, zone):
    (answer,) = await consult(typed)
    now = datetime.now(clock(zone))
    assert answer.text in [f"{moment:%H:%M} in {place}" for moment in (now, now - timedelta(minutes=1))]
    assert zone in remarks(answer)


async def test_a_wide_country_gets_one_clock_for_each_offset():
    (answer,) = await consult("time in the usa")
    assert {"New York", "Chicago", "Denver"} <= dict(answer.facts).keys()
    assert "Detroit" not in dict(answer.facts)
    (answer,) = await consult("time in australia")
    assert answer.facts[0][0] == "Sydney"


def test_every_named_zone_exists():
    assert all(clock(zone) for zone in {zone for region in _regions().values() for zone in region.zones})


async def test_an_oracle_can_be_turned_off():
    assert await consult("1+1", calculator=OracleSettings(enabled=False)) == []


async def test_a_misspelt_oracle_is_named():
    with pytest.raises(OperatorError, match='did you mean "weather"'):
        await consult("", wether=OracleSettings())


def test_the_oracle_in_the_manual_works_once_its_file_is_there(tmp_path):
    package = shutil.copytree(ROOT / "services/search-worker/fourgot_search", tmp_path / "fourgot_search")
    section = (ROOT / "docs/contributing.md").read_text().partition("## Adding an oracle")[2]
    example = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    (package / "oracles/length.py").write_text(example)
    program = """if True:
        import asyncio
        from fourgot_search.oracles import Query, built_in
        oracle = built_in()["length"]
        print(asyncio.run(oracle.answer(oracle.recognise(Query.read("Count letters a bc")), None, None)).text)
    """
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "3 letters\n"
