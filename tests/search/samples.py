"""A small response for each engine, written for these tests, with the one result that it holds."""

import json

from fourgot.messages.search import Result

SERVER = "https://server.example"  # the `base-url` of engines that need one
URL, TITLE, TEXT = "https://sea.example/tides", "Tides", "The moon pulls."
MARKED = "The <b>moon</b> pulls."
PICTURE, SMALL, PLAYER = (f"https://sea.example/{name}" for name in ("big.jpg", "small.jpg", "player"))
DAY, NOON, UNIX_NOON = "2026-03-01", "2026-03-01T12:00:00+00:00", 1772366400
FEED_NOON = "Sun, 01 Mar 2026 12:00:00 GMT"
DOI = "10.1/tides"
OSM = "© OpenStreetMap contributors"
TOKEN_PAGE = b'<script>load("/d.js?q=x&vqd=4-1234&p=1");vqd="4-1234"</script>'  # DuckDuckGo's tabs ask twice
PUBMED_IDS = {"esearchresult": {"idlist": ["7"]}}


def found(url=URL, title=TITLE, snippet=TEXT, **fields):
    return Result(url, title, snippet, **fields)


def attribute(**fields):
    return json.dumps(fields).replace('"', "&quot;")


WIKI_LIST = {"query": {"search": [{"title": "Spring tide", "snippet": MARKED}]}}
WIKI_PAGES = {"query": {"pages": [{"title": "Spring tide", "index": 1, "snippet": MARKED}]}}
REPOSITORY = {"html_url": URL, "full_name": TITLE, "description": TEXT, "language": "C"}
GITEA = (
    {"data": [{**REPOSITORY, "stars_count": 1200, "updated_at": NOON}]},
    found(snippet=f"{TEXT} · C · ★ 1,200", published=NOON),
)

WEB = {
    "bing": (
        f'<ol id="b_results"><li class="b_algo"><h2><a href="{URL}">{TITLE}</a></h2><p>{MARKED}</p>',
        found(),
    ),
    "brave": (
        f"""<div class="snippet" data-type="web"><a href="{URL}"><div class="title">{TITLE}</div></a>
        <div class="generic-snippet"><div class="content">{MARKED}</div></div></div>""",
        found(),
    ),
    "brave_api": (
        {"type": "search", "web": {"results": [{"url": URL, "title": TITLE, "description": MARKED}]}},
        found(),
    ),
    "duckduckgo": (
        f"""<div class="web-result"><a class="result__a" href="//duckduckgo.com/l/?uddg={URL}">{TITLE}</a>
        <a class="result__snippet">{MARKED}</a></div>""",
        found(),
    ),
    "exa": ({"results": [{"url": URL, "title": TITLE, "highlights": ["The moon", "pulls."]}]}, found()),
    "kagi": (
        {"data": {"search": [{"url": URL, "title": TITLE, "snippet": MARKED, "time": NOON}]}},
        found(published=NOON),
    ),
    "keenable": ({"results": [{"url": URL, "title": TITLE, "snippet": TEXT}]}, found()),
    "marginalia": ({"results": [{"url": URL, "title": TITLE, "description": TEXT}]}, found()),
    "mwmbl": (
        [{"url": URL, "title": [{"value": "Tide"}, {"value": "s"}], "extract": [{"value": TEXT}]}],
        found(),
    ),
    "searxng": ({"results": [{"url": URL, "title": TITLE, "content": TEXT}]}, found()),
    "serper": (
        {"organic": [{"link": URL, "title": TITLE, "snippet": TEXT, "date": "Mar 1, 2026"}]},
        found(published=DAY),
    ),
    "tavily": ({"results": [{"url": URL, "title": TITLE, "content": f"## {TEXT}"}]}, found()),
    "wiby": ([{"URL": URL, "Title": TITLE, "Snippet": TEXT}], found()),
    "wikipedia": (WIKI_LIST, found("https://en.wikipedia.org/wiki/Spring_tide", "Spring tide")),
    "wiktionary": (WIKI_LIST, found("https://en.wiktionary.org/wiki/Spring_tide", "Spring tide")),
    "yahoo": (
        f"""<div class="algo-sr"><div class="compTitle"><a href="https://r.search.yahoo.com/RU={URL}/RK=2">
        <h3>{TITLE}</h3></a></div><div class="compText">{MARKED}</div></div>""",
        found(),
    ),
    "yandex": (
        f"""<li class="b-serp-item"><a class="b-serp-item__title-link" href="{URL}">{TITLE}</a>
        <div class="b-serp-item__text">{MARKED}</div></li>""",
        found(),
    ),
}

