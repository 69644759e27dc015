from aiohttp import web

from fourgot.urls import host
from fourgot_gateway.pages import templates
from fourgot_gateway.research import api, ask_form, live_page, sharing, threads, uploads
from fourgot_gateway.research.double_search import form_salt
from fourgot_gateway.research.event_relay import release_followers
from fourgot_gateway.research.owners import new_seed
from fourgot_gateway.research.profiles import chosen_profile, may_use

templates.globals.update(
    form_salt=form_salt, new_seed=new_seed, chosen_profile=chosen_profile, may_use=may_use, uploads=uploads
)
templates.filters.update(host=host, day=threads.day)


def mount(app: web.Application) -> None:
    app.on_shutdown.append(release_followers)
    app.add_routes([*api.routes, *ask_form.routes, *threads.routes, *sharing.routes, *live_page.routes])
