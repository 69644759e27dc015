"""All that is kept of a person, as one ZIP file."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from zipfile import ZipFile

from aiohttp import web
from msgspec import json

from fourgot.store.library import Library
from fourgot.store.people import Person
from fourgot.store.usage import Usage
from fourgot_gateway.access import signed_in
from fourgot_gateway.context import GATEWAY, Gateway
from fourgot_gateway.downloads import zip_download
from fourgot_gateway.library.export import write_library
from fourgot_gateway.limits import limit
from fourgot_gateway.preferences import own_preferences
from fourgot_gateway.preferences.model import to_json
from fourgot_gateway.research.boxes import recorded_boxes

DOWNLOADS_PER_HOUR = 10
SHOWN = ("name", "tier", "created", "runs_per_day", "tokens_per_day", "locks")

routes = web.RouteTableDef()


@routes.get("/account/export", allow_head=False)
async def export(request: web.Request) -> web.Response:
    signed_in(request)
    await limit(request, "downloads", allowed=DOWNLOADS_PER_HOUR, per_seconds=3600)
    return await zip_download("4got.zip", partial(_write_account, request))


async def _write_account(request: web.Request, archive: ZipFile) -> None:
    gateway, person = request.app[GATEWAY], signed_in(request)
    account = {name: getattr(person, name) for name in SHOWN}
    account["spent_today"] = (await Usage(gateway.database).of_person_today(person.id))._asdict()
    archive.writestr("account.json", _readable(account))
    archive.writestr("preferences.json", _readable(to_json(own_preferences(request))))
    async for name, content in _files(gateway, person):
        await asyncio.to_thread(archive.writestr, name, content)
    await write_library(Library(gateway.database, person.id), archive, "library/")


async def _files(gateway: Gateway, person: Person) -> AsyncIterator[tuple[str, bytes]]:
    for thread in await gateway.directory.people.threads_of(person.id):
        boxes = await recorded_boxes(gateway, thread)
        text = "\n".join(box.markdown for box in boxes)
        yield f"threads/{thread}.md", text.encode(errors="replace")
        for box in boxes:
            if (run := await gateway.runs.get(box.run)) and run.sources:
                yield f"threads/{thread}/sources-{run.id}.json", _readable(run.sources)
    number = 0
    async for table, row in gateway.directory.people.rows_of(person.id):
        number += 1
        yield f"{table}/{number}.json", _readable(row)


def _readable(value: object) -> bytes:
    return json.format(json.encode(value))
