"""Who a caller is: by a token, else by a proxy's word, else by a browser's session."""

from base64 import b64decode
from contextlib import suppress
from ipaddress import ip_network

from aiohttp import web

from fourgot.config.preferences import Locks
from fourgot.store import StoreError
from fourgot.store.credentials import Credential
from fourgot.store.people import Person
from fourgot.store.revocations import digest_of
from fourgot_gateway.accounts.browsers import find_session, known_browser
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.proxies import peer_of
from fourgot_gateway.refusals import API_PATHS

PROXY = "proxy"  # the provider of the identities that its header gives


async def identify(request: web.Request) -> None:
    """Fill in the visitor. An unknown token counts as none: clients and proxies send keys of their own."""
    visitor = request[VISITOR]
    if found := await _by_token(request) or await _by_proxy(request) or await find_session(request):
        visitor.person, visitor.credential = found
        visitor.locks = visitor.person.locks
    else:
        visitor.locks = await _locks_of_guest(request)


async def _by_token(request: web.Request) -> tuple[Person, Credential] | None:
    sent = [request.headers.get("X-API-Key", ""), *_authorization(request.headers.get("Authorization", ""))]
    for secret in filter(None, sent):
        if found := await request.app[GATEWAY].directory.find(digest_of(secret.strip()), "token"):
            return found
    return None


def _authorization(header: str) -> list[str]:
    scheme, _, value = header.partition(" ")
    if scheme.lower() != "basic":
        return [value]
    try:
        # Clients differ on whether a lone key goes in as the name or as the password.
        return b64decode(value).decode().split(":", 1)[::-1]
    except ValueError:
        return []


async def _by_proxy(request: web.Request) -> tuple[Person, Credential] | None:
    """No cookie is set, so whoever the proxy names next is not taken for the last person."""
    if not (name := _name_from_proxy(request)):
        return None
    directory = request.app[GATEWAY].directory
    identity = f"{PROXY}\n{name!a}"  # escaped, since a header need not be UTF-8
    if found := await directory.find(digest_of(identity), "identity"):
        return found
    await directory.credentials.connect(identity, PROXY, name)
    return await directory.find(digest_of(identity), "identity")


def _name_from_proxy(request: web.Request) -> str:
    proxy = request[SNAPSHOT].config.sign_in.proxy
    # Proxies are often told to let programs' routes through untouched, with a stranger's own header.
    if proxy is None or request.path.startswith(API_PATHS):
        return ""
    peer, names = peer_of(request), request.headers.getall(proxy.header, [])
    is_proxy = peer and any(peer in ip_network(network, strict=False) for network in proxy.peers)
    return names[0].strip() if is_proxy and len(names) == 1 else ""


async def _locks_of_guest(request: web.Request) -> Locks:
    """Signing out leaves a person's locks on the browser, until someone else signs in there."""
    directory = request.app[GATEWAY].directory
    locks = directory.guest_locks
    with suppress(StoreError):
        if (known := known_browser(request)) and (last := await directory.person(known.person)):
            blocked = [*locks.get("block", ()), *last.locks.get("block", ())]
            return locks | last.locks | ({"block": blocked} if blocked else {})
    return locks
