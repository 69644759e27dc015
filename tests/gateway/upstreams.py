"""Stand-in engines and oracles for the search pages. A word in the query picks how they behave."""

import asyncio
import struct
import threading
import zlib
from datetime import UTC, datetime, timedelta

from aiohttp import web

HOSTILE = """<img src=x onerror="window.hacked=1"></title></script><script>window.hacked=1</script>'"&amp;"""
PAGES = [
    ("https://www.tides.example/learn/how-tides-work", "How tides work: a plain explanation"),
    ("https://en.almanac.example/wiki/Tide", "Tide – the Open Almanac"),
    (
        "https://ocean.example/education/tutorials/tides/what-causes-them",
        "What causes tides? | Ocean Service",
    ),
    ("https://forum.sailing.example/t/4411", "Why are there two high tides a day when the Moon passes once?"),
    ("https://physics.example/notes/tidal-forces.pdf", "Tidal forces, lecture notes"),
    ("https://listicle.example/10-facts", "10 facts about tides that will surprise you"),
]
PROSE = "The Moon pulls hardest on the near side of the Earth, so the sea bulges twice. Read about {} here."
RTL = {
    "url": "https://bahr.example/مد",
    "title": "المد والجزر: شرح مبسط",
    "content": "ظاهرة طبيعية في البحار.",
}
PLACES = ("Brest", "Winslow", "Hounslow", "Onslow")

JSON = 'type "json"; results "results"; link "url"; title "title"; snippet "content";'
FILTERS = "page={page}&language={language}&time={time-range}&safe={safesearch}"


def png(seed=0, size=24):
    rows = b"".join(
        b"\0" + bytes(v for x in range(size) for v in ((seed * 47 + x * 3) % 180, 90 + y * 4, 200 - y * 3))
        for y in range(size)
    )
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


