"""The questions, each of which a flag can answer."""

import asyncio
import logging
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from fourgot.config import Config
from fourgot.config.load import data_folder, load_config
from fourgot.config.research import Provider
from fourgot.errors import OperatorError
from fourgot.service.logs import printable
from fourgot_cli.doctor import show
from fourgot_cli.options import Data
from fourgot_cli.setup import discovery
from fourgot_cli.setup.files import SettingsFiles

app = typer.Typer()

Access = Literal["anyone", "user", "deluxe", "admin"]
ProviderOrNone = Literal["none", Provider]
LOCAL_PROVIDERS = ("ollama", "custom")


@dataclass
class ModelChoice:
    provider: ProviderOrNone | None  # None: leave the model as it is
    model: str | None = None
    base_url: str | None = None
    key: str | None = None


@app.command()
def setup(
    require: Annotated[
        Access | None, typer.Option(case_sensitive=False, help="Who may use it: anyone, or a tier of token.")
    ] = None,
    contact: Annotated[
        str | None, typer.Option(help="An email address or URL, for engines that ask.")
    ] = None,
    provider: Annotated[ProviderOrNone | None, typer.Option(case_sensitive=False)] = None,
    model: Annotated[str | None, typer.Option(help="The model's name at its provider.")] = None,
    base_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible server.")] = None,
    api_key: Annotated[str | None, typer.Option(help="The provider's key; - reads it from stdin.")] = None,
    check: Annotated[bool, typer.Option("--check/--no-check", help="Try the model first.")] = True,
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing; keep what no flag changes.")] = False,
    data: Data = None,
) -> None:
    """Choose who may use 4got, a contact and a model."""
    logging.disable()  # the diagnostics say it all
    folder = data_folder(data)
    config, files = load_config(folder), SettingsFiles(folder)
    choice = ModelChoice(provider or ("custom" if base_url else None), model, base_url, api_key)
    if api_key == "-":
        choice.key = sys.stdin.readline()
    has_flags = any(flag is not None for flag in (require, contact, choice.provider, model, api_key))
    asks = not yes and (sys.stdin.isatty() or not has_flags)
    if asks:
        require = require or _ask_access(config)
        contact = _ask_contact(config) if contact is None else contact
        choice = _ask_model(choice, config)

    if require:
        files.set("server", "require", None if require == "anyone" else require)
    if contact is not None:
        files.set("search", "contact", contact.strip() or None)
    names_model = _set_model(files, choice, config)
    new = files.load()
    fails = names_model and check and not asyncio.run(_model_works(new, folder))
    if fails and not (asks and typer.confirm("Save it all the same?")):
        raise OperatorError("the model did not work, so nothing was saved; --no-check saves it anyway")
    _report(files.save(), new)


def _ask_access(config: Config) -> Access:
    private = typer.confirm("Only people with a token may use it?", default=bool(config.server.require))
    return (config.server.require or "user") if private else "anyone"


def _ask_contact(config: Config) -> str:
    question = "An email address or URL for engines that ask who is calling (optional)"
    current = config.search.contact or ""
    return str(typer.prompt(question, default=current, show_default=bool(current)))


def _ask_model(choice: ModelChoice, config: Config) -> ModelChoice:
    if choice.provider is None:
        choice = _choose_from_list(choice, config)
    if choice.provider in (None, "none"):
        return choice
    if choice.provider == "custom" and not choice.base_url:
        choice.base_url = typer.prompt("Its address, such as http://localhost:8000/v1").strip()
        choice.key = choice.key or typer.prompt("Its key, if any", "", show_default=False, hide_input=True)
    if choice.provider not in LOCAL_PROVIDERS and not choice.key:
        choice.key = typer.prompt("Your API key (it is not shown)", hide_input=True)
    if not choice.model and choice.provider in LOCAL_PROVIDERS:
        url = choice.base_url or discovery.LOCAL_SERVERS[0].base_url
        found = asyncio.run(discovery.find_models((discovery.ModelServer("", "custom", url),)))
        names = [name for _, name in found]
        choice.model = names[_menu("Which model?", names)] if names else typer.prompt("The model's name")
    elif not choice.model:
        choice.model = typer.prompt("The model's name, or Enter for the default", "", show_default=False)
    return choice


def _choose_from_list(given: ModelChoice, config: Config) -> ModelChoice:
    current = config.ai_research
    options = {f"Keep {current.model or current.provider}": given} if current.provider else {}
    options["None: research quotes the pages"] = ModelChoice("none")
    for server, name in asyncio.run(discovery.find_models(discovery.LOCAL_SERVERS)):
        options[f"{name}, in {server.name} on this machine"] = ModelChoice(
            server.provider, name, server.base_url
        )
    for provider in get_args(Provider):
        if provider not in LOCAL_PROVIDERS:
            options[f"{provider}, with a key"] = ModelChoice(provider, given.model, key=given.key)
    options["Another OpenAI-compatible server"] = ModelChoice("custom", given.model, key=given.key)
    return list(options.values())[_menu("Which model should write answers?", list(options))]


def _menu(question: str, labels: list[str]) -> int:
    for number, label in enumerate(labels, 1):
        typer.echo(f"{number:3}  {printable(label)}")
    while not 1 <= (chosen := int(typer.prompt(question, default=1))) <= len(labels):
        typer.echo(f"Type a number from 1 to {len(labels)}.")
    return chosen - 1


def _set_model(files: SettingsFiles, choice: ModelChoice, config: Config) -> bool:
    """Whether there is a new model to try."""
    current, key = config.ai_research, (choice.key or "").strip()
    provider = None if choice.provider == "none" else choice.provider or current.provider
    if (choice.model or key) and not provider:
        raise OperatorError("a model or a key needs --provider or --base-url too")
    # One server's key must not be sent to another.
    is_other_server = provider != current.provider or choice.base_url not in (None, current.base_url)
    if is_other_server:
        files.set_research("api-key", None)
    for name, value in (("provider", provider), ("model", choice.model), ("base-url", choice.base_url)):
        if value or is_other_server:
            files.set_research(name, value or None)
    if key:
        files.set_key(key)
    return bool(provider and (choice.provider or choice.model or key))


async def _model_works(config: Config, data: Path) -> bool:
    from fourgot_research.doctor import check

    typer.echo("Trying the model…")
    diagnostics = [each async for each in check(config, data) if each.subject.startswith("model")]
    for diagnostic in diagnostics:
        show(diagnostic)
    return all(each.level != "failure" for each in diagnostics)


def _report(written: list[Path], config: Config) -> None:
    typer.echo(f"Wrote {', '.join(map(str, written))}." if written else "Nothing changed.")
    typer.echo("Start 4got with `4got serve`; if it is running, press Reload in its admin panel.")
    if config.server.require:
        typer.echo(f"Give each person a token: `4got token add NAME --tier {config.server.require}`.")