OWN_SERVERS = {
    "elasticsearch": ({"hits": {"hits": [{"_source": {"url": URL, "title": TITLE, "body": TEXT}}]}}, found()),
    "meilisearch": ({"hits": [{"url": URL, "title": TITLE, "_formatted": {"content": TEXT}}]}, found()),
    "mediawiki": (WIKI_PAGES, found(f"{SERVER}/wiki/Spring_tide", "Spring tide")),
    "paperless": (
        {"results": [{"id": 7, "title": TITLE, "created": DAY, "__search_hit__": {"highlights": MARKED}}]},
        found(f"{SERVER}/documents/7/details", published=DAY),
    ),
}

IMAGES = {
    "bing_images": (
        f'<a class="iusc" href="/images?expw=4&exph=3" m="{attribute(purl=URL, t=TITLE, murl=PICTURE)}"></a>',
        found(snippet="", image=PICTURE, width=4, height=3),
    ),
    "commons": (
        {
            "query": {
                "pages": [{"title": "File:Tides.jpg", "imageinfo": [{"descriptionurl": URL, "url": PICTURE}]}]
            }
        },
        found(snippet="", image=PICTURE),
    ),
    "duckduckgo_images": (
        {"results": [{"url": URL, "title": TITLE, "image": PICTURE, "thumbnail": SMALL}]},
        found(snippet="", image=PICTURE, thumbnail=SMALL),
    ),
    "openverse": (
        {
            "results": [
                {"foreign_landing_url": URL, "title": None, "url": PICTURE, "width": 4, "creator": "Ann"}
            ]
        },
        found(title="Untitled", snippet="", image=PICTURE, width=4, authors=("Ann",)),
    ),
}

YOUTUBE_VIDEO = {"videoId": "v7", "title": {"runs": [{"text": TITLE}]}, "lengthText": {"simpleText": "1:05"}}
YOUTUBE_LIST = {"contents": [{"itemSectionRenderer": {"contents": [{"videoRenderer": YOUTUBE_VIDEO}]}}]}
VIDEOS = {
    "bing_videos": (
        f'<div><div vrhm="{attribute(murl=URL, vt=TITLE, du="1:05")}"></div></div>',
        found(snippet="", duration=65),
    ),
    "dailymotion": (
        {
            "list": [
                {"url": URL, "title": TITLE, "description": MARKED, "created_time": UNIX_NOON, "duration": 65}
            ]
        },
        found(published=NOON, duration=65, source="Dailymotion"),
    ),
    "duckduckgo_videos": (
        {"results": [{"content": URL, "title": TITLE, "description": TEXT, "duration": "1:05"}]},
        found(duration=65),
    ),
    "sepiasearch": (
        {"data": [{"url": URL, "name": TITLE, "description": TEXT, "embedUrl": PLAYER, "duration": 65}]},
        found(embed=PLAYER, duration=65),
    ),
    "youtube": (
        {
            "contents": {
                "twoColumnSearchResultsRenderer": {"primaryContents": {"sectionListRenderer": YOUTUBE_LIST}}
            }
        },
        found(
            "https://www.youtube.com/watch?v=v7",
            snippet="",
            source="YouTube",
            thumbnail="https://i.ytimg.com/vi/v7/mqdefault.jpg",
            embed="https://www.youtube-nocookie.com/embed/v7",
            duration=65,
        ),
    ),
}

