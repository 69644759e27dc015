"""The image proxy: thumbnails reach a browser without the browser reaching their sites."""

import asyncio
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode

from aiohttp import web
from prometheus_client import Counter

from fourgot.messages.notices import notice
from fourgot.web.guarded import FetchError
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.notices import word
from fourgot_gateway.refusals import Refusal

MAX_BYTES = 4 * 1024 * 1024
MAX_AT_ONCE = 48  # with MAX_BYTES, this bounds the memory that images take
TIMEOUT_SECONDS = 8

# The bytes decide, not the upstream's Content-Type. SVG is absent because it can hold scripts.
RASTER = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG\r\n)|(?P<gif>GIF8[79]a)"
    rb"|(?P<webp>RIFF.{4}WEBP)|(?P<avif>.{4}ftypavi[fs])",
    re.DOTALL,
)
HEADERS = {"Cache-Control": "private, max-age=86400", "Cross-Origin-Resource-Policy": "same-origin"}

SLOTS = web.AppKey("image_slots", asyncio.Semaphore)
IMAGES = Counter("fourgot_proxied_images", "Images asked of the proxy with a valid signature", ["outcome"])


def proxied(request: web.Request, url: str) -> str:
    """Where a page of this instance loads the image at `url` from."""
    packed = urlsafe_b64encode(url.encode()).decode()
    return f"{request[VISITOR].root}/image/{request.app[GATEWAY].signer.sign('image', packed)}/{packed}"


async def image(request: web.Request) -> web.Response:
    packed, signature = request.match_info["packed"], request.match_info["signature"]
    if not request.app[GATEWAY].signer.verify("image", packed, signature):
        raise Refusal(403, _("This image link was not made by this instance."))
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS), request.app[SLOTS]:
            fetched = await request[SNAPSHOT].client.get(
                urlsafe_b64decode(packed).decode(), max_bytes=MAX_BYTES
            )
    except (FetchError, TimeoutError) as error:
        IMAGES.labels("failed").inc()
        reason = error.notice if isinstance(error, FetchError) else notice("fetch-timed-out")
        raise Refusal(502, _("The image could not be fetched: %(reason)s.", reason=word(reason))) from None
    if not (kind := RASTER.match(fetched.body)):
        IMAGES.labels("not-raster").inc()
        raise Refusal(415, _("Only JPEG, PNG, GIF, WebP and AVIF images are passed on."))
    IMAGES.labels("ok").inc()
    return web.Response(body=fetched.body, content_type=f"image/{kind.lastgroup}", headers=HEADERS)


def mount(app: web.Application) -> None:
    app[SLOTS] = asyncio.Semaphore(MAX_AT_ONCE)
    app.router.add_get("/image/{signature}/{packed}", image)
