"""Checking a plugin's call of a function, and carrying it out."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from msgspec import Meta, Raw, Struct, ValidationError, json

from fourgot.messages.plugins import StoreEntry
from fourgot_plugins.errors import Refused, mismatch
from fourgot_plugins.functions.fetching import Fetcher, HttpRequest
from fourgot_plugins.functions.store import Store
from fourgot_plugins.sandbox.process import CallContext
from fourgot_plugins.sandbox.protocol import Ask

T = TypeVar("T")

MAX_DEPTH = 100


class _KeyAndValue(Struct, array_like=True):
    key: Annotated[str, Meta(max_length=200, pattern=r"^[^\x00]+\Z")]
    value: object = None


@dataclass(frozen=True)
class RunnerFunctions:
    plugin: str
    fetcher: Fetcher
    store: Store | None  # None: it has not been granted

    async def serve(self, ask: Ask, context: CallContext) -> object:
        if ask.function == "http_get":
            return await self.fetcher.get(arguments(ask, tuple[str])[0], context.fetch_deadline)
        if ask.function == "http_request":
            return await self.fetcher.request(arguments(ask, tuple[HttpRequest])[0], context.fetch_deadline)
        if ask.function not in ("store_get", "store_set"):
            raise Refused(f"call {ask.function} by its name")
        if not self.store:
            raise Refused("this plugin was not granted the store")
        given = arguments(ask, _KeyAndValue)
        if ask.function == "store_get":
            return Raw(
                await self.store.get(
                    StoreEntry(self.plugin, given.key, person=context.person), context.deadline
                )
                or "null"
            )
        if _is_deeper(given.value, MAX_DEPTH):
            raise Refused(f"the value is nested over {MAX_DEPTH} deep")
        value = None if given.value is None else json.encode(given.value).decode()
        await self.store.set(StoreEntry(self.plugin, given.key, value, context.person), context.deadline)
        return True


def arguments(ask: Ask, kind: type[T]) -> T:
    try:
        return json.decode(ask.arguments, type=kind)
    except (ValidationError, RecursionError) as error:
        raise Refused(f"{ask.function} was given the wrong arguments: {mismatch(error)}") from None


def _is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(item, depth - 1) for item in items)
