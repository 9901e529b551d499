"""Publishes at a steady rate to one worker, and times how long events take to become visible."""

import statistics
import threading
import time
from itertools import count, islice
from typing import NamedTuple

import psutil

from probanda.projections.stored_events import id_hash
from probanda.streams.runtime.lane import SNAPSHOT_SECONDS
from support.stores import eventually

from .rig import Cost, committed, cpu_of, database_cpu, produce, start_workers
from .workloads import wide

_TICKS_A_SECOND = 100
_WIDE_PER_SECOND = 1000
_VISIBLE = (
    "SELECT k.a, k.i FROM unnest(%s::text[], %s::text[], %s::bigint[]) k (a, i, h), "
    "LATERAL (SELECT FROM event_rows WHERE (generation, agent, id) = (%s, a, i) {} LIMIT 1) e"
)


class Live(NamedTuple):
    cost: Cost
    followed: int
    median: float
    p99: float
    """Both in milliseconds."""

    def __str__(self):
        return f"{self.cost}, p99 {self.p99:.0f} ms, {self.cost.megabytes:.0f} MB"


class Sender(threading.Thread):
    """Sends until the records or its `with` block end. `sent_at` gets one event of every 10 ms."""

    def __init__(self, store, records, per_second):
        super().__init__(daemon=True)
        self.sent_at = {}
        self._store, self._records, self._per_second = store, iter(records), per_second
        self._ending = False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._ending = True
        self.join()

    def run(self):
        producer, each_tick = (
            self._store.producer(**{"linger.ms": 5}),
            round(self._per_second / _TICKS_A_SECOND),
        )
        started = time.perf_counter()
        for tick in count():
            time.sleep(max(0, started + tick / _TICKS_A_SECOND - time.perf_counter()))
            if self._ending or not (records := list(islice(self._records, each_tick))):
                break
            self.sent_at[records[0][:2]] = time.perf_counter()
            for record in records:
                producer.produce(self._store.topic, record.value, record.agent)
            producer.poll(0)
        producer.flush()


def steadily(store, records, per_second, past=(), lead_in=2):
    """Leaves out `past`, which the same worker commits first, and the first `lead_in` seconds of the records.

    An event is followed until its row can be read.
    """
    delays = []
    with store.analyst() as connection:
        generation = connection.exec_driver_sql("SELECT generation FROM generations WHERE live = 1").scalar()
        is_release = connection.exec_driver_sql("SELECT to_regclass('stored_events') IS NULL").scalar()
        visible = _VISIBLE.format("" if is_release else "AND id_hash = h")
        goal = committed(connection) + produce(store, [*past, records[0]])
        worker = psutil.Process(start_workers(store, 1)[0].pid)
        eventually(lambda: committed(connection) >= goal, 600, "the end of the past")

        def used():
            return committed(connection), time.perf_counter(), cpu_of(worker), database_cpu(connection)

        with Sender(store, records[1:], per_second) as sender:
            time.sleep(lead_in)
            before = used()
            sender.sent_at.clear()
            while sender.is_alive() or sender.sent_at:
                time.sleep(0.01)
                if keys := list(sender.sent_at):
                    columns = zip(*((*key, id_hash(*key)) for key in keys), strict=True)
                    found = connection.exec_driver_sql(visible, (*map(list, columns), generation)).all()
                    delays += [1000 * (time.perf_counter() - sender.sent_at.pop(tuple(key))) for key in found]
        events, seconds, cpu, database = (now - then for now, then in zip(used(), before, strict=True))
        cost = Cost(events, seconds, cpu, worker.memory_info().rss / 2**20, database_cpu=database)
    store.stop_workers()
    return Live(cost, len(delays), statistics.median(delays), statistics.quantiles(delays, n=100)[-1])


def wide_stream(agents, seconds):
    return wide(agents, (SNAPSHOT_SECONDS + seconds) * _WIDE_PER_SECOND)


def widely(store, records, past=()):
    """Snapshots fall due only after a while, and are part of the cost."""
    return steadily(store, records, _WIDE_PER_SECOND, past, SNAPSHOT_SECONDS)
