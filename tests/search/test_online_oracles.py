"""The oracles that ask an upstream. Open-Meteo's and Wiktionary's replies are made up."""

import asyncio
import random
import re
from contextlib import aclosing
from datetime import date, timedelta

import pytest
from aiohttp.web import json_response

from fourgot import keys
from fourgot.bus import Bus
from fourgot.config import Config
from fourgot.config.oracles import OracleSettings
from fourgot.config.search import SearchSettings
from fourgot.messages.search import Params, SearchRequest
from fourgot_search.oracles import built_in
from fourgot_search.oracles.units.names import UNITS
from fourgot_search.upstreams.client import Client
from tests.harness import RedisServer, reference
from tests.search.worker import oracles_of

RATES = "/stats/eurofxref/eurofxref-daily.xml"
SUMMARY = "/api/rest_v1/page/summary/"
TOWNS = [
    ("Paris", "Île-de-France", "France", "FR", "Europe/Paris", 2_138_551),
    ("Paris", "Texas", "United States", "US", "America/Chicago", 24_782),
    ("Jackson", "Mississippi", "United States", "US", "America/Chicago", 170_674),
    ("Jackson", "Michigan", "United States", "US", "America/Detroit", 33_133),
    ("Portland", "Oregon", "United States", "US", "America/Los_Angeles", 632_309),
    ("Portland", "Maine", "United States", "US", "America/New_York", 66_881),
    ("Charleston", "South Carolina", "United States", "US", "America/New_York", 132_609),
    ("Price", "Utah", "United States", "US", "America/Denver", 8_378),
    ("Pune", "Maharashtra", "India", "IN", "Asia/Kolkata", 3_124_458),
    ("Java", "South Dakota", "United States", "US", "America/Chicago", 130),
    ("Balloonville", "Ohio", "United States", "US", "America/New_York", 50_000),
]
FORECAST = {
    "current": {
        "temperature_2m": 11.6,
        "apparent_temperature": -0.2,
        "relative_humidity_2m": 81,
        "wind_speed_10m": 16.1,
        "weather_code": 61,
    },
    "daily": {
        "time": ["2026-12-25", "2026-12-26", "2026-12-27"],
        "weather_code": [3, 71, None],
        "temperature_2m_min": [5.0, -3.0, None],
        "temperature_2m_max": [12.4, 1.0, None],
    },
}
DEFINITION = "/api/rest_v1/page/definition/"
GIFT = {
    "en": [
        {
            "partOfSpeech": "Noun",
            "language": "English",
            "definitions": [
                {"definition": ""},
                {"definition": '<style>b{}</style>A <a href="/x">present</a> &amp; more.<ol><li>x</ol>'},
            ],
        },
        {"partOfSpeech": "Verb", "language": "English", "definitions": [{"definition": "To give."}]},
    ],
    "sv": [{"partOfSpeech": "Noun", "language": "Swedish", "definitions": [{"definition": "poison"}]}],
}


async def geocode(request):
    fields = ("name", "admin1", "country", "country_code", "timezone", "population")
    towns = [town for town in TOWNS if town[0].lower().startswith(request.query["name"])]
    found = [dict(zip(fields, town, strict=True), latitude=TOWNS.index(town), longitude=2) for town in towns]
    return json_response({"results": found} if found else {})


@pytest.fixture(scope="module")
def redis_server():
    with RedisServer() as server:
        yield server


@pytest.fixture
async def oracles(web, bus):
    """Makes an Oracles in which only the named ones may use the network."""
    captures = reference("data/captures")
    web.serve(RATES, (captures / "ecb/eurofxref-daily.xml").read_bytes(), "text/xml")
    web.serve("/w/api.php", (captures / "wikipedia/opensearch.json").read_bytes(), "application/json")
    web.serve(SUMMARY + "*", (captures / "wikipedia/summary.json").read_bytes(), "application/json")
    web.handle("/v1/search", geocode)
    web.serve("/v1/forecast", FORECAST)
    web.serve(DEFINITION + "gift", GIFT)
    web.requests.clear()
    await bus.redis.flushall()

    def make(*names, interval=0, timeout=30, bus=bus):
        settings = OracleSettings(base_url=web.url, min_interval_seconds=interval)
        search = SearchSettings(default_engines=False, timeout_seconds=timeout)
        return oracles_of(Config(search=search, oracle=dict.fromkeys(names, settings)), bus, client)

    async with Client(Config(search=SearchSettings(timeout_seconds=30))) as client:
        yield make


async def answers(oracles, query, language="all"):
    return [
        answer async for answer in oracles.consult(SearchRequest(query, params=Params(language=language)))
    ]


