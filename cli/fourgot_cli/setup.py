"""`4got setup`: the questions, each of which a flag can answer."""

import asyncio
import logging
import sys
from pathlib import Path
from typing import Annotated, get_args

import typer

from fourgot.config import Config
from fourgot.config.load import data_folder, load_config
from fourgot.config.research import Provider
from fourgot.errors import OperatorError
from fourgot.service.logs import printable
from fourgot.setup.files import SettingsFiles
from fourgot.setup.model import (
    LOCAL_PROVIDERS,
    LOCAL_SERVERS,
    ModelChoice,
    ModelServer,
    ProviderOrNone,
    find_models,
    set_model,
)
from fourgot.tiers import Requirement
from fourgot_cli.options import Data
from fourgot_cli.printing import print_diagnostic

app = typer.Typer()


@app.command()
def setup(
    require: Annotated[
        Requirement | None, typer.Option(case_sensitive=False, help="Who may use it: anyone, or a tier.")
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

    if require and require != (config.server.require or "anyone"):
        # Written out, "anyone" would also let strangers spend a paid key, which nobody was asked about.
        files.set("server", "require", None if require == "anyone" else require)
    if contact is not None:
        files.set("search", "contact", contact.strip() or None)
    set_model(files, choice)
    new = files.load()
    is_new_model = new.ai_research.provider and (choice.provider or choice.model or choice.key)
    fails = is_new_model and check and not asyncio.run(_model_works(choice, folder))
    if fails and not (asks and typer.confirm("Save it all the same?")):
        raise OperatorError("the model did not work, so nothing was saved; --no-check saves it anyway")
    _report(files.save(), new)


def _ask_access(config: Config) -> Requirement:
    tier = _required_tier(config)
    return (tier or "user") if typer.confirm("Must people sign in to use it?", bool(tier)) else "anyone"


def _required_tier(config: Config) -> Requirement | None:
    return None if config.server.require == "anyone" else config.server.require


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
        url = choice.base_url or LOCAL_SERVERS[0].base_url
        found = asyncio.run(find_models((ModelServer("", "custom", url),), config.fetch))
        names = [name for _, name in found]
        choice.model = names[_menu("Which model?", names)] if names else typer.prompt("The model's name")
    elif not choice.model:
        choice.model = typer.prompt("The model's name, or Enter for the default", "", show_default=False)
    return choice


def _choose_from_list(given: ModelChoice, config: Config) -> ModelChoice:
    current = config.ai_research
    options = {f"Keep {current.model or current.provider}": given} if current.provider else {}
    options["None: research quotes the pages"] = ModelChoice("none")
    for server, name in asyncio.run(find_models(LOCAL_SERVERS, config.fetch)):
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


async def _model_works(choice: ModelChoice, data: Path) -> bool:
    from fourgot_research.model_trial import try_model

    typer.echo("Trying the model…")
    diagnostics = await try_model(data, choice)
    for diagnostic in diagnostics:
        print_diagnostic(diagnostic)
    return all(each.level != "failure" for each in diagnostics)


def _report(written: list[Path], config: Config) -> None:
    typer.echo(f"Wrote {', '.join(map(str, written))}." if written else "Nothing changed.")
    typer.echo("Start 4got with `4got serve`; if it is running, press Reload in its admin panel.")
    if tier := _required_tier(config):
        typer.echo(f"Invite each person: `4got user add NAME --tier {tier}`.")
