"""Choosing and trying the language model."""

from typing import Literal, get_args

from aiohttp import web
from msgspec import Struct, ValidationError, convert

from fourgot.config.research import Provider
from fourgot.errors import OperatorError
from fourgot.service.diagnostics import Diagnostic
from fourgot.service.logs import redact
from fourgot.setup.files import SettingsFiles, settings_are_read_only
from fourgot.setup.model import (
    LOCAL_PROVIDERS,
    LOCAL_SERVERS,
    TRY_MODEL,
    ModelChoice,
    ModelServer,
    ProviderOrNone,
    find_models,
    set_model,
)
from fourgot_gateway.admin.pages import (
    admin_page,
    form_outcome,
    redirect_with,
    save_and_reload,
    without_password,
)
from fourgot_gateway.context import GATEWAY, SNAPSHOT
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

SPARE_SECONDS = 30  # beyond the model's own time, for its server to load it


class Form(Struct):
    """Without the key, which no page may show."""

    action: Literal["save", "try", "find"] = "save"
    provider: ProviderOrNone = "none"
    model: str = ""
    base_url: str = ""
    unchecked: bool = False  # save it without trying it


class Outcome(Struct, tag=True):
    form: Form
    trial: list[Diagnostic] = []
    found: list[tuple[ModelServer, str]] = []
    saved: bool = False
    error: str = ""


async def show_model(request: web.Request) -> web.Response:
    outcome, current = await form_outcome(request, Outcome), _current(request)
    is_unsaved = outcome and outcome.form.action != "try" and not outcome.saved
    return admin_page(
        request,
        "model",
        outcome=outcome,
        current=current,
        form=outcome.form if outcome and is_unsaved else current,
        providers=sorted(set(get_args(Provider)) - {"custom"}),
        usual_address=LOCAL_SERVERS[0].base_url,
        read_only=settings_are_read_only(request.app[GATEWAY].data),
    )


async def change_model(request: web.Request) -> web.Response:
    sent = {name: value.strip() for name, value in (await fields(request)).items()}
    try:
        form = convert(sent, Form, strict=False)
    except ValidationError as error:
        raise Refusal(400, _("The form cannot be used: %(problem)s", problem=error)) from None
    outcome = Outcome(form)
    try:
        if form.action == "try":
            outcome.trial = await _try(request, ModelChoice())
        elif form.action == "find":
            outcome.found = await _find(request, form)
        else:
            await _save(request, _choice(form, sent.get("key"), _current(request)), outcome)
    except OperatorError as error:
        outcome.error = redact(str(error))
    form.base_url = without_password(form.base_url)
    return await redirect_with(request, "/admin/model", outcome)


async def _save(request: web.Request, choice: ModelChoice, outcome: Outcome) -> None:
    def changed_files() -> SettingsFiles:
        set_model(files := SettingsFiles(request.app[GATEWAY].data), choice)
        return files

    if settings_are_read_only(request.app[GATEWAY].data):
        raise OperatorError(_("The data folder is read-only."))
    changed_files().load()
    if choice.provider != "none" and not outcome.form.unchecked:
        outcome.trial = await _try(request, choice)
    if all(each.level != "failure" for each in outcome.trial):
        await save_and_reload(request, changed_files())  # read again: the trial took a while
        outcome.saved = True


async def _try(request: web.Request, choice: ModelChoice) -> list[Diagnostic]:
    seconds = request[SNAPSHOT].config.ai_research.max_runtime_seconds + SPARE_SECONDS
    return await request.app[GATEWAY].bus.call(TRY_MODEL, choice, timeout=seconds)


async def _find(request: web.Request, form: Form) -> list[tuple[ModelServer, str]]:
    """At the address that was typed, else where servers on this machine usually are."""
    servers: tuple[ModelServer, ...] = LOCAL_SERVERS
    if form.base_url and form.provider in ("ollama", "custom"):
        servers = (ModelServer("", form.provider, without_password(form.base_url)),)
    return await find_models(servers, request[SNAPSHOT].config.fetch)


def _choice(form: Form, key: str | None, current: Form) -> ModelChoice:
    if form.provider == "none":
        return ModelChoice("none")
    # The field is hidden for a hosted provider, whose key must not go to the address that was left in it.
    is_new_address = (form.provider, form.base_url) != (current.provider, current.base_url)
    base_url = form.base_url if form.provider in LOCAL_PROVIDERS and is_new_address else None
    return ModelChoice(form.provider, form.model or None, base_url, key)


def _current(request: web.Request) -> Form:
    settings = request[SNAPSHOT].config.ai_research
    return Form(
        "save", settings.provider or "none", settings.model or "", without_password(settings.base_url)
    )