async def texts(oracles, query, language="all"):
    return [answer.text for answer in await answers(oracles, query, language)]


async def test_currency_takes_what_people_type_and_fetches_the_rates_once(oracles, web):
    expected = {
        "100 usd to eur": "100 USD = 91.14 EUR",
        "$100 in euros": "100 USD = 91.14 EUR",
        "100€ in $": "100 EUR = 109.72 USD",
        "How much is 1.234,50 EUR in Swiss francs?": "1234.5 EUR = 1213.64 CHF",
        "£2.5k to yen": "2500 GBP = 416624.12 JPY",
        "2 million yen in dollars": "2000000 JPY = 14939.07 USD",
        "50 gbp cad": "50 GBP = 83.27 CAD",
        "eur usd": "1 EUR = 1.10 USD",
        "INR/EUR exchange rate": "1 INR = 0.01111 EUR",
        "$100 cad to usd": "100 CAD = 74.75 USD",
        "100$ CAD in USD": "100 CAD = 74.75 USD",
        "how many dollars is 100 euros": "100 EUR = 109.72 USD",
        "100 euros is how many dollars?": "100 EUR = 109.72 USD",
        "how much is €100 worth in dollars": "100 EUR = 109.72 USD",
        "CA$100 to usd": "100 CAD = 74.75 USD",
        "a hundred dollars in euros": "100 USD = 91.14 EUR",
        "$1M in euros": "1000000 USD = 911410.86 EUR",
        "eurusd": "1 EUR = 1.10 USD",
    }
    for typed, text in expected.items():
        (answer,) = await answers(oracles("currency"), typed)
        assert answer.text == text
        assert answer.remarks[0].values["day"] == "2023-04-18"
    assert await texts(oracles("currency"), "1.000 euro in dollar", "de") == ["1000 EUR = 1097.20 USD"]
    assert len(web.requests) == 1


async def test_what_does_not_parse_is_not_kept(oracles, web, bus):
    web.serve(RATES, "<html><body>Down for maintenance</body></html>")
    assert await texts(oracles("currency"), "1 usd to eur") == []
    assert await bus.redis.keys(keys.cached("oracle:currency", "*")) == []


async def test_a_rate_limit_is_obeyed_by_every_worker(oracles, web, bus):
    web.serve(RATES, "", status=429, headers={"Retry-After": "900"})
    for _ in range(3):
        assert await texts(oracles("currency"), "1 usd to eur") == []
    assert len(web.requests) == 1
    assert 600 < await bus.redis.ttl(keys.suspension(f"oracle:currency@{web.address}")) <= 901


async def test_requests_are_paced_and_all_keys_expire(oracles, web, bus):
    for letter in "abcdefghij":
        await texts(oracles("wikipedia", interval=600), letter)
    assert len(web.requests) == 5
    assert min([await bus.redis.ttl(key) for key in await bus.redis.keys()]) > 0


async def test_without_default_engines_nothing_is_asked_unless_named(oracles, web):
    for query in ("1 usd to eur", "weather in paris", "time in pune", "moscow"):
        assert await texts(oracles(), query) == []
    assert web.requests == []


async def test_a_slow_oracle_delays_no_other_and_ends_at_the_deadline(oracles, web):
    web.serve("/w/api.php", "", delay=600)
    async with aclosing(oracles("wikipedia", timeout=600).consult(SearchRequest("sha1 abc"))) as coming:
        assert (await asyncio.wait_for(anext(coming), 20)).oracle == "hashes"
    assert await asyncio.wait_for(texts(oracles("wikipedia", timeout=0.1), "moscow"), 20) == []


async def test_losing_redis_costs_only_the_oracles_that_need_it(oracles):
    with RedisServer() as server:
        async with Bus(server.url) as lost:
            server.stop()
            assert await texts(oracles("wikipedia", bus=lost), "rot13 abc") == ["nop"]


async def test_weather(oracles, web):
    (answer,) = await answers(oracles("weather"), "What's the weather like in Paris today?")
    assert answer.text == "12 °C (53 °F), light rain in Paris, Île-de-France, France"
    assert dict(answer.facts) == {
        "Feels like": "0 °C",
        "Wind": "16 km/h",
        "Humidity": "81%",
        "Friday": "5 °C to 12 °C, overcast",
        "Saturday": "-3 °C to 1 °C, light snow",
    }
    assert web.seen("/v1/search")[0].query["name"] == "paris"


