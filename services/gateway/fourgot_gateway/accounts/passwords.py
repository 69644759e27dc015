"""Checking passwords, slowly enough for guessers, and without letting them lock the owner out."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor

from aiohttp import web

from fourgot import keys, passwords
from fourgot.rate_limit import refund, reserve
from fourgot.store.people import Person, folded
from fourgot_gateway.accounts.browsers import known_browser
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.i18n import _
from fourgot_gateway.refusals import Refusal

# Wrong tries: how many at once, and the seconds until each further one.
FOR_A_CLIENT = 20, 3
# A client has a few tries at a name to itself. Then it shares the name's with all other guessers.
FOR_A_CLIENT_AT_A_NAME = 3, 900
FOR_A_NAME = 5, 60

_hashing = ThreadPoolExecutor(1, "passwords")  # a flood of sign-ins gets one core and 19 MB


async def check_password(request: web.Request, name: str, password: str) -> Person | None:
    """The person, if it is their password. Raises Refusal after too many wrong ones."""
    gateway = request.app[GATEWAY]
    person, browser = await gateway.directory.people.named(name), known_browser(request)
    # A browser in which they have signed in before is not held up by others behind the same address.
    is_theirs = person and browser and browser.person == person.id
    client = browser.id if browser and is_theirs else request[VISITOR].network
    taken: list[tuple[str, float]] = []

    async def wait_for_try(who: str, burst: int, interval: float) -> float:
        key = keys.rate_limit("passwords", gateway.signer.sign("guesser", who))
        slot = await reserve(gateway.bus, key, interval=interval, burst=burst)
        if slot.granted:
            taken.append((key, interval))
        return 0 if slot.granted else slot.wait

    if wait := await wait_for_try(client, *FOR_A_CLIENT) or (
        await wait_for_try(f"{client}\n{folded(name)}", *FOR_A_CLIENT_AT_A_NAME)
        and await wait_for_try(f"\n{folded(name)}", *FOR_A_NAME)
    ):
        reason = _("Too many wrong passwords. Try again in %(seconds)s s.", seconds=math.ceil(wait))
        raise Refusal(429, reason, retry_after=wait)
    hashed = person.password if person else None
    if not await asyncio.wrap_future(_hashing.submit(passwords.verify_password, hashed, password)):
        return None
    for key, interval in taken:
        await refund(gateway.bus, key, interval=interval)
    return person


async def hash_new_password(password: str) -> str:
    if not passwords.is_acceptable(password):
        least, most = passwords.MIN_LENGTH, passwords.MAX_LENGTH
        raise Refusal(400, _("A password has %(least)s to %(most)s characters.", least=least, most=most))
    return await asyncio.wrap_future(_hashing.submit(passwords.hash_password, password))
