"""The compose file and the monitoring files, without a container engine."""

import json
import re
import signal
import subprocess
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import yaml

from fourgot.messages import SERVICES
from tests.harness import eventually, free_port, program
from tests.harness.processes import FOURGOT
from tests.harness.sse import research
from tests.harness.support import ROOT
from tests.system.compose import METRICS_PORT, Compose
from tests.system.world import AD, QUESTION, World

MONITORING = ROOT / "monitoring"
KEY = "a-key-from-the-env-file"


@pytest.fixture(scope="module")
def world(web):
    return World(web)


@pytest.fixture(scope="module")
def compose(world):
    config = world.config + 'ai-research { api-key env="MODEL_API_KEY"; }'
    with Compose(config, world.files, f"MODEL_API_KEY={KEY}\n") as project:
        project.write("ai-research.kdl", world.knowledge_base(project.data))
        project.up("search-worker")
        project.up(*SERVICES)
        project.signed_in = {"X-API-Key": project.exec("gateway", "token", "add", "laptop")}
        yield project


def test_five_services_share_one_image_and_only_the_gateway_is_published(compose):
    services = compose.services
    assert {name for name in services if "profiles" not in services[name]} == {*SERVICES, "redis"}
    assert {services[name]["image"] for name in SERVICES} == {"4got"}
    assert [name for name in services if "build" in services[name]] == ["gateway"]
    assert [name for name in services if "ports" in services[name]] == ["gateway"]
    for service in services.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert "container_name" not in service  # it would rule out --scale
        assert all(mount["read_only"] for mount in service.get("volumes", ()) if mount["type"] == "bind")
    assert re.search(r"^USER [1-9]", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


def test_the_plugin_runner_has_no_keys_no_state_and_no_rights(compose):
    runner = compose.services["plugin-runner"]
    assert (runner["read_only"], runner["cap_drop"]) == (True, ["ALL"])
    assert {mount["target"] for mount in runner["volumes"]} == {"/data/plugins"}
    assert KEY not in json.dumps(runner)


def test_its_commands_and_environment_do_the_whole_job(compose, world, web):
    world.check_search(compose)
    world.check_research(compose, headers=compose.signed_in)
    assert web.seen("/v1/chat/completions")[-1].headers["Authorization"] == f"Bearer {KEY}"


def test_a_stranger_gets_quotes_and_spends_no_key(compose, web):
    asked = len(web.seen("/v1/chat/completions"))
    assert research(compose, QUESTION)[-1].name == "done"
    assert len(web.seen("/v1/chat/completions")) == asked


def test_an_edited_settings_file_reaches_every_container(compose, world):
    def found():
        return [result["url"] for result in compose.search(QUESTION)["results"]]

    before = (compose.data / "4got.kdl").read_text()
    compose.write("edited", before + 'plugin "block_ads" { enabled false; }')
    (compose.data / "edited").replace(compose.data / "4got.kdl")  # as editors save
    compose.processes[0].popen.send_signal(signal.SIGHUP)
    eventually(lambda: AD in found())
    compose.write("4got.kdl", before)
    compose.processes[0].popen.send_signal(signal.SIGHUP)
    eventually(lambda: AD not in found())


def test_systemd_accepts_the_unit_and_rates_it_as_hardened(tmp_path):
    unit = (ROOT / "deploy/4got.service").read_text().replace("/opt/4got/bin/4got", FOURGOT)
    (file := tmp_path / "4got.service").write_text(unit)
    analyze = program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", file], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    subprocess.run([analyze, "security", "--offline=true", "--threshold=25", file], check=True)


def test_promtool_accepts_the_files_and_every_alert_fires_when_it_should():
    for arguments in (["check", "config", "prometheus.yml"], ["test", "rules", "alerts.test.yml"]):
        subprocess.run([program("promtool"), *arguments], cwd=MONITORING, check=True)


def test_the_gateway_alone_shows_every_service_under_conventional_names(compose):
    metrics = compose.request("/metrics").text
    assert set(re.findall(r'service="([\w-]+)"', metrics)) == set(SERVICES)
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)


@contextmanager
def prometheus(compose, folder):
    """The shipped configuration, with the addresses that compose's DNS would give. Gives a query function."""
    config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
    (job,) = config["scrape_configs"]
    (discovery,) = job.pop("dns_sd_configs")
    assert (set(discovery["names"]), str(discovery["port"])) == (set(SERVICES), METRICS_PORT)
    job["static_configs"] = [
        {"targets": [f"127.0.0.1:{port}"], "labels": {"__meta_dns_name": name}}
        for port, name in compose.metrics_ports.items()
    ]
    config |= {"global": {"scrape_interval": "500ms"}, "rule_files": [str(MONITORING / "alerts.yml")]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    server = subprocess.Popen([program("prometheus"), *options], cwd=folder)

    def query(expression):
        try:
            with urllib.request.urlopen(
                f"http://{address}/api/v1/query?{urlencode({'query': expression})}"
            ) as r:
                return json.load(r)["data"]["result"]
        except OSError:
            return []

    try:
        yield query
    finally:
        server.kill()
        server.wait()


def test_prometheus_scrapes_every_replica_and_fills_the_dashboard(compose, world, tmp_path):
    world.check_research(compose, headers=compose.signed_in)
    compose.request("/search", {"q": QUESTION})
    with prometheus(compose, tmp_path) as query:
        eventually(lambda: len(query("up == 1")) == 6, 60)
        assert sorted(up["metric"]["service"] for up in query("up")) == sorted([*SERVICES, "search-worker"])
        for panel in json.loads((MONITORING / "dashboard.json").read_text())["panels"]:
            expression = panel["targets"][0]["expr"].replace("$__rate_interval", "1m")
            assert eventually(lambda expression=expression: query(expression)), panel["title"]
        for name in set(re.findall(r"fourgot_\w+", (MONITORING / "alerts.yml").read_text())):
            assert query(name), f"an alert reads {name}, which nothing exports"
