"""A worker's one thread that steps and commits. The event loop reads the next fetch while Postgres writes."""

import asyncio
import math
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from ...models.engine.admission import SetAside, read_records
from ...projections.changes import Changes
from ..builder import Backend
from ..log.base import Batch
from ..processor import Processor
from ..tables import FaustTables
from .faust_patches import Reading
from .health import Monitor
from .stalls import Stalls

Result = TypeVar("Result")

# A partition's next owner steps again what has no snapshot: at most so many records, or seconds of them.
MOST_UNSAVED = 1000
SNAPSHOT_SECONDS = 20
_STATES_MEMORY = 256 * 2**20


class Lane:
    def __init__(self, backend: Backend, tables: FaustTables, reading: Reading, monitor: Monitor) -> None:
        self._partition_of = backend.events.partition_of
        self._tables, self._reading, self._monitor = tables, reading, monitor
        self._processor = Processor(
            backend.database, backend.events, tables, most_unsaved=MOST_UNSAVED, memory=_STATES_MEMORY
        )
        self._thread = ThreadPoolExecutor(1, "commit")
        self._stalls = Stalls()
        self._next: asyncio.Queue[list[Batch]] = asyncio.Queue()
        self._stepped, self._snapshotted = asyncio.Event(), asyncio.Event()
        self._unsaved_since: dict[int, float] = {}
        self._resting_since = self.last_progress_at = time.monotonic()

    async def _run(self, task: str, work: Callable[[], Result]) -> Result:
        """The processor and the tables' states may be used only in here."""
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._thread, work)
        result = await self._monitor.patiently(task, in_thread)
        while self._processor.loaded:
            source, count = self._processor.loaded.popitem()
            self._monitor.states_loaded.labels(source).inc(count)
        if self._tables.has_unsent:
            self._snapshotted.set()
        return result

    async def step_and_commit(self, batches: Sequence[Batch]) -> None:
        """Returns once they are stepped. Their commit ends before the next ones are stepped."""
        read = [self._read(batch) for batch in batches]
        await self._next.join()
        self._stepped.clear()
        self._next.put_nowait(read)
        await self._stepped.wait()

    def _read(self, batch: Batch) -> Batch:
        set_aside: list[SetAside] = []
        readable = read_records(batch.records, batch.part, self._partition_of, set_aside)
        return batch._replace(read=(readable, set_aside))

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()
        on_step = partial(loop.call_soon_threadsafe, self._stepped.set)
        while True:
            batches = await self._next.get()
            self._resting_since = math.inf
            await self._run("commit", partial(self._take, batches, on_step))
            self._resting_since = time.monotonic()
            self._stalls.commits += 1
            self._stepped.set()
            self._next.task_done()

    def _take(self, batches: list[Batch], on_step: Callable[[], object]) -> None:
        owned, processor = self._reading.owned, self._processor
        batches = [batch for batch in batches if batch.part in owned]
        started, fenced = time.monotonic(), processor.fenced

        def note(steps: Sequence[Changes]) -> None:
            nonlocal started
            now = time.monotonic()
            self._monitor.committed(steps, now - started)
            started = now
            for changes in steps:
                if changes.new.position > changes.old.position:
                    self.last_progress_at = now
                if changes.new.unsaved_from is None:
                    self._unsaved_since.pop(changes.part, None)
                else:
                    self._unsaved_since.setdefault(changes.part, now)

        positions = processor.take(*batches, on_step=on_step, on_commit=note)
        for batch, position in zip(batches, positions, strict=True):
            if position < batch.stop:
                self._reading.seeks[batch.part] = position
            else:
                self.last_progress_at = time.monotonic()
        self._monitor.fenced.inc(processor.fenced - fenced)

    async def catch_up(self, part: int) -> bool:
        """One page. Returns whether there is more."""
        return await self._run("catch-up", partial(self._processor.catch_up, part)) is not None

    def rewind_lost_batches(self) -> None:
        reading = self._reading
        idle = time.monotonic() - self._resting_since > 1
        for part in self._stalls.find(reading.owned, reading.fetched, reading.committed, idle=idle):
            reading.seeks[part] = reading.committed[part]

    async def snapshot_oldest(self) -> None:
        """One partition at a time, so that live batches wait little."""
        due = time.monotonic() - SNAPSHOT_SECONDS
        if parts := [part for part, since in list(self._unsaved_since.items()) if since <= due]:
            await self._run("snapshot", partial(self._snapshot, parts[:1]))

    async def snapshot_all(self) -> None:
        """For a worker that stops: its successors then step nothing again."""
        await self._run("snapshot", lambda: self._snapshot(list(self._unsaved_since)))
        await self._tables.write_changelogs()

    def _snapshot(self, parts: list[int]) -> None:
        self._processor.snapshot(*self._reading.owned.intersection(parts))
        for part in parts:
            self._unsaved_since.pop(part, None)

    async def keep_only(self, owned: Collection[int]) -> None:
        self._tables.forget_recovered(owned)
        await self._run("release", partial(self._processor.keep_only, owned))

    async def changelogs_written(self) -> int:
        """Waits for snapshots, and logs them. Returns how many writes failed."""
        await self._snapshotted.wait()
        self._snapshotted.clear()
        return await self._tables.write_changelogs()
