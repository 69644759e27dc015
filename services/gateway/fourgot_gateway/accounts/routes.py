from collections.abc import AsyncIterator

from aiohttp import web

from fourgot_gateway.accounts import account, export, login, oidc
from fourgot_gateway.context import GATEWAY


def mount(app: web.Application) -> None:
    app.add_routes([*login.routes, *oidc.routes, *account.routes, *export.routes])
    app.cleanup_ctx.append(_watch_directory)


async def _watch_directory(app: web.Application) -> AsyncIterator[None]:
    async with app[GATEWAY].directory.watching():
        yield
