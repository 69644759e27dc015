"""Deleting a thread, so that it stays deleted even if the database is locked or away at that moment.

Redis holds the deletion until the database has taken it.
"""

import asyncio
import logging
from contextlib import suppress

from fourgot import keys
from fourgot.bus import BusError, reaching_redis
from fourgot.research.runlog import KEEP_SECONDS
from fourgot.store import StoreError
from fourgot_gateway.context import Gateway

log = logging.getLogger(__name__)

WAIT_SECONDS = 1  # for the database, before the visitor is answered
RETRY_SECONDS = 2
GIVE_UP_SECONDS = 24 * 3600

_writing: set[asyncio.Task[None]] = set()


async def delete_thread(gateway: Gateway, thread: str, owner: str) -> None:
    with reaching_redis():
        await gateway.bus.redis.set(keys.deleted_thread(thread), 1, ex=GIVE_UP_SECONDS)
    task = asyncio.create_task(_write(gateway, thread, owner))
    _writing.add(task)
    task.add_done_callback(_writing.discard)
    await asyncio.wait([task], timeout=WAIT_SECONDS)


async def restore_thread(gateway: Gateway, thread: str) -> None:
    await gateway.threads.restore(thread)
    with reaching_redis():
        await gateway.bus.redis.delete(keys.deleted_thread(thread))


async def is_deleted(gateway: Gateway, thread: str) -> bool:
    with suppress(BusError), reaching_redis():  # saved answers open without Redis
        return bool(await gateway.bus.redis.exists(keys.deleted_thread(thread)))
    return False


async def _write(gateway: Gateway, thread: str, owner: str) -> None:
    while await is_deleted(gateway, thread):
        try:
            await gateway.threads.delete(thread, owner)
            with reaching_redis():  # it must outlast the logs of the thread's runs
                await gateway.bus.redis.expire(keys.deleted_thread(thread), KEEP_SECONDS)
            return
        except (StoreError, BusError) as error:
            log.error("could not record a deletion, and will try again: %s", error)
            await asyncio.sleep(RETRY_SECONDS)
