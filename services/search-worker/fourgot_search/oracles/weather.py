"""The weather now and in the next days, from Open-Meteo: "weather in oslo", "austin tx forecast"."""

import re
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json

from fourgot.messages.notices import notice
from fourgot.messages.search import InstantAnswer, Params, Weather, WeatherDay
from fourgot_search.engines import Request
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.days import DAYS_AHEAD, day_named, take_day
from fourgot_search.oracles._reading.places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream

FORECAST = "https://api.open-meteo.com/v1/forecast"
SITE = "https://open-meteo.com/"
DAYS = 14  # so that all of "next week" is there on a Monday
SHOWN_DAYS = 7
MAX_LENGTH = 120
MIN_POPULATION = 1000  # some hamlet is named after almost every word
CITY_POPULATION = 50_000
MILES_PER_KILOMETER = 0.621371

WEATHER = r"(?:weather(?: forecast| like)?:?|погода)"
MAY_BE_ASKED = re.compile(rf"{WEATHER}|forecast|temp|\bit\b")  # quicker than the patterns below
QUESTIONS = (
    re.compile(
        rf"(?:(?:how is|how's|what will) the |current )?"
        rf"(?:{WEATHER}(?:(?: going to)? be(?: like)?)?(?: (?:in|at|for|of))?"
        r"|temp(?:erature)? in|forecast (?:for|in)|how (?:hot|cold|warm) (?:is it|will it be) in"
        r"|(?:will it|is it(?: going to)?) (?:(?:rain|snow)(?:ing)?|be (?:sunny|hot|cold|warm|windy)) in)"
        rf" ({PLACE_NAME})"
    ),
    re.compile(rf"({PLACE_NAME}) {WEATHER}"),
)
# Sales, Price and Body are towns too, so these words alone take a city.
VAGUE = re.compile(rf"({PLACE_NAME}) (?:forecast|temperature|temp)|(?:forecast|temperature) ({PLACE_NAME})")
NEXT_WEEK = re.compile(r"\b(?:(?:for|in|over|the) )*next week(?:'?s)?\b")
# Times that change nothing: the answer has all the days, and none by the hour.
ANY_TIME = re.compile(
    r"\b(?:(?:for|on|at|in|this|the) )*(?:(?:right )?now|week|(?:next )?\d\d?[ -]days?|hourly"
    r"|morning|afternoon|evening|night|noon|\d\d?(?::\d\d)? ?[ap]m)(?:'?s)?\b"
)
NOT_A_PLACE = re.compile(
    r"\b(?:local|(?:^|near |around |for |show |tell |give )me|my|next|last|yesterday|forecast|radar|maps?"
    r"|apps?|api|channel|stations?|alerts?|report|warnings?|cold|hot|bad|good|fair|severe|extreme|stormy"
    r"|^(?:in|at|for|of)$|space|winter|summer|under|sweater|vs"
    r"|in (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*$)\b"
)

# The World Meteorological Organization's weather codes.
CONDITIONS = {
    (0,): "clear", (1,): "mostly clear", (2,): "partly cloudy", (3,): "overcast", (45, 48): "fog",
    (51, 53, 55): "drizzle", (56, 57, 66, 67): "freezing rain", (61,): "light rain", (63,): "rain",
    (65,): "heavy rain", (71,): "light snow", (73, 77): "snow", (75,): "heavy snow", (80, 81, 82): "showers",
    (85, 86): "snow showers", (95,): "thunderstorm", (96, 99): "thunderstorm with hail",
}  # fmt: skip


class Current(Struct):
    temperature_2m: float
    apparent_temperature: float
    relative_humidity_2m: float
    wind_speed_10m: float
    weather_code: int


class Daily(Struct):
    time: list[date]
    weather_code: list[int | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]


class Forecast(Struct):
    current: Current
    daily: Daily


class WeatherQuestion(NamedTuple):
    place: str
    day: str  # empty for now
    is_next_week: bool
    min_population: int
    language: str  # the reader's, which tells their units


