"""The oracles that need no network, as a search meets them."""

import json
import re
import subprocess
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot.config import Config
from fourgot.config.oracles import OracleSettings
from fourgot.config.search import SearchSettings
from fourgot.errors import OperatorError
from fourgot.messages.search import Params
from fourgot_search.oracles import built_in, units
from fourgot_search.oracles._contract import Query
from fourgot_search.oracles._unit_names import UNITS
from fourgot_search.oracles._zones import _regions
from tests.harness import reference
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
}
ORDINARY = """
    9/11 | windows 11 | 24/7 | 7-11 | 50/50 | 20/20 | 1939-1945 | 2023-24 | 2024/25 | 2024-01-15
    12/25/2024 | 03/04 | 12/2025 | 555-1234 | 1-800-555-1234 | +1 555 123 4567 | (555) 123-4567
    +49 30 123456 | 90210-1234 | 978-3-16-148410-0 | 192.168.100.100/24 | 10.0.0.0/8 | 127.0.0.1 | 1.2.3
    python 3.12 | 4x4 | 2x4 | 1920x1080 | 0x80070005 | 42 | 3.14 | -5 | 100% | 18+ | 2027! | 5e | e | e-3
    pi 4 | raspberry pi 5 | c++ | c++ 20 | log4j | round 2 | max 3 | 7 of 9 | 1 of 2 | 4k | 401(k)
    501(c)(3) | catch-22 | f-16 | covid-19 | blink-182 | 5-10% | iphone 15 plus | 10 things to do
    2 weeks in us | 3 days in rome | 80 days in a year abroad | 1 day in pa | 5 kg in cm
    10 bytes to degrees | days in days | 7 years in tibet | 100 m in 10 s | back to school | c to rust
    real dollars | try php | php vs python | 100 dollars in 1950 | usd to usd | euro 2024 | time | time in
    time machine | time magazine | christmas time | adventure time | screen time | time travel | weather
    weather api | cold weather | weather tomorrow | weather near me | under the weather | md5
    md5 collision | sha256 vs sha512 | sha256 in python | md5 hash generator | sha1 is broken
    base64 encode | base64 decode online | url encode javascript | base64 image | base64 decode !!!
    hex color | html decode nothing | how to bake bread | 東京 天気予報 | rust programming
"""


async def consult(query, **oracles):
    return [
        answer async for answer in oracles_of(Config(search=OFFLINE, oracle=oracles)).consult(query, Params())
    ]


@pytest.mark.parametrize(("typed", "text"), ANSWERS.items())
async def test_they_take_what_people_type(typed, text):
    assert [answer.text for answer in await consult(typed)] == [text]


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


async def test_a_height_is_also_given_in_feet_and_inches():
    (answer,) = await consult("180 cm in feet and inches")
    assert (answer.text, answer.note) == ("180 cm = 5.90551 ft", "5 ft 10.9 in")


def test_pint_knows_every_unit():
    for unit in set(UNITS.values()):
        assert units._convert([units.Measure(2, unit)], unit) == pytest.approx(2), unit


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
        ("time in spain", "Spain", "Europe/Madrid"),
        ("utc now", "UTC", "UTC"),
    ],
)
async def test_the_time_in_a_place(typed, place, zone):
    (answer,) = await consult(typed)
    now = datetime.now(ZoneInfo(zone))
    assert answer.text in [f"{moment:%H:%M} in {place}" for moment in (now, now - timedelta(minutes=1))]
    assert zone in answer.note


async def test_a_wide_country_gets_one_clock_for_each_offset():
    (answer,) = await consult("time in the usa")
    assert {"New York", "Chicago", "Denver"} <= dict(answer.facts).keys()
    assert "Detroit" not in dict(answer.facts)
    (answer,) = await consult("time in australia")
    assert answer.facts[0][0] == "Sydney"


def test_every_named_zone_exists():
    assert all(ZoneInfo(zone) for zone in {zone for region in _regions().values() for zone in region.zones})


async def test_an_oracle_can_be_turned_off():
    assert await consult("1+1", calculator=OracleSettings(enabled=False)) == []


async def test_a_misspelt_oracle_is_named():
    with pytest.raises(OperatorError, match='did you mean "weather"'):
        await consult("", wether=OracleSettings())


PIECES = re.split(r"\s", "1 0 - , . / ' \" ° ² ½ e999 ٣ $ k in to time pm : weather md5 base64 usd eur utc")
QUERIES = st.one_of(
    st.text(max_size=40),
    st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join),
    st.builds(
        "{} {} to {}".format,
        st.lists(st.sampled_from(PIECES[:12]), max_size=5).map("".join),
        *[st.sampled_from([*UNITS, "c/s", "sq f", "usd", "eur"])] * 2,
    ),
)


@settings(max_examples=500)
@given(QUERIES)
def test_no_query_makes_an_oracle_fail(typed):
    query = Query.read(typed)
    questions = {name: oracle.recognise(query) for name, oracle in built_in().items()}
    if questions["units"]:
        units._answer(questions["units"])