@pytest.mark.parametrize("typed", ["paris tx weather", "weather paris, texas", "forecast for Paris, USA"])
async def test_weather_follows_the_region(oracles, web, typed):
    assert await texts(oracles("weather"), typed) == [
        "53 °F (12 °C), light rain in Paris, Texas, United States"
    ]
    assert web.seen("/v1/forecast")[0].query["latitude"] == "1.0"


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("weather jackson, mi", "Jackson, Michigan"),
        ("jackson ms weather", "Jackson, Mississippi"),
        ("weather portland, me", "Portland, Maine"),
        ("Portland ME weather", "Portland, Maine"),
        ("weather portland, maine, usa", "Portland, Maine"),
        ("weather charleston south carolina", "Charleston, South Carolina"),
        ("paris forecast", "Paris, Île-de-France"),
        ("paris 7 day forecast", "Paris, Île-de-France"),
    ],
)
async def test_weather_finds_the_place_that_is_meant(oracles, typed, place):
    (text,) = await texts(oracles("weather"), typed)
    assert f" in {place}, " in text


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        ("weather paris tomorrow", "Tomorrow"),
        ("tomorrow's weather in Paris", "Tomorrow"),
        ("will it rain in paris tomorrow morning?", "Tomorrow"),
        ("what's the weather going to be like in paris in 1 day", "Tomorrow"),
        ("wetter morgen paris", "Tomorrow"),
        ("Wetter morgen in Paris", "Tomorrow"),
        ("météo à Paris demain", "Tomorrow"),
        ("¿qué tiempo hará mañana en Paris?", "Tomorrow"),
        ("Wetter in Paris am Wochenende", "Saturday"),
        ("el tiempo en Paris el próximo sábado", "Saturday"),
        ("weather in paris at the weekend", "Saturday"),
        ("weather in paris next saturday at 5pm", "Saturday"),
        ("paris weather on saturday", "Saturday"),
        ("weather in paris this weekend", "Saturday"),
    ],
)
async def test_weather_leads_with_the_day_that_was_asked_for(oracles, typed, day):
    (answer,) = await answers(oracles("weather"), typed)
    assert answer.text == f"{day}: -3 °C to 1 °C, light snow in Paris, Île-de-France, France"
    assert answer.facts[0] == ("Now", "12 °C (53 °F), light rain")


@pytest.mark.parametrize(
    ("typed", "name", "language"),
    [
        ("Wetter morgen in Köln", "köln", "de"),
        ("Wetter Frankfurt am Main", "frankfurt am main", "de"),
        ("météo à Aix-en-Provence", "aix-en-provence", "fr"),
        ("clima en Santo Domingo", "santo domingo", "es"),
        ("weather in london at the weekend", "london", "en"),
    ],
)
async def test_a_place_is_looked_up_whole_and_in_its_language(oracles, web, typed, name, language):
    await answers(oracles("weather"), typed)
    assert [web.seen("/v1/search")[0].query[field] for field in ("name", "language")] == [name, language]


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        ("usd to eur 100", 100),
        ("100 dólares a euros", 100),
        ("100 dollars en euros", 100),
        ("1.500 US-Dollar in Euro", 1500),
        ("dollar euro exchange rate", 1),
        ("Wechselkurs Dollar Euro", 1),
        ("Dollar Kurs", 1),
        ("Dollarkurs aktuell", 1),
        ("cours du dollar", 1),
        ("cotización del dólar", 1),
        ("dollar exchange rate", 1),
    ],
)
async def test_money_in_other_words(oracles, typed, amount):
    (text,) = await texts(oracles("currency"), typed)
    assert text.startswith(f"{amount} USD = ") and text.endswith(" EUR")


async def test_one_currency_is_given_in_the_reader_s_own(oracles):
    asked = oracles("currency")
    assert (await texts(asked, "Euro Kurs", "de-CH"))[0].endswith(" CHF")
    assert (await texts(asked, "Euro Kurs"))[0].endswith(" USD")
    for typed in ("PHP Kurs", "real exchange rate", "pound rate", "Konkurs"):
        assert await texts(asked, typed) == []


@pytest.mark.parametrize(
    ("typed", "asked"),
    [
        ("weather in paris next week", "2026-12-28"),
        ("paris weather on friday next week", "2027-01-01"),
        ("Wetter nächste Woche in Paris", "2026-12-28"),
        ("météo à Paris la semaine prochaine", "2026-12-28"),
        ("el tiempo en Paris la semana que viene", "2026-12-28"),
    ],
)
async def test_next_week_runs_from_its_monday(oracles, web, typed, asked):
    days = [str(date(2026, 12, 25) + timedelta(ahead)) for ahead in range(14)]
    daily = {name: values[:1] * 14 for name, values in FORECAST["daily"].items()} | {"time": days}
    weather = oracles("weather")
    web.serve("/v1/forecast", FORECAST | {"daily": daily})
    (answer,) = await answers(weather, typed)
    assert answer.weather.asked.date == asked
    assert [day.date for day in answer.weather.days] == days[3:10]


