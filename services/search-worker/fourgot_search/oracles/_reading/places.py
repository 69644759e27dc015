"""Finds a town by its name, with Open-Meteo's geocoder."""

import re

from msgspec import Struct, json

from fourgot.messages.search import Params
from fourgot.text.words import fold
from fourgot_search.engines import Request, Response
from fourgot_search.oracles._upstream import Upstream

GEOCODER = "https://geocoding-api.open-meteo.com/v1/search"
PLACE_NAME = r"[^\W\d_](?:[^\W\d_]|[ .,'-]){1,59}?"
SHORT_NAMES = {"nyc": "new york", "new york city": "new york", "la": "los angeles", "sf": "san francisco"}
COUNTRY_CODES = {"uk": "gb", "usa": "us", "uae": "ae"}
# The postal abbreviations of states and provinces, by country.
STATES = {
    "US": """
    al alabama | ak alaska | az arizona | ar arkansas | ca california | co colorado | ct connecticut
    de delaware | dc district of columbia | dc washington, dc | fl florida | ga georgia | hi hawaii | id idaho
    il illinois | in indiana | ia iowa | ks kansas | ky kentucky | la louisiana | me maine | md maryland
    ma massachusetts | mi michigan | mn minnesota | ms mississippi | mo missouri | mt montana | ne nebraska
    nv nevada | nh new hampshire | nj new jersey | nm new mexico | ny new york | nc north carolina
    nd north dakota | oh ohio | ok oklahoma | or oregon | pa pennsylvania | ri rhode island
    sc south carolina | sd south dakota | tn tennessee | tx texas | ut utah | vt vermont | va virginia
    wa washington | wv west virginia | wi wisconsin | wy wyoming
    """,
    "CA": """
    ab alberta | bc british columbia | mb manitoba | nb new brunswick | nl newfoundland and labrador
    ns nova scotia | nt northwest territories | nu nunavut | on ontario | pe prince edward island | qc quebec
    sk saskatchewan | yt yukon
    """,
    "AU": """
    act australian capital territory | nsw new south wales | nt northern territory | qld queensland
    sa south australia | tas tasmania | vic victoria | wa western australia
    """,
}
ABBREVIATIONS = {
    (country, name): abbreviation
    for country, table in STATES.items()
    for abbreviation, name in (entry.strip().split(" ", 1) for entry in re.split(r"[|\n]", table.strip()))
}


class Place(Struct):
    name: str
    latitude: float
    longitude: float
    timezone: str = ""
    population: int = 0
    admin1: str = ""  # state or province
    country: str = ""
    country_code: str = ""

    def __str__(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.name, self.admin1, self.country))))

    def lies_in(self, region: str) -> bool:
        """Whether `region` names its country or state, in full or as in "austin tx"."""
        state = fold_name(self.admin1)
        names = (
            fold_name(self.country),
            self.country_code.lower(),
            state,
            ABBREVIATIONS.get((self.country_code, state)),
        )
        return COUNTRY_CODES.get(region, region) in names


class Found(Struct):
    results: list[Place] = []


def fold_name(name: str) -> str:
    """`name` as it may be typed: no capitals, accents, hyphens or full stops."""
    return fold(name).replace("-", " ").replace(".", "").strip()


async def find_place(text: str, params: Params, upstream: Upstream, *, min_population: int) -> Place | None:
    """The likeliest place that is called exactly `text`: "paris", "paris, texas" or "paris tx"."""
    for name, *regions in _readings(text):
        language = "en" if params.language == "all" else params.language.partition("-")[0]
        query = {"name": SHORT_NAMES.get(name, name), "count": "50", "language": language}
        for place in await upstream.read(Request(GEOCODER, query), _parse):
            # The geocoder also offers near misses, which would answer "weather api" with Apia.
            called_so = fold_name(place.name).removesuffix(" city") == fold_name(query["name"]).removesuffix(
                " city"
            )
            is_meant = (
                all(map(place.lies_in, map(fold_name, regions)))
                if regions
                else place.population >= min_population
            )
            if called_so and is_meant:
                return place
    return None


def _readings(text: str) -> list[list[str]]:
    """The ways to part `text` into a name and the regions after it. A state may have two words."""
    name, *regions = [part.strip() for part in text.split(",") if part.strip()]
    words = name.split()
    parted = ([" ".join(words[:-n]), " ".join(words[-n:])] for n in (1, 2) if n < len(words))
    return [[*reading, *regions] for reading in ([name], *parted)]


def _parse(response: Response) -> list[Place]:
    return json.decode(response.text, type=Found).results
