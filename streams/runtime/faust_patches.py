"""Every use of Faust's and aiokafka's private parts. Both are pinned exactly for this file's sake.

It changes the driver so that a whole fetch travels as one stream event, as Faust's cost per event is far
above that of the rules, and so that reading starts from the database's offsets.
"""

# pyright: basic, reportIncompatibleMethodOverride=false, reportAttributeAccessIssue=false

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

import faust
from aiokafka import TopicPartition
from aiokafka.errors import ConsumerStoppedError
from aiokafka.structs import ConsumerRecord
from faust.transport.drivers import aiokafka as driver

from ..log.base import Batch
from ..log.kafka import records_from
from .threads import share_out

# Tables are only a cache of the database, so recovery reads no more than this much of each changelog.
RECOVERY_TAIL = 200
_GATHER_SECONDS = 0.02
_FETCH_BYTES = 4 * 2**20  # A reply is copied several times over, and the default is 50 MB.


class Reading:
    """What the worker and the consumer's thread tell each other about the events topic."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.committed: Mapping[int, int] = {}
        """The database's offsets, as last seen. A stale one only costs a second fetch."""
        self.fetched: dict[int, int] = {}
        self.seeks: dict[int, int] = {}


class _BatchThread(driver.AIOKafkaConsumerThread):
    _small_fetch = False

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust ties this to its own transactions.
        consumer._fetch_max_wait_ms = 100
        consumer._fetch_max_bytes = _FETCH_BYTES
        return consumer

    async def seek_to_committed(self) -> dict[Any, int]:
        reading: Reading = self.app.reading
        for part in assigned_partitions(self.app):
            reading.seeks[part] = reading.committed.get(part, 0)
        return {}

    async def earliest_offsets(self, *partitions: Any) -> dict[Any, int]:
        firsts, ends = await super().earliest_offsets(*partitions), await self.highwaters(*partitions)
        return {part: max(first, ends[part] - RECOVERY_TAIL) for part, first in firsts.items()}

    async def _fetch_records(
        self, consumer: Any, active_partitions: Any, timeout: Any = None, max_records: Any = None
    ) -> Any:
        if self._small_fetch:  # A fetch costs the same for one record as for hundreds.
            self._small_fetch = False
            await asyncio.sleep(_GATHER_SECONDS)
        fetcher = consumer._fetcher
        if consumer._closed or fetcher._closed:
            raise ConsumerStoppedError
        if not self.consumer.flow_active:
            return {}
        consumer._coordinator.check_errors()
        with fetcher._subscriptions.fetch_context():
            if fetcher._subscriptions.reassignment_in_progress:
                await fetcher._subscriptions.wait_for_assignment()
                return {}
            if fetched := await self._drain(consumer, active_partitions, max_records):
                return fetched
            waiter = fetcher._create_fetch_waiter()
            await asyncio.wait([waiter], timeout=0.2)
            if waiter.done():
                waiter.result()
            waiter.cancel()
            return {}

    async def _drain(self, consumer: Any, active: Any, max_records: int) -> dict[Any, Any]:
        """Nothing here yields to the loop, so the positions before and after frame the records exactly."""
        reading: Reading = self.app.reading
        assignment = consumer._subscription.subscription.assignment
        ours = {tp: assignment.state_value(tp) for tp in assignment.tps if tp.topic == reading.topic}
        for tp in ours:
            if (offset := reading.seeks.pop(tp.partition, None)) is not None:
                consumer.seek(tp, offset)
                reading.fetched[tp.partition] = offset
        fetcher, ready = consumer._fetcher, set(active or assignment.tps)
        lanes = [
            await _take_batches(fetcher, {tp: ours[tp] for tp in ready & share}, max_records)
            for parts in share_out(tp.partition for tp in ours)
            for share in [{TopicPartition(reading.topic, part) for part in parts}]
        ]
        changelogs = ready - ours.keys()
        fetched = await fetcher.fetched_records(changelogs, 0, max_records) if changelogs else {}
        if batches := [batch for lane in lanes for batch in lane]:
            reading.fetched.update((batch.part, batch.stop) for batch in batches)
            tp = TopicPartition(reading.topic, batches[0].part)
            fetched[tp] = [ConsumerRecord(*tp, batches[0].start, 0, 0, None, lanes, None, 0, 0, ())]
            self._small_fetch = sum(len(batch.records) for batch in batches) < max_records / 4
        return fetched

    async def commit_quietly(self, offsets: Mapping[Any, int]) -> None:
        consumer = self._ensure_consumer()
        await consumer.commit({tp: offset for tp, offset in offsets.items() if tp in consumer.assignment()})


async def _take_batches(fetcher: Any, states: Mapping[Any, Any], max_records: int) -> list[Batch]:
    starts = {tp: state.position for tp, state in states.items() if state.has_valid_position}
    for tp in states:
        # aiokafka would copy each record into a frozen dataclass, which costs more than reading it.
        if unpacker := getattr(fetcher._records.get(tp), "_partition_records", None):
            unpacker._consumer_record = lambda _tp, record: record
    fetched = await fetcher.fetched_records(states.keys(), 0, max_records) if states else {}
    return [
        Batch(tp.partition, start, stop, records_from(fetched.get(tp, ())))
        for tp, start in starts.items()
        if (stop := states[tp].position) > start
    ]


class _BatchConsumer(driver.Consumer):
    def _new_consumer_thread(self) -> Any:
        return _BatchThread(self, loop=self.loop, beacon=self.beacon)

    def _to_message(self, tp: Any, record: Any) -> Any:
        if isinstance(record.value, list):
            self._read_offset.pop(tp, None)  # Or Faust would drop a batch that is read again.
        return super()._to_message(tp, record)

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust warns of partitions that it has not acknowledged, which is all of ours."""


class _BatchTransport(driver.Transport):
    Consumer = _BatchConsumer


class BatchSchema(faust.Schema):
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class BatchApp(faust.App):
    reading: Reading

    def _new_transport(self) -> Any:
        return _BatchTransport(self.conf.broker_consumer, self, loop=self.loop)

    def _create_directories(self) -> None:
        """A worker keeps nothing on its disk."""


def assigned_partitions(app: Any) -> set[int]:
    try:
        return {tp.partition for tp in app.consumer.assignment() if tp.topic == app.reading.topic}
    except faust.exceptions.ConsumerNotStarted:
        return set()


async def commit_offsets(app: BatchApp) -> None:
    """For lag monitors only. Faust's own commit would crash the app if it failed."""
    offsets = {
        TopicPartition(app.reading.topic, part): at for part, at in app.reading.committed.items() if part >= 0
    }
    thread: Any = app.consumer._thread
    await asyncio.wrap_future(
        asyncio.run_coroutine_threadsafe(thread.commit_quietly(offsets), thread.thread_loop)
    )


def crash_reason(app: BatchApp) -> BaseException | None:
    return app._crash_reason


def entries_of(table: Any) -> dict[bytes, bytes]:
    """A table's memory, to write without sending to its changelog at once."""
    return table.data.data


def forget(table: Any, unwanted: Callable[[bytes], bool]) -> None:
    """Drops entries, and the store's own note of each recovered key."""
    for held in (entries_of(table), table.data._key_partition):
        for name in [name for name in list(held) if unwanted(name)]:
            held.pop(name, None)
