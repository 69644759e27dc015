from aiohttp import web

from fourgot_gateway.lazy import lazily


def mount(app: web.Application) -> None:
    app.router.add_get("/v1/models", lazily("programs.models.list_models"))
    app.router.add_get("/v1/models/{model:.+}", lazily("programs.models.describe_model"))
    app.router.add_post("/v1/chat/completions", lazily("programs.chat.complete"))
    app.router.add_post("/v1/responses", lazily("programs.responses.create"))
    app.router.add_post("/mcp", lazily("programs.mcp.serve"))
    app.router.add_get("/api/v1/read", lazily("programs.reading.read"), allow_head=False)
