"""One Faust worker: what starts, watches and stops the app, and the work that needs no stream."""

import asyncio
import gc
import itertools
import logging
import signal
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from typing import TypeVar

from ..models.errors import ProbandaError
from ..models.reflection.schedule import ReflectionConfig
from ..models.roles.classify import RoleSettings
from .app import build_app
from .log.base import Batch, Misframed
from .log.kafka_client import KafkaClient
from .log.kafka_settings import KafkaSettings
from .log.kafka_topics import create_missing
from .pipeline import Pipeline
from .processor import Processor
from .replay_share import ReplayShare
from .runtime.faust_patches import commit_offsets, crash_reason
from .runtime.health import Monitor
from .runtime.housekeeping import Housekeeping
from .runtime.lane import Lane
from .tables import CHANGELOG_CONFIG, FaustTables

Result = TypeVar("Result")

_STUCK_SECONDS = 45
_EXPIRY_SECONDS = 5

logger = logging.getLogger(__name__)


class StreamFailed(Exception):
    """Faust crashed or hung. An app cannot be started twice, so the process has to start again."""


async def _collect_garbage() -> None:
    """A little at a time. Left to itself, the collector waits for so many new states that events wait too."""
    for second in itertools.count(1):
        await asyncio.sleep(1)
        gc.collect(1 if second % 1000 else 2)


class Worker:
    def __init__(
        self,
        pipeline: Pipeline,
        kafka: KafkaSettings,
        roles: RoleSettings | None,
        monitor: Monitor,
        reflecting: ReflectionConfig,
    ) -> None:
        self._pipeline, self._kafka, self._monitor = pipeline, kafka, monitor
        self.chores = Housekeeping(pipeline, roles, monitor, reflecting)
        self._folder = Processor(pipeline.database, pipeline.backend.events)

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Raises LogDamaged or StreamFailed if it cannot go on."""
        work = asyncio.create_task(self._work())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        with suppress(asyncio.CancelledError):
            await work
        logger.info("Stopped")

    async def fold(self, batch: Batch) -> None:
        if not await self._in_thread("decisions", lambda: self._folder.decide(batch)):
            await self._in_thread("decisions", self._pipeline.fold_decisions)  # Some before it were missed.

    async def run_chore(self, chore: Callable[[Collection[int]], None]) -> None:
        await self._in_thread(chore.__name__, lambda: chore(self._app.reading.owned))

    async def _in_thread(self, task: str, work: Callable[[], Result]) -> Result:
        return await self._monitor.patiently(task, lambda: asyncio.to_thread(work))

    async def _work(self) -> None:
        await self._in_thread("start", self.chores.prepare)
        self._app = build_app(self._kafka, self)
        self._tables = FaustTables(self._app)
        self.lane = Lane(self._pipeline.backend, self._tables, self._app.reading, self._monitor)
        await self._in_thread("start", self._create_changelogs)
        await self._in_thread("start", self._read_position)
        logger.info("Started", extra={"fields": {"worker": self.chores.worker}})
        duties = [
            self._stream(),
            self._commit(),
            self._catch_up(),
            self._keep_house(),
            self._replay_share(),
            self._expire(),
            self._write_changelogs(),
            self._commit_offsets(),
            self._follow_assignment(),
            _collect_garbage(),
            self._watch(),
        ]
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await self._stop()

    def _create_changelogs(self) -> None:
        with closing(KafkaClient(self._kafka)) as client:
            partitions = self._pipeline.backend.events.partitions
            create_missing(client, dict.fromkeys(self._tables.changelogs, partitions), CHANGELOG_CONFIG)
            for topic in self._tables.changelogs:
                if (count := client.partition_count(topic, seen_before=True)) not in (None, partitions):
                    raise ProbandaError(
                        f"the topic {topic} has {count} partition(s), and needs {partitions}. "
                        "The database holds the same states, so it can be deleted and created again"
                    )

    async def _stream(self) -> None:
        try:
            await self._app.start()
        except Exception as error:
            raise StreamFailed(f"Faust did not start: {error!r}") from error

    async def _commit(self) -> None:
        try:
            await self.lane.serve()
        except Misframed as error:
            raise StreamFailed(str(error)) from error

    async def _stop(self) -> None:
        """Lets the commit under way finish, and leaves the group so that the others take over at once."""
        for step, seconds in (
            (self.lane.snapshot_all(), 5),
            (commit_offsets(self._app), 1),
            (self._app.stop(), 5),
            (asyncio.to_thread(self.chores.leave), 2),
        ):
            task = asyncio.ensure_future(step)
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            await asyncio.wait([task], timeout=seconds)

    def _read_position(self) -> set[int]:
        position = self.chores.position = self._pipeline.builder.position()
        self._app.reading.committed = {part: point.position for part, point in position.points.items()}
        return position.to_catch_up

    async def _catch_up(self) -> None:
        """A page at a time, so that live batches get their turn in between."""
        while True:
            behind = await self._in_thread("position", self._read_position)
            self.lane.rewind_lost_batches()
            more = [await self.lane.catch_up(part) for part in sorted(behind & self._app.reading.owned)]
            await asyncio.sleep(0 if any(more) else 0.5)

    async def _keep_house(self) -> None:
        """Not a Faust timer, as those start only once the tables are recovered."""
        while True:
            await self.run_chore(self.chores.round)
            self._monitor.table_entries.set(self._tables.size)
            await asyncio.sleep(1)

    async def _replay_share(self) -> None:
        share = ReplayShare(self._pipeline.backend, lambda: self._app.reading.owned)
        while True:
            await asyncio.to_thread(share.work)
            await asyncio.sleep(1)

    async def _expire(self) -> None:
        """It rests as long as it worked, so that commits keep most of the process's time."""
        while True:
            started = time.monotonic()
            has_more = await self._in_thread("expiry", lambda: self.chores.expire(self._app.reading.owned))
            await asyncio.sleep(time.monotonic() - started if has_more else _EXPIRY_SECONDS)

    async def _write_changelogs(self) -> None:
        while True:
            if failures := await self.lane.changelogs_written():
                self._monitor.changelog_failures.inc(failures)
                with suppress(ProbandaError):  # No result depends on it, and the next failure tries again.
                    await asyncio.to_thread(self._create_changelogs)

    async def _commit_offsets(self) -> None:
        while True:
            await asyncio.sleep(5)
            if not self._app.rebalancing and not self._monitor.problems:
                with suppress(Exception):  # No result depends on it, and the next round tries again.
                    async with asyncio.timeout(10):
                        await commit_offsets(self._app)

    async def _follow_assignment(self) -> None:
        known = frozenset[int]()
        while True:
            await asyncio.sleep(0.1)
            if (owned := self._app.reading.owned) != known:
                known = owned
                logger.info("Assigned", extra={"fields": {"partitions": sorted(owned)}})
                await self.lane.keep_only(owned)

    async def _watch(self) -> None:
        fine_at = time.monotonic()
        while True:
            before = time.monotonic()
            await asyncio.sleep(0.25)
            now = time.monotonic()
            if isinstance(crash := crash_reason(self._app), ProbandaError):
                raise crash
            if crash is not None:
                raise StreamFailed(f"Faust crashed: {crash!r}") from crash
            has_work = self._app.rebalancing or any(self.chores.lag.values())
            if not has_work or self._monitor.problems or now - before > 2:  # The last: it was paused.
                fine_at = now
            elif now - max(fine_at, self.lane.last_progress_at) > _STUCK_SECONDS:
                raise StreamFailed(f"no batch has arrived for {_STUCK_SECONDS} s, though there is work")