def recognise(query: Query) -> WeatherQuestion | None:
    if len(query.text) > MAX_LENGTH or not MAY_BE_ASKED.search(query.text):
        return None
    text, day = take_day(query.text)
    text, is_next_week = NEXT_WEEK.subn(" ", text)
    text = " ".join(ANY_TIME.sub(" ", text).split()).strip(",")
    for pattern in (*QUESTIONS, VAGUE):
        if (asked := pattern.fullmatch(text)) and not NOT_A_PLACE.search(place := asked[1] or asked[2]):
            population = CITY_POPULATION if pattern is VAGUE else MIN_POPULATION
            day = "" if day in ("today", "tonight") else day
            return WeatherQuestion(place, day, bool(is_next_week), population, query.language)
    return None


async def answer(question: WeatherQuestion, params: Params, upstream: Upstream) -> InstantAnswer | None:
    if not (
        place := await find_place(question.place, params, upstream, min_population=question.min_population)
    ):
        return None
    query = {
        "latitude": str(place.latitude),
        "longitude": str(place.longitude),
        "current": ",".join(Current.__struct_fields__),
        "daily": "weather_code,temperature_2m_min,temperature_2m_max",
        "timezone": "auto",
        "forecast_days": str(DAYS),
    }
    forecast = await upstream.read(
        Request(FORECAST, query), lambda reply: json.decode(reply.text, type=Forecast)
    )
    language = question.language
    american = language.endswith("-US") or (language in ("", "all", "en") and place.country_code == "US")
    weather = _weather(str(place), forecast, american)
    first = forecast.daily.time[0]
    if question.is_next_week:
        first = day_named("next monday", first)
    if question.day or question.is_next_week:
        wanted = day_named(question.day, first) if question.day else first
        weather.asked = next((day for day in weather.days if day.date == str(wanted)), None)
        if not weather.asked:
            return None
    shown = [day for day in weather.days if day.date >= str(first)]
    weather.days = [day for at, day in enumerate(shown) if at < SHOWN_DAYS or day is weather.asked]
    text, facts = _in_english(weather, DAYS_AHEAD.get(question.day) == 1 or question.day == "in 1 day")
    remarks = (notice("weather-by-open-meteo"),)
    return InstantAnswer("weather", text, url=SITE, facts=tuple(facts), remarks=remarks, weather=weather)


def _weather(place: str, forecast: Forecast, american: bool) -> Weather:
    def degrees(celsius: float, fahrenheit: bool = american) -> int:
        return round(celsius * 1.8 + 32 if fahrenheit else celsius)

    now, daily, wind = forecast.current, forecast.daily, forecast.current.wind_speed_10m
    unit, other = ("°F", "°C") if american else ("°C", "°F")
    days = zip(
        daily.time, daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max, strict=True
    )
    return Weather(
        place=place,
        unit=unit,
        degrees=degrees(now.temperature_2m),
        in_other_unit=f"{degrees(now.temperature_2m, not american)} {other}",
        sky=_sky(now.weather_code),
        feels_like=degrees(now.apparent_temperature),
        wind=f"{wind * MILES_PER_KILOMETER:.0f} mph" if american else f"{wind:.0f} km/h",
        humidity=round(now.relative_humidity_2m),
        days=[
            WeatherDay(str(day), _sky(code), degrees(low), degrees(high))
            for day, code, low, high in days
            if low is not None and high is not None
        ],
    )


def _in_english(weather: Weather, is_tomorrow: bool) -> tuple[str, list[tuple[str, str]]]:
    """The answer's line and rows, for programs and models."""

    def row(day: WeatherDay) -> tuple[str, str]:
        span = f"{day.low} {weather.unit} to {day.high} {weather.unit}"
        return f"{date.fromisoformat(day.date):%A}", ", ".join(filter(None, (span, day.sky)))

    now = ", ".join(
        filter(None, (f"{weather.degrees} {weather.unit} ({weather.in_other_unit})", weather.sky))
    )
    days = [row(day) for day in weather.days if day is not weather.asked]
    if weather.asked:
        name, outlook = row(weather.asked)
        name = "Tomorrow" if is_tomorrow else name
        return f"{name}: {outlook} in {weather.place}", [("Now", now), *days]
    details = [
        ("Feels like", f"{weather.feels_like} {weather.unit}"),
        ("Wind", weather.wind),
        ("Humidity", f"{weather.humidity}%"),
    ]
    return f"{now} in {weather.place}", details + days


def _sky(code: int | None) -> str:
    return next((words for codes, words in CONDITIONS.items() if code in codes), "")


ORACLE = Oracle(recognise, answer, network="always", translated=True)