async def test_no_other_day_stands_in_for_one_with_no_forecast(oracles):
    assert await texts(oracles("weather"), "weather paris sunday") == []


@pytest.mark.parametrize("typed", ["define gift", "Define: GIFT", "what does “gift” mean?", "gift meaning"])
async def test_a_definition(oracles, typed):
    (answer,) = await answers(oracles("definitions"), typed)
    assert (answer.title, answer.text) == ("gift (noun)", "A present & more.")
    assert (answer.facts, answer.url) == ((("Verb", "To give."),), "https://en.wiktionary.org/wiki/gift")


async def test_a_definition_follows_the_language_and_needs_a_known_word(oracles, web):
    (answer,) = await answers(oracles("definitions"), "define gift", "sv")
    assert (answer.title, answer.text) == ("gift (Swedish noun)", "poison")
    assert await texts(oracles("definitions"), "define xqzt") == []
    web.requests.clear()
    for typed in (
        "high definition",
        "defined benefit",
        "#define max",
        "define a function in c for beginners",
    ):
        await texts(oracles("definitions"), typed)
    assert web.requests == []


@pytest.mark.parametrize(
    "typed", ["weather balloon", "java weather", "price forecast", "time in java", "time in a bottle"]
)
async def test_a_near_miss_or_a_hamlet_is_not_a_place(oracles, typed):
    assert await texts(oracles("weather", "time"), typed) == []


async def test_time_asks_the_geocoder_only_for_places_it_does_not_know(oracles, web):
    assert await texts(oracles("time"), "time in tokyo")
    assert web.requests == []
    (answer,) = await answers(oracles("time"), "time in pune")
    assert answer.text.endswith("in Pune, Maharashtra, India")
    assert "UTC+05:30" in answer.remarks[0].values["zone"]


async def test_the_wikipedia_panel(oracles, web):
    web.serve("/w/api.php", ["moscow", ["Moscow Metro", "Moscow"], [], []])
    (answer,) = await answers(oracles("wikipedia"), "MOSCOW", "de-AT")
    assert (answer.title, answer.note, answer.panel) == ("Moscow", "Capital and largest city of Russia", True)
    assert answer.text.startswith("Moscow is the capital")
    assert answer.url == "https://de.wikipedia.org/wiki/Moscow"
    assert answer.image.startswith("https://upload.wikimedia.org/")
    assert web.requests[-1].path == SUMMARY + "Moscow"


async def test_the_panel_needs_the_title_itself(oracles, web):
    assert await texts(oracles("wikipedia"), "rust programming") == []
    assert await texts(oracles("wikipedia"), "rust programming language")
    assert web.requests[-1].path == SUMMARY + "Rust_(programming_language)"


async def test_there_is_no_panel_for_a_disambiguation(oracles, web):
    web.serve(SUMMARY + "*", {"type": "disambiguation", "title": "Robust", "extract": "It may refer to:"})
    assert await texts(oracles("wikipedia"), "robust programming") == []


async def test_wikipedia_is_not_asked_about_what_cannot_be_a_title(oracles, web):
    for query in (
        "how to tie a tie",
        "rust site:docs.rs",
        '"a phrase"',
        "jaguar -car",
        "2 * 2",
        "a b c d e f",
    ):
        await texts(oracles("wikipedia"), query)
    assert web.requests == []


EXAMPLES = """
    2 + 2 | 20 is what percent of 80 | 5 ft in cm | how many cups in 2 liters | $ 5 usd to eur | 255 in hex
    md5 abc | base64 decode YQ== | 3 pm utc+2 to ist | time in pune | weather paris , tx tomorrow
    define gift | uuid v7 | days between 1/2/2025 and 3 may | 9 days after 9999-12-25
    rust programming language
"""
ODD_WORDS = re.split(" ", """ 1 0 - , . / ' " ° ² ½ e999 ٣ $ k in to 1.000 99999 1/0 c/s pm half a""")


async def test_no_query_makes_an_oracle_fail(oracles, caplog):
    chance, asked, answered = random.Random(0), oracles(*built_in()), set()
    for example in re.split(r"[|\n]", EXAMPLES.strip()) * 25:
        words = example.split()
        for _ in range(chance.randrange(3)):
            words[chance.randrange(len(words))] = chance.choice(chance.choice([ODD_WORDS, [*UNITS]]))
        found = await answers(asked, " ".join(words), chance.choice(["all", "de", "en-US"]))
        answered |= {answer.oracle for answer in found}
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
    assert answered == built_in().keys()
