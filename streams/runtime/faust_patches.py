"""Every use of Faust's and aiokafka's private parts. Both are pinned exactly for this file's sake.

It changes the driver so that a whole fetch travels as one stream event, as Faust's cost per event is far
above that of the rules, and so that reading starts from the database's offsets.
"""

# pyright: basic, reportIncompatibleMethodOverride=false, reportAttributeAccessIssue=false

import asyncio
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import faust
from aiokafka import TopicPartition
from aiokafka.errors import ConsumerStoppedError
from aiokafka.structs import ConsumerRecord
from faust.tables.recovery import RebalanceAgain, Recovery, ServiceStopped
from faust.transport.drivers import aiokafka as driver

from ...models.errors import Refused
from ...projections.db.checkpoints import DECISIONS
from ..log.base import Batch
from ..log.kafka import records_from

# Only a changelog's newest snapshot is of use, but late writes of paused workers may lie after it.
RECOVERY_TAIL = 4
# A fetch and a commit cost much the same for one record as for hundreds, so the broker gathers them.
_GATHER_MS, _GATHER_BYTES = 100, 256 * 1024
_FETCH_BYTES = 4 * 2**20  # A reply is copied several times over, and the default is 50 MB.


class Reading:
    """What the worker and the consumer's thread tell each other. Its parts are those of the checkpoints."""

    def __init__(self) -> None:
        self.events = self.decisions = ""
        """The topics' names."""
        self.owned: frozenset[int] = frozenset()
        """The partitions of the events."""
        self.committed: Mapping[int, int] = {}
        """The database's offsets, as last seen. A stale one only costs a second fetch."""
        self.fetched: dict[int, int] = {}
        self.seeks: dict[int, int] = {}

    def partition(self, part: int) -> Any:
        return TopicPartition(self.decisions, 0) if part == DECISIONS else TopicPartition(self.events, part)


class _BatchThread(driver.AIOKafkaConsumerThread):
    _active: frozenset[Any] | None = None

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust ties this to its own transactions.
        consumer._fetch_max_wait_ms, consumer._fetch_min_bytes = _GATHER_MS, _GATHER_BYTES
        consumer._fetch_max_bytes = _FETCH_BYTES
        return consumer

    async def seek_to_committed(self) -> dict[Any, int]:
        reading: Reading = self.app.reading
        for part in (*reading.owned, DECISIONS):
            reading.seeks[part] = reading.committed.get(part, 0)
        return {}

    async def earliest_offsets(self, *partitions: Any) -> dict[Any, int]:
        firsts, ends = await super().earliest_offsets(*partitions), await self.highwaters(*partitions)
        return {part: max(first, ends[part] - RECOVERY_TAIL) for part, first in firsts.items()}

    async def _fetch_records(
        self, consumer: Any, active_partitions: Any, timeout: Any = None, max_records: Any = None
    ) -> Any:
        fetcher = consumer._fetcher
        if consumer._closed or fetcher._closed:
            raise ConsumerStoppedError
        if not self.consumer.flow_active:
            return {}
        consumer._coordinator.check_errors()
        self._fetch_only(fetcher, frozenset(active_partitions))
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

    def _fetch_only(self, fetcher: Any, active: frozenset[Any]) -> None:
        """Faust pauses a partition only by not taking its records, so requests would name all changelogs."""
        if active == self._active:
            return
        self._active = active

        def plan(assignment: Any) -> Any:
            state = assignment.state_value
            wanted = [tp for tp in assignment.tps if tp in active or not state(tp).has_valid_position]
            return type(fetcher)._get_actions_per_node(
                fetcher, SimpleNamespace(tps=wanted, state_value=state)
            )

        fetcher._get_actions_per_node = plan
        fetcher._notify(fetcher._wait_consume_future)

    async def _drain(self, consumer: Any, active: Any, max_records: int) -> dict[Any, Any]:
        """Nothing here yields to the loop, so the positions before and after frame the records exactly."""
        reading: Reading = self.app.reading
        assignment = consumer._subscription.subscription.assignment
        ours = {
            tp: part
            for part in (*reading.owned, DECISIONS)
            if (tp := reading.partition(part)) in assignment.tps
        }
        for tp, part in ours.items():
            if (offset := reading.seeks.pop(part, None)) is not None:
                consumer.seek(tp, offset)
                reading.fetched[part] = offset
        fetcher = consumer._fetcher
        ready = [tp for tp in fetcher._records if tp in assignment.tps and tp in active]
        changelogs = {tp for tp in ready if tp.topic not in (reading.events, reading.decisions)}
        fetched = await fetcher.fetched_records(changelogs, 0, max_records) if changelogs else {}
        for topic in (reading.events, reading.decisions):
            states = {tp: assignment.state_value(tp) for tp in ready if tp.topic == topic and tp in ours}
            if batches := await _take_batches(fetcher, states, max_records):
                reading.fetched.update((ours[topic, batch.part], batch.stop) for batch in batches)
                tp = TopicPartition(topic, batches[0].part)
                fetched[tp] = [ConsumerRecord(*tp, batches[0].start, 0, 0, None, batches, None, 0, 0, ())]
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

    def on_buffer_full(self, tp: Any) -> None:
        """Faust would starve one partition while the agent is busy. A full queue holds all up alike."""

    def verify_event_path(self, now: float, tp: Any) -> None:
        """Faust warns of partitions that it has not acknowledged, which is all of ours."""


class _BatchTransport(driver.Transport):
    Consumer = _BatchConsumer


class _PatientRecovery(Recovery):
    async def _wait(self, coro: Any, timeout: Any = None) -> None:
        """Faust takes a broker that is silent for too long for its own stop, and never recovers again."""
        try:
            await super()._wait(coro, timeout)
        except ServiceStopped:
            if self.should_stop:
                raise
            self.signal_recovery_start.set()
            raise RebalanceAgain from None


class _BatchSchema(faust.Schema):
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class BatchApp(faust.App):
    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.reading = Reading()

    def events_topic(self, name: str) -> Any:
        """Each value of its stream is a list with a batch for each partition that has new records."""
        self.reading.events = name
        return self.topic(name, schema=_BatchSchema(key_serializer="raw"), acks=False)

    def decisions_topic(self, name: str) -> Any:
        """The same, of its first partition alone."""
        self.reading.decisions = name
        return self.topic(name, schema=_BatchSchema(key_serializer="raw"), acks=False)

    async def on_first_start(self) -> None:
        """Makes none of Faust's folders: a worker keeps nothing on its disk."""
        if not self.reading.committed:
            raise Refused("start a worker with `probanda worker`, which first reads the database's offsets")
        tables: Any = self.tables
        tables._recovery = _PatientRecovery(self, tables, beacon=tables.beacon, loop=tables.loop)

    def _update_assignment(self, assigned: Any) -> Any:
        self.reading.owned = frozenset(tp.partition for tp in assigned if tp.topic == self.reading.events)
        return super()._update_assignment(assigned)

    def _new_transport(self) -> Any:
        return _BatchTransport(self.conf.broker_consumer, self, loop=self.loop)


async def commit_offsets(app: BatchApp) -> None:
    """For lag monitors only. Faust's own commit would crash the app if it failed."""
    offsets = {app.reading.partition(part): at for part, at in app.reading.committed.items()}
    thread: Any = app.consumer._thread
    await asyncio.wrap_future(
        asyncio.run_coroutine_threadsafe(thread.commit_quietly(offsets), thread.thread_loop)
    )


def crash_reason(app: BatchApp) -> BaseException | None:
    return app._crash_reason
