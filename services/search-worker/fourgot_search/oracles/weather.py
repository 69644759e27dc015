"""The weather now and in the next days, from Open-Meteo: "weather in oslo", "austin tx forecast"."""

import re
from datetime import date
from typing import NamedTuple

from msgspec import Struct, json

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.engines import Request
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._reading.places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream

FORECAST = "https://api.open-meteo.com/v1/forecast"
DAYS = 7
MAX_LENGTH = 120
MIN_POPULATION = 1000  # some hamlet is named after almost every word
CITY_POPULATION = 50_000
MILES_PER_KILOMETER = 0.621371

WEATHER = r"(?:weather(?: forecast| like)?:?|wetter|météo|meteo|clima|(?:el )?tiempo(?= en)|погода)"
MAY_BE_ASKED = re.compile(rf"{WEATHER}|forecast|temp|\bit\b")  # quicker than the patterns below
QUESTIONS = (
    re.compile(
        rf"(?:(?:how is|how's|what will) the |current )?"
        rf"(?:{WEATHER}(?:(?: going to)? be(?: like)?)?(?: (?:in|at|for|of|à|en))?"
        r"|temp(?:erature)? in|forecast (?:for|in)|how (?:hot|cold|warm) (?:is it|will it be) in"
        r"|(?:will it|is it(?: going to)?) (?:(?:rain|snow)(?:ing)?|be (?:sunny|hot|cold|warm|windy)) in)"
        rf" ({PLACE_NAME})"
    ),
    re.compile(rf"({PLACE_NAME}) {WEATHER}"),
)
# Sales, Price and Body are towns too, so these words alone take a city.
VAGUE = re.compile(rf"({PLACE_NAME}) (?:forecast|temperature|temp)|(?:forecast|temperature) ({PLACE_NAME})")
DAYS_AHEAD = {
    "day after tomorrow": 2, "übermorgen": 2, "après-demain": 2, "tomorrow": 1, "tomorow": 1, "tmrw": 1,
    "morgen": 1, "demain": 1, "mañana": 1, "domani": 1, "завтра": 1, "in 1 day": 1,
} | {f"in {days} days": days for days in range(2, DAYS)}  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WHEN = re.compile(
    rf"\b(?:(?:for|on|this|the) )*(?:({'|'.join(DAYS_AHEAD)}|(?:{'|'.join(WEEKDAYS)})(?! harbor)|weekend)"
    r"|today|heute|tonight|(?:right )?now|week|\d\d?[ -]days?|hourly)"
    r"(?:'?s)?(?: (?:morning|afternoon|evening|night))?\b"
)
NOT_A_PLACE = re.compile(
    r"\b(?:local|(?:^|near |around |for |show |tell |give )me|my|next|yesterday|forecast|radar|maps?|apps?"
    r"|api|channel|stations?|alerts?|report|warnings?|cold|hot|bad|good|fair|severe|extreme|stormy|space|winter"
    r"|summer|under|sweater|vs)\b"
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
    when: str  # empty for now
    min_population: int


def recognise(query: Query) -> WeatherQuestion | None:
    if len(query.text) > MAX_LENGTH or not MAY_BE_ASKED.search(query.text):
        return None
    text = " ".join(WHEN.sub(" ", query.text).split()).strip(",")
    for pattern in (*QUESTIONS, VAGUE):
        if (asked := pattern.fullmatch(text)) and not NOT_A_PLACE.search(place := asked[1] or asked[2]):
            when = max(WHEN.findall(query.text), default="")
            return WeatherQuestion(place, when, CITY_POPULATION if pattern is VAGUE else MIN_POPULATION)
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
    american = params.language == "en-US" or (params.language in ("all", "en") and place.country_code == "US")
    days = _days(forecast.daily, american)
    if question.when:
        asked = [day for day in days if _is_asked(day, question.when, forecast.daily.time[0])]
        if not asked:
            return None
        name = "Tomorrow" if DAYS_AHEAD.get(question.when) == 1 else f"{asked[0]:%A}"
        text, facts = (
            f"{name}: {days.pop(asked[0])} in {place}",
            [("Now", _present(forecast.current, american))],
        )
    else:
        text, facts = (
            f"{_present(forecast.current, american)} in {place}",
            _details(forecast.current, american),
        )
    facts += [(f"{day:%A}", outlook) for day, outlook in days.items()]
    note = "Weather data by Open-Meteo.com"
    return InstantAnswer("weather", text, note=note, url="https://open-meteo.com/", facts=tuple(facts))


def _is_asked(day: date, when: str, today: date) -> bool:
    weekday = WEEKDAYS[day.weekday()]
    return (
        when == weekday
        or (day - today).days == DAYS_AHEAD.get(when)
        or (when == "weekend" and day.weekday() >= 5)
    )


def _present(now: Current, american: bool) -> str:
    degrees = now.temperature_2m
    return f"{_degrees(degrees, american)} ({_degrees(degrees, not american)}){_sky(now.weather_code)}"


def _details(now: Current, american: bool) -> list[tuple[str, str]]:
    wind = now.wind_speed_10m
    return [
        ("Feels like", _degrees(now.apparent_temperature, american)),
        ("Wind", f"{wind * MILES_PER_KILOMETER:.0f} mph" if american else f"{wind:.0f} km/h"),
        ("Humidity", f"{now.relative_humidity_2m:.0f}%"),
    ]


def _days(daily: Daily, american: bool) -> dict[date, str]:
    days = zip(
        daily.time, daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max, strict=True
    )
    return {
        day: f"{_degrees(low, american)} to {_degrees(high, american)}{_sky(code)}"
        for day, code, low, high in days
        if low is not None and high is not None
    }


def _degrees(celsius: float, american: bool) -> str:
    return f"{round(celsius * 1.8 + 32)} °F" if american else f"{round(celsius)} °C"


def _sky(code: int | None) -> str:
    return next((f", {words}" for codes, words in CONDITIONS.items() if code in codes), "")


ORACLE = Oracle(recognise, answer, network="always")
