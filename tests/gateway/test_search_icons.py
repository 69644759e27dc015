"""The icons of pages that research has read."""

import re

from tests.gateway.upstreams import png
from tests.harness import Cluster
from tests.harness.sse import research
from tests.harness.upstreams import json_engine

ICON = re.compile(r'<img class="site-icon" src="([^"]+)"')
QUESTION = "how long is the Kestrel canal"
PAGE = (
    "<article><p>The Kestrel canal is 41 kilometres long.</p><p>Barges carried grain along it.</p></article>"
)


def test_a_site_is_asked_for_its_icon_only_once_it_was_read_and_only_its_reader_sees_it(web):
    web.serve("/favicon.ico", png(), "image/x-icon")
    web.serve("/engine", {"results": [{"url": web.serve("/canal", PAGE), "title": QUESTION}]})
    config = json_engine("open", f"{web.url}/engine") + f'fetch {{ allow "{web.address}"; }}'
    with Cluster(["gateway", "search-worker", "research-agent"], config) as site:
        reader = {"X-API-Key": site.token("reader", "user")}

        def icons(path, headers):
            return ICON.findall(site.request(path, headers=headers).text)

        assert icons("/search?q=canal", reader) == []
        started, *_ = research(site, QUESTION, headers=reader)
        assert web.seen("/favicon.ico") == []
        link, *_ = icons(f"/research/{started.run}", reader)
        assert site.request(link, headers=reader).body == png()
        (link,) = icons("/search?q=canal", reader)
        assert site.request(link, headers=reader).body == png()
        assert icons("/search?q=canal", None) == []
        assert site.request(link).body != png()
        assert len(web.seen("/favicon.ico")) == 1