NEWS = {
    "bing_news": (
        f"""<rss><channel><item><link>https://www.bing.com/news/apiclick.aspx?url={URL}</link>
        <title>{TITLE}</title><description>{TEXT}</description>
        <pubDate>{FEED_NOON}</pubDate></item></channel></rss>""",
        found(published=NOON),
    ),
    "brave_news": (
        f"""<div class="snippet" data-type="news"><a href="{URL}"><div class="title">{TITLE}</div></a>
        <div class="description">{MARKED}</div><div class="age-snippet">March 1, 2026</div></div>""",
        found(published=DAY),
    ),
    "duckduckgo_news": (
        {"results": [{"url": URL, "title": TITLE, "excerpt": MARKED, "date": UNIX_NOON}]},
        found(published=NOON),
    ),
    "google_news": (
        f"""<rss><channel><item><link>{URL}</link><title>Tides - high - The Coast</title>
        <description>Tides</description><source>The Coast</source></item></channel></rss>""",
        found(title="Tides - high", snippet="", source="The Coast"),
    ),
}

SCIENCE = {
    "arxiv": (
        f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>{TITLE}</title><summary>{TEXT}</summary>
        <link type="text/html" href="{URL}"/><link type="application/pdf" href="{URL}.pdf"/>
        </entry></feed>""",
        found(source="arXiv", pdf=f"{URL}.pdf"),
    ),
    "crossref": (
        {
            "message": {
                "items": [{"URL": URL, "DOI": DOI, "title": [TITLE], "issued": {"date-parts": [[2026, 3]]}}]
            }
        },
        found(snippet="", published="2026-03", doi=DOI),
    ),
    "europe_pmc": (
        {"resultList": {"result": [{"source": "MED", "id": "7", "title": TITLE, "abstractText": MARKED}]}},
        found("https://europepmc.org/article/MED/7"),
    ),
    "openalex": (
        {"results": [{"id": URL, "title": TITLE, "abstract_inverted_index": {"be": [1, 3], "to": [0, 2]}}]},
        found(snippet="to be to be"),
    ),
    "pubmed": (
        f"""<PubmedArticleSet><PubmedArticle><ArticleTitle>{TITLE}</ArticleTitle>
        <Abstract><AbstractText>{MARKED}</AbstractText></Abstract><PubmedData><ArticleIdList>
        <ArticleId IdType="pubmed">7</ArticleId>
        </ArticleIdList></PubmedData></PubmedArticle></PubmedArticleSet>""",
        found("https://pubmed.ncbi.nlm.nih.gov/7/"),
    ),
    "semantic_scholar": (
        {
            "total": 1,
            "data": [
                {"url": URL, "title": TITLE, "abstract": TEXT, "year": 2026, "externalIds": {"ArXiv": "1.2"}}
            ],
        },
        found(published="2026", pdf="https://arxiv.org/pdf/1.2"),
    ),
    "zenodo": (
        {
            "hits": {
                "hits": [
                    {
                        "id": 7,
                        "metadata": {"title": TITLE, "description": MARKED, "creators": [{"name": "Ann"}]},
                    }
                ]
            }
        },
        found("https://zenodo.org/records/7", source="Zenodo", authors=("Ann",)),
    ),
}

CODE = {
    "archwiki": (WIKI_PAGES, found("https://wiki.archlinux.org/title/Spring_tide", "Spring tide")),
    "codeberg": GITEA,
    "gitea": GITEA,
    "github": ({"items": [{**REPOSITORY, "stargazers_count": 0}]}, found(snippet=f"{TEXT} · C · ★ 0")),
    "gitlab": (
        [{"web_url": URL, "name_with_namespace": TITLE, "description": None, "star_count": 3}],
        found(snippet="★ 3"),
    ),
    "hackernews": (
        {
            "hits": [
                {
                    "url": None,
                    "objectID": "7",
                    "title": TITLE,
                    "story_text": "It&#x27;s<p>me.",
                    "points": 5,
                    "num_comments": 2,
                }
            ]
        },
        found(
            "https://news.ycombinator.com/item?id=7",
            snippet="It's me. · 5 points and 2 comments on Hacker News",
        ),
    ),
    "mdn": (
        {"documents": [{"mdn_url": "/en-US/docs/::after", "title": TITLE, "summary": TEXT}]},
        found("https://developer.mozilla.org/en-US/docs/::after"),
    ),
    "pkg_go_dev": (
        f"""<div class="SearchSnippet"><h2><a href="/tides#Pull">{TITLE}</a></h2>
        <p class="SearchSnippet-synopsis">{TEXT}</p></div>""",
        found("https://pkg.go.dev/tides#Pull"),
    ),
    "stackexchange": (
        {
            "items": [
                {"link": URL, "title": "Tides &amp; moons", "score": 4, "answer_count": 1, "tags": ["c"]}
            ]
        },
        found(title="Tides & moons", snippet="Score 4 · 1 answer · c"),
    ),
}

PLACES_AND_PEOPLE = {
    "nominatim": (
        [
            {
                "osm_type": "way",
                "osm_id": 7,
                "display_name": TITLE,
                "type": "tidal_flat",
                "lat": "1.5",
                "lon": "2.5",
            }
        ],
        found("https://www.openstreetmap.org/way/7", snippet="tidal flat · 1.5, 2.5", source=OSM),
    ),
    "photon": (
        {
            "features": [
                {
                    "properties": {
                        "osm_type": "N",
                        "osm_id": 7,
                        "street": "Quay",
                        "housenumber": "3",
                        "city": "Cobh",
                    }
                }
            ]
        },
        found("https://www.openstreetmap.org/node/7", "Quay 3", "Cobh", source=OSM),
    ),
    "discourse": (
        {
            "topics": [{"id": 7, "slug": "tides", "title": TITLE}],
            "posts": [{"topic_id": 6, "blurb": "Another topic."}, {"topic_id": 7, "blurb": TEXT}],
        },
        found(f"{SERVER}/t/tides/7"),
    ),
    "lemmy": (
        {
            "posts": [
                {"post": {"ap_id": URL, "name": TITLE}, "community": {"title": "Sea"}, "counts": {"score": 9}}
            ]
        },
        found(snippet="9 points", source="Sea"),
    ),
    "mastodon": (
        {"accounts": [{"url": URL, "username": TITLE, "note": "<p>The moon</p><p>pulls.</p>"}]},
        found(),
    ),
}

MEDIA = {
    "internet_archive": (
        {
            "response": {
                "docs": [
                    {"identifier": "t7", "title": [TITLE, "Other"], "description": ["The moon", "pulls."]}
                ]
            }
        },
        found("https://archive.org/details/t7", thumbnail="https://archive.org/services/img/t7"),
    ),
    "open_library": (
        {
            "docs": [
                {
                    "key": "/works/OL7W",
                    "title": TITLE,
                    "author_name": ["Ann", "Bo"],
                    "first_publish_year": 1901,
                }
            ]
        },
        found("https://openlibrary.org/works/OL7W", snippet="", authors=("Ann", "Bo"), published="1901"),
    ),
    "itunes": (
        {
            "results": [
                {"trackViewUrl": URL, "trackName": TITLE, "artistName": "Ann", "collectionName": "Sea"}
            ]
        },
        found(snippet="Sea", authors=("Ann",)),
    ),
    "musicbrainz": (
        {"releases": [{"id": "r7", "title": TITLE, "track-count": 9, "artist-credit": [{"name": "Ann"}]}]},
        found("https://musicbrainz.org/release/r7", snippet="9 tracks", authors=("Ann",)),
    ),
    "radio_browser": (
        [{"name": TITLE, "homepage": "", "url_resolved": URL, "codec": "MP3"}],
        found(snippet="Radio station · MP3"),
    ),
    "steam": (
        {"items": [{"id": 7, "name": TITLE, "tiny_image": SMALL}]},
        found("https://store.steampowered.com/app/7", snippet="", thumbnail=SMALL),
    ),
    "tmdb": (
        {"results": [{"id": 7, "title": TITLE, "overview": TEXT, "poster_path": "/p.jpg"}]},
        found(
            "https://www.themoviedb.org/movie/7",
            source="TMDB",
            thumbnail="https://image.tmdb.org/t/p/w185/p.jpg",
        ),
    ),
    "tvmaze": (
        [{"show": {"url": URL, "name": TITLE, "summary": MARKED, "image": None}}],
        found(source="TVmaze"),
    ),
}

SAMPLES = {
    name: ((body if isinstance(body, str) else json.dumps(body)).encode(), result)
    for group in (WEB, OWN_SERVERS, IMAGES, VIDEOS, NEWS, SCIENCE, CODE, PLACES_AND_PEOPLE, MEDIA)
    for name, (body, result) in group.items()
}
