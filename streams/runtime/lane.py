"""One of a worker's threads that step and commit, with all that is its own."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..builder import Backend
from ..log.base import Batch
from ..processor import Processor
from ..state_cache import StateCache, StateTables
from .pending_batches import PendingBatches
from .stalls import Stalls

Result = TypeVar("Result")


class Lane:
    def __init__(self, backend: Backend, tables: StateTables) -> None:
        self.pending, self.stalls, self.cache = PendingBatches(), Stalls(), StateCache(tables)
        self.processor = Processor(backend.database, backend.events.partition_of, self.cache)
        self._thread = ThreadPoolExecutor(1, "commit")
        self._resting_since = time.monotonic()

    def run(self, work: Callable[[], Result]) -> Awaitable[Result]:
        """The processor and the cache may be used only in here."""
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def serve(self, commit: Callable[["Lane", list[Batch]], Awaitable[None]]) -> None:
        while True:
            batches = await self.pending.take()
            self._resting_since = math.inf
            await commit(self, batches)
            self._resting_since = time.monotonic()
            self.stalls.commits += 1

    @property
    def is_idle(self) -> bool:
        return not self.pending and time.monotonic() - self._resting_since > 1
