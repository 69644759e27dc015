"""An outside world for a whole instance: an engine, its pages, a model, a plugin and an MCP server."""

import sys

from tests.harness import reference
from tests.harness.model import Model, calls, says
from tests.harness.sse import research
from tests.harness.upstreams import json_engine

QUESTION = "how long is the Kestrel canal"
FACT = "The Kestrel canal is 41 kilometres long and has twelve locks."
FILLER = "Barges carried grain, timber and slate along it until the railway took over that trade. "
NOTE = "The Kestrel lock keeper is paid by the parish."
AD = "https://localhost/canal"  # a host that cannot be read, in case the plugin is skipped


class World:
    def __init__(self, web, *engine_settings):
        self.web = web
        self.model = Model(web)
        article = f"<title>Kestrel canal</title><article><p>{FACT}</p><p>{FILLER * 4}</p></article>"
        self.page = web.serve("/canal", article)
        self.config = (
            json_engine("local", self.serve_engine(), *engine_settings)
            + f'fetch {{ allow "{web.address}"; }}\n'
            + f"ai-research {{\n{self.model.settings}}}\n"
        )
        ad_blocker = reference("spec/examples/block_ads.lua").read_text()
        self.files = {
            "plugins/block_ads.lua": ad_blocker.replace("taboola.com", "localhost"),
            "kb/notes.md": NOTE,
        }

    def serve_engine(self, delay=0):
        results = [{"url": url, "title": QUESTION, "content": "The Kestrel canal"} for url in (self.page, AD)]
        return self.web.serve("/engine", {"results": results}, delay=delay)

    def knowledge_base(self, data):
        """The settings of the specification's MCP server, for the notes in `files`."""
        server = reference("spec/examples/knowledge_base_mcp.py")
        return f'mcp-server "kb" {{ command "{sys.executable}" "{server}"; env "KB_PATH={data}/kb"; }}\n'

    def check_search(self, site, **options):
        found = site.request("/search", {"q": QUESTION, "format": "json"}, **options).json()
        assert [result["url"] for result in found["results"]] == [self.page]

    def check_research(self, site, **options):
        """One run that needs all five services."""
        tools = [
            ("fetch", {"url": self.page}),
            ("lua", {"code": "print(41 * 1000)"}),
            ("search_knowledge_base", {"query": "lock keeper"}),
            ("friction", {"description": "=No engine knows canals"}),
        ]
        self.model.script(calls(*tools), says(f"{FACT} [1]"))
        events = research(site, QUESTION, **options)
        assert events[-1].name == "done", events
        assert "41 kilometres" in events[-1].data
        assert self.page in events[-1].data
        _, printed, noted, _ = self.model.tool_results()
        assert "41000" in printed
        assert NOTE in noted
        return events[-1].run
