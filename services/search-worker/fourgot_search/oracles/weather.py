"""The weather now and in the next days, from Open-Meteo: "weather in oslo", "austin tx forecast"."""

import re
from datetime import date

from msgspec import Struct, json

from fourgot.messages.search import InstantAnswer, Params
from fourgot_search.exchange import Request
from fourgot_search.oracles._contract import Oracle, Query
from fourgot_search.oracles._places import PLACE_NAME, find_place
from fourgot_search.oracles._upstream import Upstream

FORECAST = "https://api.open-meteo.com/v1/forecast"
DAYS = 5
MIN_POPULATION = 1000  # some hamlet is named after almost every word
MILES_PER_KILOMETER = 0.621371

WEATHER = r"(?:weather(?: forecast| like)?|wetter|météo|meteo|clima|погода)"
WHEN = r"(?: (?:today|tomorrow|tonight|(?:right )?now|this week(?:end)?))?"
QUESTIONS = (
    re.compile(
        rf"(?:how is the |how's the |current )?"
        rf"(?:{WEATHER}{WHEN}(?: (?:in|at|for|à|en))?|temperature in|forecast for)"
        rf" ({PLACE_NAME}){WHEN}"
    ),
    re.compile(rf"({PLACE_NAME}) {WEATHER}{WHEN}"),
)
NOT_A_PLACE = re.compile(
    r"\b(?:today|tomorrow|tonight|now|local|me|my|forecast|radar|maps?|apps?|api|channel|stations?|alerts?|report"
    r"|warnings?|cold|hot|bad|good|fair|severe|extreme|stormy|space|winter|summer|under|sweater|vs)\b"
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


def recognise(query: Query) -> str | None:
    for pattern in QUESTIONS:
        if (asked := pattern.fullmatch(query.text)) and not NOT_A_PLACE.search(asked[1]):
            return asked[1]
    return None


async def answer(name: str, params: Params, upstream: Upstream) -> InstantAnswer | None:
    if not (place := await find_place(name, params, upstream, min_population=MIN_POPULATION)):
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
        Request(FORECAST, query), lambda reply: json.decode(reply.body, type=Forecast)
    )
    now, daily = forecast.current, forecast.daily
    american = params.language == "en-US" or (params.language in ("all", "en") and place.country_code == "US")
    wind = now.wind_speed_10m
    facts = [
        ("Feels like", _degrees(now.apparent_temperature, american)),
        ("Wind", f"{wind * MILES_PER_KILOMETER:.0f} mph" if american else f"{wind:.0f} km/h"),
        ("Humidity", f"{now.relative_humidity_2m:.0f}%"),
    ]
    days = zip(
        daily.time, daily.weather_code, daily.temperature_2m_min, daily.temperature_2m_max, strict=True
    )
    for day, code, low, high in days:
        if low is not None and high is not None:
            facts.append(
                (f"{day:%A}", f"{_degrees(low, american)} to {_degrees(high, american)}{_sky(code)}")
            )
    both = f"{_degrees(now.temperature_2m, american)} ({_degrees(now.temperature_2m, not american)})"
    return InstantAnswer(
        "weather",
        f"{both}{_sky(now.weather_code)} in {place}",
        note="Weather data by Open-Meteo.com",
        url="https://open-meteo.com/",
        facts=tuple(facts),
    )


def _degrees(celsius: float, american: bool) -> str:
    return f"{round(celsius * 1.8 + 32)} °F" if american else f"{round(celsius)} °C"


def _sky(code: int | None) -> str:
    return next((f", {words}" for codes, words in CONDITIONS.items() if code in codes), "")


ORACLE = Oracle(recognise, answer, network="always")
