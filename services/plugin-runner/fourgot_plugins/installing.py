"""The runner's side of the admin panel's plugin pages, and of the commands that change the folder."""

import asyncio
import logging
from typing import NoReturn

from fourgot.errors import OperatorError
from fourgot.messages.plugins import Catalogue, Change, Changed
from fourgot.service.lifecycle import Service
from fourgot.service.logs import redact
from fourgot.service.snapshots import Snapshots
from fourgot_plugins.registry.lock import lock_stamp
from fourgot_plugins.registry.manager import Manager
from fourgot_plugins.runner import Snapshot

log = logging.getLogger(__name__)

LOOK_SECONDS = 1


class Installer:
    def __init__(self, service: Service, snapshots: Snapshots[Snapshot]) -> None:
        self._service = service
        self._snapshots = snapshots
        self._loading = asyncio.Lock()
        self._tried = snapshots.current.lock_stamp

    async def browse(self, _: None) -> Catalogue:
        try:
            return await self._manager().browse()
        except OperatorError as error:
            return Catalogue(problems=[redact(str(error))])

    async def change(self, change: Change) -> Changed:
        try:
            await self._manager().apply(change)
            log.info("changed a plugin", extra={"plugin": change.name, "action": change.action})
            await self._load_if_changed()
        except OperatorError as error:
            return Changed(redact(str(error)))
        return Changed()

    async def follow_lock_file(self) -> NoReturn:
        """So that `4got plugin install` needs no reload."""
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await self._load_if_changed()
            except OperatorError as error:
                log.error("kept the previous plugins: %s", error)

    async def _load_if_changed(self) -> None:
        async with self._loading:
            stamp = lock_stamp(self._service.data / "plugins")
            is_new = stamp not in (self._tried, self._snapshots.current.lock_stamp)
            self._tried = stamp
            if is_new:
                await self._snapshots.rebuild()

    def _manager(self) -> Manager:
        return Manager(self._service.data, self._service.config)
