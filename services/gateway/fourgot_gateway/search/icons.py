"""Sites' icons. The browser asks only this instance, which by default tells nobody what was found.

An icon comes from the pack of well-known sites, from a site whose page was read for this visitor, or from the
operator's icon service. A letter on a colour of its own does for the rest.
"""

import asyncio
import sys
import tempfile
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from functools import lru_cache
from html import escape
from urllib.parse import quote

from aiohttp import web
from markupsafe import Markup

from fourgot.web import urls
from fourgot.web.addresses import is_local
from fourgot.web.guarded import FetchError
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.images import HEADERS, RASTER, SLOTS
from fourgot_gateway.limits import client_of
from fourgot_gateway.templating import environment

MAX_BYTES = 100 * 1024
MAX_KEPT_BYTES = 2 * 1024 * 1024
ENTRY_BYTES = 500  # counted for each entry, so that sites with no icon are bounded too
TIMEOUT_SECONDS = 5
ICO = b"\0\0\1\0"


class IconStore:
    def __init__(self) -> None:
        self.known: dict[str, int] = {}  # by site, where its line begins in `_pack`
        self._pack = tempfile.TemporaryFile()  # noqa: SIM115 (for the life of the process)
        # By client and site, so that an icon shows nobody what someone else has read. Empty for none.
        self.fetched: dict[tuple[str, str], bytes] = {}
        self._loading: asyncio.Task[None] | None = None

    def load(self) -> asyncio.Task[None]:
        self._loading = self._loading or asyncio.create_task(self._load())
        return self._loading

    def known_svg(self, site: str) -> bytes:
        if site not in self.known:
            return b""
        self._pack.seek(self.known[site])
        return self._pack.readline().partition(b" ")[2]

    def keep(self, client: str, site: str, icon: bytes) -> None:
        self.fetched[client, site] = icon
        while sum(ENTRY_BYTES + len(each) for each in self.fetched.values()) > MAX_KEPT_BYTES:
            del self.fetched[next(iter(self.fetched))]

    async def _load(self) -> None:
        command = sys.executable, "-m", f"{__package__}.known_icons"
        await (await asyncio.create_subprocess_exec(*command, stdout=self._pack)).wait()
        start = self._pack.seek(0)
        for line in self._pack:
            self.known[line.partition(b" ")[0].decode()] = start
            start += len(line)


STORE = web.AppKey("icons", IconStore)


class SiteIcons:
    """For one page. Nothing here waits, and each icon takes the same room."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._store = request.app[STORE]
        self._root = escape(request[VISITOR].root)
        self._client = client_of(request) if self._store.fetched else ""
        self._has_service = bool(request[SNAPSHOT].config.search.icon_service)
        self._store.load()

    def html(self, site: str, *, read_at: str = "", private: bool = False) -> str:
        """`read_at` is a server of the site's that 4got has fetched a page from, and so may ask again."""
        domain, known = site, self._store.known
        while domain and domain not in known:
            domain = domain.partition(".")[2]
        if domain:
            return self._image(domain)
        if read_at:
            return self._fetched(urlsafe_b64encode(read_at.encode()).decode(), site)
        if self._store.fetched.get((self._client, site)):
            return self._fetched("kept", site)
        if self._has_service and not (private or is_local(site)):
            return self._fetched("service", site)
        return _tile(site)

    def _fetched(self, source: str, site: str) -> str:
        signature = self._request.app[GATEWAY].signer.sign("icon", f"{source} {site}")
        return self._image(f"{source}/{signature}/{quote(site, safe='')}")

    def _image(self, path: str) -> str:
        return f'<img class="site-icon" src="{self._root}/icon/{path}" alt="" loading="lazy">'


def site_icon(request: web.Request, url: str, *, read: bool = False) -> Markup:
    """For templates, of a source."""
    server = f"{url.partition(':')[0]}://{urls.split(url)[0]}" if read else ""
    return Markup(SiteIcons(request).html(urls.host(url) or "?", read_at=server, private=True))


async def known_icon(request: web.Request) -> web.Response:
    await asyncio.shield(request.app[STORE].load())  # the page may have come from another gateway
    if not (svg := request.app[STORE].known_svg(request.match_info["site"])):
        raise web.HTTPNotFound
    return web.Response(body=svg, content_type="image/svg+xml", headers=HEADERS)


async def fetched_icon(request: web.Request) -> web.Response:
    source, signature, site = (request.match_info[name] for name in ("source", "signature", "site"))
    if not request.app[GATEWAY].signer.verify("icon", f"{source} {site}", signature):
        raise web.HTTPForbidden
    store, client = request.app[STORE], client_of(request)
    icon = store.fetched.get((client, site), b"")
    if (client, site) not in store.fetched and source != "kept":
        if source == "service":
            url = (request[SNAPSHOT].config.search.icon_service or "").replace("{site}", quote(site, ""))
        else:
            url = f"{urlsafe_b64decode(source).decode()}/favicon.ico"
        store.keep(client, site, icon := await _download(request, url))
    if kind := _kind(icon):
        return web.Response(body=icon, content_type=f"image/{kind}", headers=HEADERS)
    return web.Response(text=_letter(site), content_type="image/svg+xml", headers=HEADERS)


async def _download(request: web.Request, url: str) -> bytes:
    with suppress(FetchError, TimeoutError):
        async with asyncio.timeout(TIMEOUT_SECONDS), request.app[SLOTS]:
            body = (await request[SNAPSHOT].client.get(url, max_bytes=MAX_BYTES)).body
        return body if _kind(body) else b""
    return b""


def _kind(body: bytes) -> str | None:
    raster = RASTER.match(body)
    return raster.lastgroup if raster else "x-icon" if body.startswith(ICO) else None


@lru_cache(1024)
def _tile(site: str) -> str:
    return f'<i class="site-icon" style="--hue:{_hue(site)}" aria-hidden="true">{escape(_initial(site))}</i>'


def _letter(site: str) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 18 18"><path d="M0 0h18v18H0z" '
        f'fill="oklch(92% .05 {_hue(site)})"/><text x="9" y="13" text-anchor="middle" fill="#333" '
        f'style="font:700 11px system-ui,sans-serif">{escape(_initial(site))}</text></svg>'
    )


def _hue(site: str) -> int:
    return zlib.crc32(site.encode()) % 360


def _initial(site: str) -> str:
    """W for en.wikipedia.org, B for bbc.co.uk."""
    return next((label for label in site.split(".")[-2::-1] if len(label) > 3), site)[0].upper()


def mount(app: web.Application) -> None:
    app[STORE] = IconStore()
    environment.globals["site_icon"] = site_icon
    app.router.add_get("/icon/{site}", known_icon)
    app.router.add_get("/icon/{source}/{signature}/{site}", fetched_icon)
