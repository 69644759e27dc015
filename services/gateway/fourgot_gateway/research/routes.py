from aiohttp import web

from fourgot.research.markdown import NOT_FOUND
from fourgot.web.urls import host
from fourgot_gateway.pages import templates
from fourgot_gateway.research import api, uploads
from fourgot_gateway.research.event_relay import release_followers, watch_tokens
from fourgot_gateway.research.owners import new_seed
from fourgot_gateway.research.pages import ask_form, live_page, sharing, threads
from fourgot_gateway.research.pages.double_search import form_salt
from fourgot_gateway.research.profiles import chosen_profile, may_use

templates.globals.update(
    form_salt=form_salt, new_seed=new_seed, chosen_profile=chosen_profile, may_use=may_use
)
templates.globals.update(uploads=uploads, NOT_FOUND=NOT_FOUND)
templates.filters.update(host=host)


def mount(app: web.Application) -> None:
    app.cleanup_ctx.append(watch_tokens)
    app.on_shutdown.append(release_followers)
    app.add_routes([*api.routes, *ask_form.routes, *threads.routes, *sharing.routes, *live_page.routes])
