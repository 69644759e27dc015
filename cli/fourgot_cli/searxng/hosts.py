"""SearXNG's rules for hosts, which are regular expressions, as site rules and `rewrite_hosts` settings."""

import re
from pathlib import Path
from typing import Any

from kdl.types import Node

from fourgot.errors import OperatorError
from fourgot.web.sites import site_pattern
from fourgot_cli.searxng.document import Settings, block, node, read_yaml

RULES = {"remove": "block", "low_priority": "lower", "high_priority": "raise"}
ANY_SUBDOMAIN = re.compile(r"^\^?(\((\?:)?(\^\|)?(\.[*+]|www)?\\?\.(\|\^)?\)\??|\.[*+]\\?\.|\\\.|\.\*)?")
ANY_ENDING = re.compile(r"(\(\\\.\.[*+]\)\??|\\\.\.[*+])$")
CHOICE = re.compile(r"\((?:\?:)?([\w\\.|-]+)\)")
MAX_CHOICES = 100


def host_rules(settings: Settings, folder: Path, notes: list[str]) -> tuple[list[Node], list[Node]]:
    """The `site` settings, and the plugin's block if any host is replaced."""
    hostnames = settings.section("hostnames")

    def listed(key: str, kind: type) -> Any:
        """The rules themselves, or the name of a file that holds them."""
        written: Any = hostnames.take(key, kind, str) or kind()
        try:
            written = read_yaml(folder / written) or kind() if isinstance(written, str) else written
        except OperatorError as error:
            notes.append(f"hostnames.{key}: {error}")
            return kind()
        if not isinstance(written, kind):
            notes.append(f"hostnames.{key}: its file does not hold such rules")
        return written if isinstance(written, kind) else kind()

    def sites(expression: object) -> list[str]:
        found = _sites(expression) if isinstance(expression, str) else []
        if not found:
            notes.append(
                f"host rule {expression if isinstance(expression, str) else '?'}: is not a plain site"
            )
        return found

    # Before 2024 there was one table, in which `false` removed a host.
    replaced = (settings.take("hostname_replace", dict) or {}) | listed("replace", dict)
    rules = {site: "block" for old, new in replaced.items() if not new for site in sites(old)}
    for key, rule in RULES.items():
        rules = {site: rule for expression in listed(key, list) for site in sites(expression)} | rules

    rewrites = {}
    for old, new in replaced.items():
        for site in sites(old) if new else ():
            if "*" in site or not isinstance(new, str) or "\\" in new:
                notes.append(f"host rule {old}: only a fixed host can be replaced, by a fixed one")
            else:
                rewrites[site] = new
    if rewrites:
        notes.append("hostnames.replace: covers each host and its www. form, not its other subdomains")
    config = block("config", [Node(site, args=[new]) for site, new in rewrites.items()])
    plugin = block("plugin", config and node("enabled", True) + config, "rewrite_hosts")
    return [Node("site", args=[site, rule]) for site, rule in sorted(rules.items())], plugin


def _sites(expression: str) -> list[str]:
    r"""["a.example", "b.example"] for (.*\.)?(a|b)\.example$, or none if it says more than a site can."""
    forms = [ANY_ENDING.sub(r"\\.*", ANY_SUBDOMAIN.sub("", expression.removesuffix("$"), 1))]
    while (choice := CHOICE.search(forms[0])) and len(forms) < MAX_CHOICES:
        forms = [form.replace(choice[0], option, 1) for form in forms for option in choice[1].split("|")]
    hosts = [form.replace("\\.", ".").replace("\\-", "-") for form in forms]
    try:
        plain = all(re.fullmatch(r"[\w-]+(\.[\w-]+)*(\.\*)?", host) for host in hosts)
        return [site_pattern(host) for host in hosts] if plain else []
    except ValueError:
        return []
