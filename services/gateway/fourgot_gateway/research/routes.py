from aiohttp import web

routes = web.RouteTableDef()


def mount(app: web.Application) -> None:
    app.add_routes(routes)
