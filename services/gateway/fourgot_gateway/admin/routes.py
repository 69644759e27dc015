from functools import wraps

from aiohttp import web
from aiohttp.typedefs import Handler

from fourgot_gateway.access import require
from fourgot_gateway.admin import engines, friction, model, overview, people, plugins, runs


def mount(app: web.Application) -> None:
    for method, path, handler in (
        ("GET", "/admin", overview.show_overview),
        ("POST", "/admin/reload", overview.reload),
        ("GET", "/admin/model", model.show_model),
        ("POST", "/admin/model", model.change_model),
        ("GET", "/admin/engines", engines.list_engines),
        ("POST", "/admin/engines", engines.switch_engines),
        ("POST", "/admin/engines/resume", engines.resume_engine),
        ("GET", "/admin/plugins", plugins.list_plugins),
        ("POST", "/admin/plugins", plugins.change),
        ("GET", "/admin/plugins/review", plugins.review),
        ("GET", "/admin/runs", runs.list_runs),
        ("GET", "/admin/runs/{run}", runs.show_run),
        ("GET", "/admin/friction", friction.list_reports),
        ("GET", "/admin/friction.csv", friction.export_reports),
        *people.ROUTES,
    ):
        app.router.add_route(method, path, _for_admins(handler))


def _for_admins(handler: Handler) -> Handler:
    @wraps(handler)
    async def guarded(request: web.Request) -> web.StreamResponse:
        require(request, "admin")
        return await handler(request)

    return guarded
