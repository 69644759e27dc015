from typing import Any

from aiohttp import web

from fourgot_gateway.access import may_spend
from fourgot_gateway.research import api, uploads
from fourgot_gateway.research.event_relay import release_followers, watch_tokens
from fourgot_gateway.research.hint import HINT, QuestionHint
from fourgot_gateway.research.owners import new_seed
from fourgot_gateway.research.pages import ask_form, history, sharing, threads
from fourgot_gateway.research.pages.double_search import form_salt
from fourgot_gateway.research.profiles import chosen_profile, may_use
from fourgot_gateway.research.starting import refusal_for
from fourgot_gateway.templating import environment


def _show_answer(*arguments: Any) -> object:
    from fourgot_gateway.research.pages.markdown import show_answer  # its libraries take 2 MB

    return show_answer(*arguments)


environment.globals.update(
    chosen_profile=chosen_profile,
    form_salt=form_salt,
    may_spend=may_spend,
    may_use=may_use,
    new_seed=new_seed,
    refusal_for=refusal_for,
    show_answer=_show_answer,
    uploads=uploads,
)


def mount(app: web.Application) -> None:
    app[HINT] = QuestionHint()
    app.cleanup_ctx.append(watch_tokens)
    app.on_shutdown.append(release_followers)
    app.add_routes([*api.routes, *ask_form.routes, *history.routes, *threads.routes, *sharing.routes])
