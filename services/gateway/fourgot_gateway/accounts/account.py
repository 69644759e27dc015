"""A person's own account: password, devices, tokens, and deleting it all."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from fourgot.store.credentials import MAX_TOKENS, Credential, TooManyTokens
from fourgot.store.people import MAX_NAME_LENGTH, BadName, NameTaken, Person, folded
from fourgot.store.usage import Usage
from fourgot_gateway.access import signed_in
from fourgot_gateway.accounts.browsers import sign_in, sign_out
from fourgot_gateway.accounts.passwords import check_password, hash_new_password
from fourgot_gateway.context import GATEWAY, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.pages import page, redirect
from fourgot_gateway.refusals import Refusal

Form = Mapping[str, str]

routes = web.RouteTableDef()


def _action(name: str) -> Callable[[Callable[[web.Request, Person, Form], Awaitable[web.Response]]], Handler]:
    """A form of the account page. If it is refused, that page says why."""

    def register(act: Callable[[web.Request, Person, Form], Awaitable[web.Response]]) -> Handler:
        @routes.post(f"/account/{name}")
        async def handle(request: web.Request) -> web.Response:
            person, form = signed_in(request), await fields(request)
            try:
                await refuse_token(request)
                return await act(request, person, form)
            except Refusal as refusal:
                return refusal.with_headers(await _page(request, refusal.status, problem=refusal.reason))

        return handle

    return register


@routes.get("/account")
async def show(request: web.Request) -> web.Response:
    return await _page(request)


@_action("password")
async def change_password(request: web.Request, person: Person, form: Form) -> web.Response:
    await _confirm_password(request, person, form)
    hashed = await hash_new_password(form.get("new_password", ""))
    await request.app[GATEWAY].directory.credentials.set_password(person.id, hashed, _own_digest(request))
    response, held = redirect(request, "/account?password"), request[VISITOR].credential
    if held and held.token:  # from now on this browser does not depend on the token
        await sign_in(request, response, person.id)
    return response


@_action("sign-out")
async def sign_out_others(request: web.Request, person: Person, form: Form) -> web.Response:
    await request.app[GATEWAY].directory.credentials.end_sessions(person.id, but=_own_digest(request))
    return redirect(request, "/account#devices")


@_action("tokens")
async def add_token(request: web.Request, person: Person, form: Form) -> web.Response:
    with explaining_names():
        secret = await request.app[GATEWAY].directory.credentials.add_token(person.id, form.get("name", ""))
    return await _page(request, secret=secret)


@_action("rotate")
async def rotate_token(request: web.Request, person: Person, form: Form) -> web.Response:
    token = await chosen_credential(request, person, form)
    credentials = request.app[GATEWAY].directory.credentials
    if not (token and token.kind == "token" and (secret := await credentials.rotate(token))):
        raise Refusal(409, _("That token has already been replaced or revoked."))
    return await _page(request, secret=secret)


@_action("revoke")
async def revoke(request: web.Request, person: Person, form: Form) -> web.Response:
    if (credential := await chosen_credential(request, person, form)) and credential.kind != "identity":
        await request.app[GATEWAY].directory.credentials.revoke(credential.digest)
    return redirect(request, "/account")


@_action("delete")
async def delete(request: web.Request, person: Person, form: Form) -> web.Response:
    if person.locks:  # they could come back through a provider, with none
        raise Refusal(403, _("This account has locks, so only an admin can remove it."))
    if not person.password and folded(form.get("name", "")) != folded(person.name):
        raise Refusal(400, _("To delete your account, type its name."))
    await _confirm_password(request, person, form)
    await request.app[GATEWAY].directory.people.remove(person.id)
    response = redirect(request, "/login?deleted")
    await sign_out(request, response)
    return response


async def refuse_token(request: web.Request) -> None:
    """A program's token must not take over the account, unless a token is all that its person has."""
    person, held = signed_in(request), request[VISITOR].credential
    if held and (held.kind == "token" or held.token):
        own = await request.app[GATEWAY].directory.credentials.of(person.id)
        if person.password or any(each.kind in ("identity", "invitation") for each in own):
            raise Refusal(403, _("A token cannot change this account. Sign in without it."))


async def chosen_credential(request: web.Request, person: Person, form: Form) -> Credential | None:
    own = await request.app[GATEWAY].directory.credentials.of(person.id)
    return next((each for each in own if each.id == form.get("id")), None)


@contextmanager
def explaining_names() -> Iterator[None]:
    try:
        yield
    except BadName:
        reason = _("A name is up to %(most)s letters, digits, spaces and . @ _ - + '", most=MAX_NAME_LENGTH)
        raise Refusal(400, reason) from None
    except NameTaken as taken:
        raise Refusal(400, _("The name “%(name)s” is taken. Choose another.", name=taken.name)) from None
    except TooManyTokens:
        raise Refusal(400, _("The limit is %(most)s tokens. Revoke one first.", most=MAX_TOKENS)) from None


async def _confirm_password(request: web.Request, person: Person, form: Form) -> None:
    if person.password and not await check_password(request, person.name, form.get("password", "")):
        raise Refusal(403, _("That is not your present password, so nothing was changed."))


def _own_digest(request: web.Request) -> str:
    credential = request[VISITOR].credential
    return credential.digest if credential else ""


async def _page(
    request: web.Request, status: int = 200, *, problem: str = "", secret: str = ""
) -> web.Response:
    gateway, person = request.app[GATEWAY], signed_in(request)
    return page(
        request,
        "accounts/account.html",
        status=status,
        person=person,
        credentials=await gateway.directory.credentials.of(person.id),
        spent=await Usage(gateway.database).of_person_today(person.id),
        threads=len(await gateway.directory.people.threads_of(person.id)),
        problem=problem,
        secret=secret,
    )
