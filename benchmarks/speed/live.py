"""Publishes at a steady rate to one worker, and times how long events take to become visible."""

import statistics
import threading
import time
from typing import NamedTuple

import psutil

from probanda.models.events import encode_event
from probanda.projections.db import generations

from .rig import Cost, database_cpu

_TICKS_A_SECOND, _WARM_UP_TICKS = 100, 200
_VISIBLE = (
    "SELECT k.* FROM unnest(%s::text[], %s::text[]) k (a, i), "
    "LATERAL (SELECT FROM event_rows WHERE (generation, agent, id) = (%s, a, i) LIMIT 1) e"
)


class Live(NamedTuple):
    cost: Cost
    median: float
    p99: float
    """Both in milliseconds."""


def steadily(store, stream, per_second):
    """Every 50 ms one event is followed until its transaction can be read."""
    records = [(event.agent, event.id, encode_event(event)) for event in stream]
    waiting, delays = {}, []
    with store.analyst() as connection:
        generation = generations.live(connection).number
        worker = psutil.Process(store.start_worker().pid)
        time.sleep(3)

        def used():
            return time.perf_counter(), sum(worker.cpu_times()[:2]), database_cpu(connection)

        sender = threading.Thread(target=_send, args=(store, records, per_second, waiting))
        before = used()
        sender.start()
        while sender.is_alive() or waiting:
            time.sleep(0.01)
            if keys := list(waiting):
                found = connection.exec_driver_sql(
                    _VISIBLE, (*map(list, zip(*keys, strict=True)), generation)
                ).all()
                delays += [1000 * (time.perf_counter() - waiting.pop(tuple(key))) for key in found]
        seconds, cpu, database = (now - then for now, then in zip(used(), before, strict=True))
        cost = Cost(len(records), seconds, cpu, worker.memory_info().rss / 2**20, database_cpu=database)
    store.stop_workers()
    return Live(cost, statistics.median(delays), statistics.quantiles(delays, n=100)[-1])


def _send(store, records, per_second, waiting):
    producer, each_tick = store.producer(**{"linger.ms": 5}), int(per_second / _TICKS_A_SECOND)
    started = time.perf_counter()
    for tick, first in enumerate(range(0, len(records), each_tick)):
        time.sleep(max(0, started + tick / _TICKS_A_SECOND - time.perf_counter()))
        if tick % 5 == 0 and tick >= _WARM_UP_TICKS:
            waiting[records[first][:2]] = time.perf_counter()
        for agent, _, value in records[first : first + each_tick]:
            producer.produce(store.topic, value, agent)
        producer.poll(0)
    producer.flush()
