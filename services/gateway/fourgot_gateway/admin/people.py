"""Inviting, changing and removing people, locking their preferences, and withdrawing shared links."""

import re
from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from typing import Any

from aiohttp import web

from fourgot.config.preferences import Locks, read_lock
from fourgot.store.people import LARGEST_ALLOWANCE, Person, folded
from fourgot.store.usage import Spent, Usage, person_account
from fourgot.tiers import TIERS, Tier
from fourgot_gateway.access import signed_in
from fourgot_gateway.accounts.account import chosen_credential, explaining_names
from fourgot_gateway.admin.pages import admin_page
from fourgot_gateway.context import GATEWAY, SNAPSHOT, VISITOR
from fourgot_gateway.forms import fields
from fourgot_gateway.i18n import _
from fourgot_gateway.labels import number
from fourgot_gateway.pages import redirect
from fourgot_gateway.preferences.sites import as_list, listed_sites
from fourgot_gateway.refusals import Refusal

Form = Mapping[str, str]
Handler = Callable[[web.Request], Awaitable[web.Response]]

LOCKS_IN_FORM = ("safesearch", "lens", "block")
MAX_LINKS_SHOWN = 500


def _keeping_the_form(act: Callable[[web.Request, Form], Awaitable[web.Response]]) -> Handler:
    """A form that is refused comes back as it was typed, with the reason."""

    @wraps(act)
    async def handle(request: web.Request) -> web.Response:
        form = await fields(request)
        try:
            with explaining_names():
                return await act(request, form)
        except Refusal as refusal:
            show = _person_page if "person" in request.match_info else _people_page
            return await show(request, status=refusal.status, problem=refusal.reason, form=form)

    return handle


async def list_people(request: web.Request) -> web.Response:
    return await _people_page(request)


async def show_person(request: web.Request) -> web.Response:
    return await _person_page(request)


@_keeping_the_form
async def add_person(request: web.Request, form: Form) -> web.Response:
    directory = request.app[GATEWAY].directory
    person = await directory.people.add(form.get("name", ""), _tier(form), **_allowances(form))
    invitation = await directory.credentials.invite("invitation", person.id)
    return await _people_page(request, made=person.name, link=_link(request, invitation))


@_keeping_the_form
async def add_program(request: web.Request, form: Form) -> web.Response:
    credentials, name = request.app[GATEWAY].directory.credentials, form.get("name", "")
    secret = await credentials.add_token_with_person(name, _tier(form), **_allowances(form))
    return await _people_page(request, made=name.strip(), secret=secret)


@_keeping_the_form
async def revoke_named_token(request: web.Request, form: Form) -> web.Response:
    credentials, name = request.app[GATEWAY].directory.credentials, folded(form.get("name", ""))
    named = [each for each in await credentials.all() if each.kind == "token" and folded(each.name) == name]
    if len(named) > 1:
        raise Refusal(409, _("Several people have a token of that name. Revoke it on its owner's page."))
    for token in named:
        await credentials.revoke(token.digest)
    return redirect(request, "/admin/people")


@_keeping_the_form
async def change_person(request: web.Request, form: Form) -> web.Response:
    person = await _person(request)
    # Nobody takes the panel away from themselves by a slip.
    tier = person.tier if person.id == signed_in(request).id else _tier(form, person.tier)
    await request.app[GATEWAY].directory.people.change(
        person.id,
        name=form.get("name", person.name),
        tier=tier,
        locks=_locks(request, form, person.locks),
        **_allowances(form),
    )
    return redirect(request, f"/admin/people/{person.id}?saved")


@_keeping_the_form
async def lock_guests(request: web.Request, form: Form) -> web.Response:
    directory = request.app[GATEWAY].directory
    await directory.people.lock_guests(_locks(request, form, directory.guest_locks))
    await directory.check()
    return redirect(request, "/admin/people?saved")


async def invite(request: web.Request) -> web.Response:
    person = await _person(request)
    invitation = await request.app[GATEWAY].directory.credentials.invite("invitation", person.id)
    return await _person_page(request, link=_link(request, invitation))


async def revoke(request: web.Request) -> web.Response:
    person = await _person(request)
    if credential := await chosen_credential(request, person, await fields(request)):
        await request.app[GATEWAY].directory.credentials.revoke(credential.digest)
    return redirect(request, f"/admin/people/{person.id}")


