"""`make test-live`, against stand-ins for every engine, the oracles' upstreams, the model and docker."""

import os
import re
import subprocess
import sys

from aiohttp.web import Response

from fourgot_search.oracles import built_in as built_in_oracles
from tests.harness.model import Model, says
from tests.harness.processes import environment
from tests.harness.support import ROOT
from tests.search.captures import ENGINES
from tests.search.samples import PUBMED_IDS, SAMPLES, TOKEN_PAGE, URL

RATES = """<Envelope><Cube><Cube time="2026-03-01"><Cube currency="USD" rate="2"/></Cube></Cube></Envelope>"""
ARTICLE = (
    "There are two high tides a day because the moon raises a bulge of water on each side of the earth. "
)


def stand_in(web, name):
    """It answers with its sample. Asked by research, only one does, so that no other site's link is read."""

    async def answer(request):
        if "tides" in request.path_qs + await request.text() and name != "duckduckgo":
            return Response(status=404)
        body = SAMPLES[name][0].replace(b"pulls", b"programming language")
        return Response(body=body.replace(URL.encode(), f"{web.url}/article".encode()))

    web.handle(f"/{name}/*", answer)
    if name.startswith("duckduckgo_"):
        web.serve(f"/{name}/", TOKEN_PAGE)
    settings = f'base-url "{web.url}/{name}"; api-key "key-of-{name}"; min-interval-seconds 0'
    return f'engine "{name}" {{ {settings}; }}\n'


def test_it_tries_everything_prints_one_table_and_saves_what_failed(web, tmp_path):
    model = Model(web)
    model.script(says("The moon raises a bulge of water on each side of the earth [1]."))
    engines = "".join(stand_in(web, name) for name in ENGINES)
    oracles = "".join(f'oracle "{name}" {{ base-url "{web.url}/oracles"; }}\n' for name in built_in_oracles())
    web.serve("/pubmed/entrez/eutils/esearch.fcgi", PUBMED_IDS)
    web.serve("/kagi/*", "key-of-kagi is wrong", status=401)
    web.serve("/oracles/stats/*", RATES)
    web.serve("/article", f"<title>Tides</title><article><p>{ARTICLE * 5}</p></article>")
    data = tmp_path / "data"
    data.mkdir()
    (data / "4got.kdl").write_text(
        f"""search {{ default-engines false; timeout-seconds 30; }}
        local-models {{ enabled false; }}
        fetch {{ allow "{web.address}"; }}
        ai-research {{\n{model.settings}}}
        {engines}{oracles}"""
    )
    docker = tmp_path / "docker"
    docker.write_text(f'#!/bin/sh\necho "$4" | tee -a {tmp_path}/docker.log\nexit 1\n')
    docker.chmod(0o755)

    ran = subprocess.run(
        [sys.executable, "-m", "tests.live", "--data", data, "--save", tmp_path / "saved"],
        cwd=ROOT,
        env=environment({"PATH": f"{tmp_path}:{os.environ['PATH']}"}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ran.stdout.startswith(f"This will contact:\n- for engines and oracles: {web.address}\n"), (
        ran.stderr
    )
    table = dict(re.findall(r"(?m)^(engine \w+|oracle \w+|research|compose)  +(\S+)", ran.stdout))
    assert {name: table[f"engine {name}"] for name in ENGINES} == dict.fromkeys(ENGINES, "ok") | {
        "kagi": "blocked"
    }
    assert {table[f"oracle {name}"] for name in built_in_oracles()} == {"ok", "silent"}
    assert (table["oracle currency"], table["oracle weather"]) == ("ok", "silent")
    assert (table["research"], table["compose"], ran.returncode) == ("ok", "error", 1)
    assert (tmp_path / "saved/engine-kagi.txt").read_text() == "[hidden] is wrong"
    assert (tmp_path / "saved/compose.txt").read_text() == "up\nlogs\n"
    assert (tmp_path / "docker.log").read_text().split() == ["up", "logs", "down"]
    assert not (data / "state").exists()
