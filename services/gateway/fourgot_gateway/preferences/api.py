"""A person's preferences as JSON."""

from typing import Any

from aiohttp import web
from msgspec import DecodeError, json
from msgspec.structs import replace

from fourgot_gateway.access import signed_in
from fourgot_gateway.accounts.identify import identify
from fourgot_gateway.context import VISITOR
from fourgot_gateway.preferences import IN_FORCE, MAX_SAVED_BYTES, change_preferences, read_preferences
from fourgot_gateway.preferences.model import SETTINGS, changed, to_json
from fourgot_gateway.refusals import Refusal

routes = web.RouteTableDef()


@routes.get("/api/v1/preferences")
async def show(request: web.Request) -> web.Response:
    signed_in(request)
    return web.json_response(to_json(read_preferences(request)) | {"locks": request[VISITOR].locks})


@routes.put("/api/v1/preferences")
async def change(request: web.Request) -> web.StreamResponse:
    """Changes those that it names. What `show` gave can be sent back as it is."""
    locks = signed_in(request).locks
    try:
        body = await request.clone(client_max_size=2 * MAX_SAVED_BYTES).read()
        sent = json.decode(body, type=dict[str, Any])
    except (DecodeError, UnicodeError, RecursionError):
        raise Refusal(400, 'preferences must be a JSON object, such as {"safesearch": 2}.') from None
    if sent.pop("locks", locks) != locks:
        raise Refusal(403, "locks can be changed only by an admin.")
    sent = {name.replace("-", "_"): value for name, value in sent.items()}
    try:
        wanted = changed(read_preferences(request), sent)
        if refused := [name for name in SETTINGS if name in locks and getattr(wanted, name) != locks[name]]:
            raise Refusal(403, f"preferences were not changed: the admin has locked {', '.join(refused)}.")
        values = {name: getattr(wanted, name) for name in sent}
        await change_preferences(request, web.Response(), lambda own: replace(own, **values))
    except ValueError as problem:
        raise Refusal(400, f"preferences were not changed: {problem}") from None
    await identify(request)  # anew, for what has been saved
    del request[IN_FORCE]
    return await show(request)
