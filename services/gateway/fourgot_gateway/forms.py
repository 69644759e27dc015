"""Reading what a request sent."""

from aiohttp import web

from fourgot_gateway.refusals import Refusal


async def fields(request: web.Request) -> dict[str, str]:
    """The URL's fields and, winning over them, those of a posted form."""
    sent = dict(request.query)
    if request.method == "POST":
        try:
            form = await request.post()
        except (ValueError, LookupError):
            raise Refusal(400, "The form cannot be read. Send it URL-encoded, in UTF-8.") from None
        sent |= {name: value for name, value in form.items() if isinstance(value, str)}
    return sent