async def remove(request: web.Request) -> web.Response:
    people = request.app[GATEWAY].directory.people
    if person := await people.get(request.match_info["person"]):
        await people.remove(person.id)
    return redirect(request, "/admin/people")


@_keeping_the_form
async def withdraw_link(request: web.Request, form: Form) -> web.Response:
    """By its address, as someone who complains of it would send it, or by its thread."""
    gateway, parts = request.app[GATEWAY], re.split("[/?#]", form.get("link", "").strip())
    shared = await gateway.directory.people.shared_threads()
    chosen = [
        each for each in shared if each.share in parts or _link_id(request, each.share) == form.get("id")
    ]
    if "link" in form and not chosen:
        raise Refusal(404, _("No thread is shared at that address."))
    for thread in chosen:
        await gateway.threads.unshare(thread.id)
    return redirect(request, "/admin/people?withdrawn")


async def _people_page(request: web.Request, **values: Any) -> web.Response:
    gateway = request.app[GATEWAY]
    people, spent = await gateway.directory.people.all(), await Usage(gateway.database).by_account_today()
    names, shared = {each.id: each.name for each in people}, await gateway.directory.people.shared_threads()
    held = {(each.person, each.kind) for each in await gateway.directory.credentials.all()}
    return _page(
        request,
        "people",
        rows=[(person, spent.get(person_account(person.id), Spent())) for person in people],
        held=held,
        links=[
            (_link_id(request, each.share), names.get(each.owner), each.updated)
            for each in shared[:MAX_LINKS_SHOWN]
        ],
        **values,
    )


async def _person_page(request: web.Request, **values: Any) -> web.Response:
    directory, person = request.app[GATEWAY].directory, await _person(request)
    return _page(
        request,
        "person",
        person=person,
        credentials=await directory.credentials.of(person.id),
        threads=len(await directory.people.threads_of(person.id)),
        **values,
    )


def _page(request: web.Request, name: str, **values: Any) -> web.Response:
    guest_locks = request.app[GATEWAY].directory.guest_locks
    usual = {"problem": "", "form": {}, "link": "", "secret": "", "tiers": TIERS, "as_list": as_list}
    return admin_page(request, name, guest_locks=guest_locks, **usual | values)


async def _person(request: web.Request) -> Person:
    if person := await request.app[GATEWAY].directory.people.get(request.match_info["person"]):
        return person
    raise Refusal(404, _("That person has been removed."))


def _link(request: web.Request, invitation: str) -> str:
    return request[VISITOR].url(f"/login?invitation={invitation}")


def _link_id(request: web.Request, share: str) -> str:
    """The list opens no thread: a link's secret would, and so might a thread's id."""
    return request.app[GATEWAY].signer.sign("shared-link", share)


def _tier(form: Form, otherwise: Tier = "user") -> Tier:
    if tier := next((tier for tier in TIERS if tier == form.get("tier", otherwise)), None):
        return tier
    raise Refusal(400, _("A tier is user, deluxe or admin."))


def _allowances(form: Form) -> dict[str, Any]:
    return {name: _allowance(form.get(name, "")) for name in ("runs_per_day", "tokens_per_day")}


def _allowance(typed: str) -> int | None:
    if not typed.strip():
        return None
    is_whole = re.fullmatch(r"\d{1,10}|\d{1,3}([,.'\s]\d{3}){1,3}", typed.strip())
    if is_whole and 0 < (amount := int(re.sub(r"\D", "", typed))) <= LARGEST_ALLOWANCE:
        return amount
    reason = _("An allowance is a whole number from 1 to %(most)s, or empty.", most=number(LARGEST_ALLOWANCE))
    raise Refusal(400, reason)


def _locks(request: web.Request, form: Form, before: Locks) -> Locks:
    """Other preferences can be locked from the terminal, and stay so."""
    locks = {name: value for name, value in before.items() if name not in LOCKS_IN_FORM or name not in form}
    try:
        typed = {name: form.get(name, "") for name in LOCKS_IN_FORM}
        typed["block"] = " ".join(listed_sites(typed["block"]))
        lenses = request[SNAPSHOT].config.lens
        return locks | {name: read_lock(name, text, lenses) for name, text in typed.items() if text}
    except ValueError as problem:
        raise Refusal(400, str(problem)) from None