class Upstreams:
    def __init__(self, server):
        self.web = server
        self.release = threading.Event()  # lets the slow engine and the weather answer
        self.pictures = [server.serve(f"/picture/{n}", png(n), "image/png") for n in range(12)]
        for name in ("alpha", "beta", "slow", "pictures", "headlines"):
            server.handle(f"/{name}", self._engine(getattr(self, f"_{name}")))
        server.serve("/broken", "Forbidden", status=403)
        server.handle("/api/v1/search/videos", self._videos)
        server.handle("/graph/v1/paper/search", self._papers)
        server.handle("/w/api.php", self._titles)
        server.handle("/v1/forecast", self._forecast)
        place = {"longitude": -4.5, "population": 140000, "timezone": "Europe/Paris"}
        places = [place | {"name": name, "latitude": 48 + n} for n, name in enumerate(PLACES)]
        server.serve("/v1/search", {"results": places})
        about = {"type": "standard", "title": "Tides", "description": "Rise and fall of the sea"}
        server.serve("/api/rest_v1/page/summary/Tides", about | {"extract": PROSE.format("tides") * 3})

    def config(self, search=""):
        url, unpaced = self.web.url, f'base-url "{self.web.url}"; min-interval-seconds 0;'
        return f"""
        search {{
            default-engines false
            timeout-seconds 60
            soft-timeout-seconds 60
            autocomplete "wikipedia"
            {search}
        }}
        fetch {{ allow "{self.web.address}"; }}
        engine "alpha" {{ {JSON} name "Alpha"; shortcut "al"; url "{url}/alpha?q={{query}}&{FILTERS}"; }}
        engine "beta" {{ {JSON} name "Beta"; url "{url}/beta?q={{query}}"; }}
        engine "slow" {{ {JSON} name "Slow"; url "{url}/slow?q={{query}}"; }}
        engine "broken" {{ {JSON} name "Broken"; default false; url "{url}/broken?q={{query}}"; }}
        engine "pictures" {{
            {JSON} category "images"; image "image"; thumbnail "image"; width "width"; height "height"
            url "{url}/pictures?q={{query}}&size={{size}}&shape={{shape}}&colour={{colour}}"
        }}
        engine "headlines" {{
            {JSON} category "news"; thumbnail "image"; published "date"; url "{url}/headlines?q={{query}}"
        }}
        engine "shelf" {{ {JSON} category "books"; url "{url}/beta?q={{query}}"; }}
        engine "files" {{ {JSON} category "papers-at-home-and-abroad"; url "{url}/beta?q={{query}}"; }}
        engine "sepiasearch" {{ {unpaced} }}
        engine "semantic_scholar" {{ {unpaced} }}
        engine "wikipedia" {{ {unpaced} enabled false; }}
        oracle "wikipedia" {{ {unpaced} }}
        oracle "weather" {{ {unpaced} }}
        """

    def asked(self, engine):
        """The parameters of the last request to an engine."""
        return self.web.seen(f"/{engine}")[-1].query

    def _engine(self, results):
        async def handler(request):
            query = request.query["q"]
            found = [] if "nothing" in query else await results(query, int(request.query.get("page", 1)))
            return web.json_response({"results": found})

        return handler

    async def _released(self):
        while not self.release.is_set():
            await asyncio.sleep(0.01)

    async def _alpha(self, query, page):
        if "hostile" in query:
            urls = ["javascript:window.hacked=1", 'https://a.example/"><script>window.hacked=1</script>']
            urls += ["https://bank.example@b.example/", "https://c\"'><b>.example/"]
            return [{"url": url, "title": HOSTILE, "content": f"{query} {HOSTILE}"} for url in urls]
        if "famous" in query:
            sites = (
                "en.wikipedia.org",
                "github.com",
                "stackoverflow.com",
                "github.example",
                "unknown.example",
            )
            return [{"url": f"https://{site}/tides", "title": site, "content": PROSE} for site in sites]
        if page > 1 and "failing" in query:
            raise web.HTTPBadRequest
        if page > 1:
            return [{"url": f"https://later.example/{page}", "title": f"Page {page}", "content": query}]
        return [{"url": url, "title": title, "content": PROSE.format(query)} for url, title in PAGES]

    async def _beta(self, query, _):
        if query == "local":
            return [{"url": self.web.serve("/opened", "Opened"), "title": "A page that can be opened"}]
        return [{"url": url, "title": title} for url, title in PAGES[:2]] + [RTL]

    async def _slow(self, query, _):
        if "slow" not in query:
            return []
        await self._released()
        return [{"url": "https://late.example/", "title": "A late result"}]

    async def _pictures(self, query, _):
        images = [self.web.url + query] if query.startswith("/") else self.pictures
        return [
            {
                "url": PAGES[n % 6][0],
                "title": HOSTILE if "hostile" in query else PAGES[n % 6][1],
                "image": image,
                "width": 1200 + n,
                "height": 800,
            }
            for n, image in enumerate(images)
        ]

    async def _headlines(self, query, _):
        dates = [(datetime.now(UTC) - timedelta(hours=3 + 50 * n)).isoformat() for n in range(6)]
        dates = dates[::-1] if "oldest" in query else dates
        return [
            {"url": url, "title": title, "content": PROSE.format(query), "image": image, "date": date}
            for (url, title), image, date in zip(PAGES, self.pictures, dates, strict=False)
        ]

    async def _videos(self, request):
        author = HOSTILE if "hostile" in request.query["search"] else "Shore School"
        videos = [
            {"url": url, "name": title, "thumbnailUrl": image, "embedUrl": f"{url}/embed", "duration": 754}
            | {"publishedAt": "2024-03-09", "account": {"displayName": author}}
            for (url, title), image in zip(PAGES, self.pictures, strict=False)
        ]
        return web.json_response({"data": videos})

    async def _papers(self, request):
        hostile = "hostile" in request.query["query"]
        papers = [
            {"url": url, "title": title, "abstract": PROSE.format("tides") * 4, "year": 2019}
            | {"venue": HOSTILE if hostile else "Journal of Shores", "externalIds": {"DOI": "10.5555/tides"}}
            | {"authors": [{"name": f"{letter}. Author"} for letter in "ABCDE"]}
            | {"openAccessPdf": {"url": "javascript:window.hacked=1" if hostile else f"{url}.pdf"}}
            for url, title in PAGES[:4]
        ]
        return web.json_response({"total": len(papers), "data": papers})

    async def _titles(self, request):
        typed = request.query["search"]
        titles = ["Tides", "Tide tables", HOSTILE] if "tides".startswith(typed) else []
        return web.json_response([typed, titles, [], []])

    async def _forecast(self, _):
        await self._released()
        now = {
            "temperature_2m": 11,
            "apparent_temperature": 9,
            "relative_humidity_2m": 80,
            "wind_speed_10m": 24,
        }
        days = {"time": [f"2026-03-0{day}" for day in range(2, 7)], "weather_code": [61, 2, 3, 80, 0]}
        days |= {"temperature_2m_min": [7, 4, 6, 9, -1], "temperature_2m_max": [12, 13, 10, 16, 8]}
        return web.json_response({"current": now | {"weather_code": 61}, "daily": days})
