from aiohttp import web
from aiohttp.typedefs import Handler

from fourgot_gateway.access import require
from fourgot_gateway.lazy import lazily

ROUTES = (
    ("GET", "/admin", "overview.show_overview"),
    ("POST", "/admin/reload", "overview.reload"),
    ("GET", "/admin/model", "model.show_model"),
    ("POST", "/admin/model", "model.change_model"),
    ("GET", "/admin/engines", "engines.list_engines"),
    ("POST", "/admin/engines", "engines.switch_engines"),
    ("POST", "/admin/engines/resume", "engines.resume_engine"),
    ("GET", "/admin/plugins", "plugins.list_plugins"),
    ("POST", "/admin/plugins", "plugins.change"),
    ("GET", "/admin/plugins/review", "plugins.review"),
    ("GET", "/admin/runs", "runs.list_runs"),
    ("GET", "/admin/runs/{run}", "runs.show_run"),
    ("GET", "/admin/friction", "friction.list_reports"),
    ("GET", "/admin/friction.csv", "friction.export_reports"),
    ("GET", "/admin/people", "people.list_people"),
    ("POST", "/admin/people", "people.add_person"),
    ("GET", "/admin/people/{person}", "people.show_person"),
    ("POST", "/admin/people/{person}", "people.change_person"),
    ("POST", "/admin/people/{person}/invite", "people.invite"),
    ("POST", "/admin/people/{person}/revoke", "people.revoke"),
    ("POST", "/admin/people/{person}/remove", "people.remove"),
    ("POST", "/admin/guests", "people.lock_guests"),
    ("POST", "/admin/links/withdraw", "people.withdraw_link"),
    ("GET", "/admin/tokens", "people.list_people"),
    ("POST", "/admin/tokens", "people.add_program"),
    ("POST", "/admin/tokens/revoke", "people.revoke_named_token"),
)


def mount(app: web.Application) -> None:
    for method, path, name in ROUTES:
        app.router.add_route(method, path, _for_admins(lazily(f"admin.{name}")))


def _for_admins(handler: Handler) -> Handler:
    async def guarded(request: web.Request) -> web.StreamResponse:
        require(request, "admin")
        return await handler(request)

    return guarded
