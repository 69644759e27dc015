from datetime import UTC, datetime
from functools import wraps
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from fourgot.messages.plugins import RELOAD_PLUGINS
from fourgot.messages.search import RESUME_ENGINE
from fourgot_gateway.access import require
from fourgot_gateway.admin.friction import as_csv, find_reports
from fourgot_gateway.admin.overview import ASK_SECONDS, gather_overview
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal

RELOAD_SECONDS = 20
RUNS_SHOWN = 200
RUNS_EXPORTED = 10_000


def mount(app: web.Application) -> None:
    for method, path, handler in (
        ("GET", "/admin", overview),
        ("POST", "/admin/engines/resume", resume_engine),
        ("POST", "/admin/plugins/reload", reload_plugins),
        ("GET", "/admin/runs", list_runs),
        ("GET", "/admin/runs/{run}", show_run),
        ("GET", "/admin/friction", friction),
        ("GET", "/admin/friction.csv", export_friction),
    ):
        app.router.add_route(method, path, _for_admins(handler))


async def overview(request: web.Request) -> web.Response:
    return _page(request, "overview", overview=await gather_overview(request.app[GATEWAY].bus))


async def resume_engine(request: web.Request) -> web.Response:
    engine = (await fields(request)).get("engine", "")
    await request.app[GATEWAY].bus.call(RESUME_ENGINE, engine, timeout=ASK_SECONDS)
    return redirect(request, "/admin#engines")


async def reload_plugins(request: web.Request) -> web.Response:
    if not await request.app[GATEWAY].bus.call_each(RELOAD_PLUGINS, None, timeout=RELOAD_SECONDS):
        raise Refusal(503, "No plugin runner answered. Start one, and it will load the plugins afresh.")
    return redirect(request, "/admin#plugins")


async def list_runs(request: web.Request) -> web.Response:
    runs = request.app[GATEWAY].runs
    return _page(request, "runs", runs=await runs.recent(limit=RUNS_SHOWN), spent=await runs.spent_today())


async def show_run(request: web.Request) -> web.Response:
    run = await request.app[GATEWAY].runs.get(request.match_info["run"])
    if run is None:
        raise Refusal(404, "There is no such run. It may have expired, or its owner deleted it.")
    return _page(request, "run", run=run)


async def friction(request: web.Request) -> web.Response:
    return _page(
        request, "friction", reports=await find_reports(request.app[GATEWAY].runs, request.query, RUNS_SHOWN)
    )


async def export_friction(request: web.Request) -> web.Response:
    reports = await find_reports(request.app[GATEWAY].runs, request.query, RUNS_EXPORTED)
    headers = {"Content-Disposition": 'attachment; filename="friction.csv"'}
    return web.Response(body=as_csv(reports), content_type="text/csv", charset="utf-8", headers=headers)


def _for_admins(handler: Handler) -> Handler:
    @wraps(handler)
    async def guarded(request: web.Request) -> web.StreamResponse:
        require(request, "admin")
        return await handler(request)

    return guarded


def _page(request: web.Request, name: str, **values: Any) -> web.Response:
    return page(request, f"admin/{name}.html", tab=name, when=_when, **values)


def _when(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M}"
