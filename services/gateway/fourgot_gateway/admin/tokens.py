"""Making and revoking access tokens."""

from aiohttp import web

from fourgot.errors import OperatorError
from fourgot.store.tokens import LARGEST_ALLOWANCE
from fourgot.store.usage import Spent, Usage, token_account
from fourgot.tiers import TIERS
from fourgot_gateway.admin.pages import admin_page
from fourgot_gateway.context import GATEWAY
from fourgot_gateway.forms import fields
from fourgot_gateway.pages import redirect


async def list_tokens(request: web.Request) -> web.Response:
    return await _page(request, {})


async def add_token(request: web.Request) -> web.Response:
    form = await fields(request)
    try:
        tier = next((tier for tier in TIERS if tier == form.get("tier", "user")), None)
        if tier is None:
            raise OperatorError(f"a tier is one of {', '.join(TIERS)}")
        secret = await request.app[GATEWAY].tokens.add(
            form.get("name", ""),
            tier,
            runs_per_day=_allowance(form.get("runs_per_day", "")),
            tokens_per_day=_allowance(form.get("tokens_per_day", "")),
        )
    except OperatorError as error:
        return await _page(request, form, problem=str(error))
    return await _page(request, {}, made=(form["name"].strip(), secret))


async def revoke_token(request: web.Request) -> web.Response:
    await request.app[GATEWAY].tokens.revoke((await fields(request)).get("name", ""))
    return redirect(request, "/admin/tokens")


async def _page(
    request: web.Request, form: dict[str, str], problem: str = "", made: tuple[str, str] | None = None
) -> web.Response:
    gateway = request.app[GATEWAY]
    spent = await Usage(gateway.database).by_account_today()
    rows = [(token, spent.get(token_account(token.name), Spent())) for token in await gateway.tokens.all()]
    status = 400 if problem else 200
    return admin_page(
        request, "tokens", status=status, rows=rows, tiers=TIERS, form=form, problem=problem, made=made
    )


def _allowance(typed: str) -> int | None:
    digits = "".join(typed.replace(",", "").split())
    if not digits:
        return None
    if not (digits.isdecimal() and len(digits) <= 10 and 0 < int(digits) <= LARGEST_ALLOWANCE):
        raise OperatorError("an allowance is a whole number above 0, or empty for no limit")
    return int(digits)
