"""One Faust worker. The event loop only moves batches; the lanes' threads step and commit them."""

import asyncio
import logging
import signal
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from ..models.backoff import pause_after
from ..models.errors import ProbandaError, Unavailable
from ..models.reflection.schedule import ReflectionConfig
from ..models.roles.classify import RoleSettings
from ..projections.changes import Changes
from .app import build_app
from .log.base import Batch
from .log.kafka_client import KafkaClient
from .log.kafka_settings import KafkaSettings
from .log.kafka_topics import create_missing
from .pipeline import Pipeline
from .processor import Processor
from .replay_share import ReplayShare
from .runtime.faust_patches import assigned_partitions, commit_offsets, crash_reason
from .runtime.health import Monitor
from .runtime.housekeeping import Housekeeping
from .runtime.lane import Lane
from .runtime.threads import LANES, share_out
from .tables import CHANGELOG_CONFIG, FaustTables

Result = TypeVar("Result")

_STUCK_SECONDS = 45
_EVICT_SECONDS = 600

logger = logging.getLogger(__name__)


class StreamFailed(Exception):
    """Faust crashed or hung. An app cannot be started twice, so the process has to start again."""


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
        self._housekeeping = Housekeeping(pipeline, roles, monitor, reflecting)
        self._owned: set[int] = set()
        self._last_fine_at = time.monotonic()

    async def run(self) -> None:
        """Until SIGTERM or SIGINT. Raises LogDamaged or StreamFailed if it cannot go on."""
        work = asyncio.create_task(self._work())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        with suppress(asyncio.CancelledError):
            await work
        logger.info("Stopped")

    async def _work(self) -> None:
        await self._patiently("start", lambda: asyncio.to_thread(self._housekeeping.prepare))
        backend = self._pipeline.backend
        self._app = build_app(self._kafka, self._hand_over)
        self._tables = FaustTables(self._app, backend.events.partitions)
        self._lanes = [Lane(backend, self._tables) for _ in range(LANES)]
        await self._patiently("start", lambda: asyncio.to_thread(self._create_changelogs))
        await self._patiently("start", lambda: asyncio.to_thread(self._read_position))
        logger.info("Started", extra={"fields": {"worker": self._housekeeping.worker}})
        self._last_fine_at = time.monotonic()
        duties = [
            self._stream(),
            *(lane.serve(self._commit) for lane in self._lanes),
            self._catch_up(),
            self._keep_house(),
            self._publish_notices(),
            self._replay_share(),
            self._write_behind(),
            self._evict(),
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
                        "It only warms a cache, so it can be deleted and created again"
                    )

    async def _stream(self) -> None:
        try:
            await self._app.start()
        except Exception as error:
            raise StreamFailed(f"Faust did not start: {error!r}") from error

    async def _stop(self) -> None:
        """Lets the commits under way finish, and leaves the group so that the others take over at once."""
        for step, seconds in (
            (asyncio.gather(*(lane.run(lambda: None) for lane in self._lanes)), 5),
            (commit_offsets(self._app), 1),
            (self._app.stop(), 5),
            (asyncio.to_thread(self._housekeeping.leave), 2),
        ):
            task = asyncio.ensure_future(step)
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            await asyncio.wait([task], timeout=seconds)

    async def _patiently(self, task: str, work: Callable[[], Awaitable[Result]]) -> Result:
        failures = 0
        while True:
            try:
                result = await work()
            except Unavailable as error:
                self._monitor.waiting(task, str(error))
                await asyncio.sleep(pause_after(failures := failures + 1, 0.2, 2))
            else:
                self._monitor.working(task)
                return result

    async def _hand_over(self, fetched: list[list[Batch]]) -> None:
        shares = zip(self._lanes, fetched, strict=True)
        await asyncio.gather(*(lane.pending.put(batches) for lane, batches in shares if batches))

    async def _commit(self, lane: Lane, batches: list[Batch]) -> None:
        take = partial(self._take, lane.processor, batches)
        await self._patiently(f"commit {self._lanes.index(lane)}", partial(lane.run, take))

    def _take(self, processor: Processor, batches: list[Batch]) -> None:
        owned = assigned_partitions(self._app)
        batches = [batch for batch in batches if batch.part in owned]
        started, fenced = time.monotonic(), processor.fenced

        def note(steps: Sequence[Changes]) -> None:
            nonlocal started
            now = time.monotonic()
            self._monitor.committed(steps, now - started)
            started = now
            if any(changes.new.position > changes.old.position for changes in steps):
                self._last_fine_at = now

        for batch, position in zip(batches, processor.take(*batches, on_commit=note), strict=True):
            if position < batch.stop:
                self._app.reading.seeks[batch.part] = position
            else:
                self._last_fine_at = time.monotonic()
        self._monitor.fenced.inc(processor.fenced - fenced)

    def _read_position(self) -> set[int]:
        position = self._pipeline.builder.position()
        self._app.reading.committed = {part: point.position for part, point in position.points.items()}
        return position.to_catch_up

    async def _catch_up(self) -> None:
        """A page at a time, so that live batches get their turn in between."""
        while True:
            behind = await self._patiently("catch-up", lambda: asyncio.to_thread(self._read_position))
            shares = list(zip(self._lanes, share_out(self._owned), strict=True))
            for lane, parts in shares:
                self._rewind_lost_batches(lane, parts)
            busy = False
            for lane, parts in shares:
                for part in sorted(behind.intersection(parts)):
                    page = partial(lane.run, partial(lane.processor.catch_up, part))
                    busy |= (await self._patiently("catch-up", page)) is not None
            await asyncio.sleep(0 if busy else 0.2)

    def _rewind_lost_batches(self, lane: Lane, parts: list[int]) -> None:
        reading = self._app.reading
        for part in lane.stalls.find(parts, reading.fetched, reading.committed, idle=lane.is_idle):
            reading.seeks[part] = reading.committed[part]

    async def _keep_house(self) -> None:
        while True:
            await self._patiently(
                "housekeeping", lambda: asyncio.to_thread(self._housekeeping.round, self._owned)
            )
            await asyncio.sleep(1)

    async def _publish_notices(self) -> None:
        while True:
            if 0 in self._owned:
                await self._patiently("outbox", lambda: asyncio.to_thread(self._pipeline.outbox.publish))
            await asyncio.sleep(1)

    async def _replay_share(self) -> None:
        share = ReplayShare(self._pipeline.backend, lambda: self._owned)
        while True:
            await asyncio.to_thread(share.work)
            await asyncio.sleep(0.5)

    async def _write_behind(self) -> None:
        while True:
            await asyncio.sleep(5)
            self._monitor.table_entries.set(self._tables.size)
            if not self._app.rebalancing and not self._monitor.problems:
                with suppress(Exception):  # No result depends on either, and the next round tries again.
                    async with asyncio.timeout(10):
                        await commit_offsets(self._app)
                        self._monitor.changelog_failures.inc(await self._tables.write_changelogs(self._owned))

    async def _evict(self) -> None:
        while True:
            await asyncio.sleep(_EVICT_SECONDS)
            used = {key for lane in self._lanes for key in await lane.run(lane.cache.used_lately)}
            await asyncio.to_thread(self._tables.keep_only, used)

    async def _watch(self) -> None:
        while True:
            before = time.monotonic()
            await asyncio.sleep(0.1)
            now = time.monotonic()
            if (owned := assigned_partitions(self._app)) != self._owned:
                self._owned = owned
                logger.info("Assigned", extra={"fields": {"partitions": sorted(owned)}})
            if isinstance(crash := crash_reason(self._app), ProbandaError):
                raise crash
            if crash is not None:
                raise StreamFailed(f"Faust crashed: {crash!r}") from crash
            has_work = self._app.rebalancing or any(self._housekeeping.lag.values())
            if not has_work or self._monitor.problems or now - before > 2:  # The last: it was paused.
                self._last_fine_at = now
            elif now - self._last_fine_at > _STUCK_SECONDS:
                raise StreamFailed(f"no batch has arrived for {_STUCK_SECONDS} s, though there is work")
