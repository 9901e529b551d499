"""Fetched batches that wait for the next commit."""

import asyncio
from collections.abc import Iterable

from ..log.base import Batch

FULL_RECORDS = 5000


class PendingBatches:
    """What arrives during one commit goes into the next, so commits grow with the load and none queue up."""

    def __init__(self) -> None:
        self._batches: dict[int, Batch] = {}
        self._changed = asyncio.Condition()

    def __bool__(self) -> bool:
        return bool(self._batches)

    def _has_room(self) -> bool:
        return sum(len(batch.records) for batch in self._batches.values()) < FULL_RECORDS

    async def put(self, batches: Iterable[Batch]) -> None:
        async with self._changed:
            await self._changed.wait_for(self._has_room)
            for batch in batches:
                # After a seek the two do not join, and the newer one says where reading stands.
                held = self._batches.get(batch.part)
                if held is not None and held.stop == batch.start:
                    batch = Batch(batch.part, held.start, batch.stop, [*held.records, *batch.records])
                self._batches[batch.part] = batch
            self._changed.notify_all()

    async def take(self) -> list[Batch]:
        async with self._changed:
            await self._changed.wait_for(lambda: self._batches)
            batches, self._batches = self._batches, {}
            self._changed.notify_all()
        return list(batches.values())
