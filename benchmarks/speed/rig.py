"""Fills a namespace with a synthetic backlog, and measures workers and peers on it."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from probanda.projections.db import heartbeats
from support.places import ROOT
from support.services import find_services
from support.stores import FleetStore, eventually

from . import release

PARTITIONS = 32
PEER_PYTHON = ROOT / ".bench/bin/python"
HEADING = f"| Work | Result | Target | Met | Figures | {release.COMMIT} |\n|---|---|---|---|---|---|"


@dataclass
class Cost:
    events: int
    seconds: float
    cpu: float
    megabytes: float = 0
    shares: tuple = ()
    """Each worker's number of partitions, and its part of the events."""
    database_cpu: float = 0

    @property
    def per_second(self):
        return self.events / self.seconds

    @property
    def micros(self):
        return 1e6 * self.cpu / self.events

    def __str__(self):
        return f"{self.per_second:,.0f}/s, {self.micros:.1f} µs"


@contextmanager
def namespace(starters=True, released=False):
    """With `released`, the commands and workers that it spawns are the release's."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(FleetStore(Path(folder), find_services(), PARTITIONS)) as store,
    ):
        if released:
            store.environment |= release.environment()
        timed(partial(store.spawn, "report" if starters else "list"))
        yield store


def produce(store, records):
    producer, count = store.producer(**{"compression.type": "lz4", "linger.ms": 200}), 0
    for count, record in enumerate(records, 1):
        if count % 20_000 == 0:
            producer.flush()
        producer.produce(store.topic, record.value, record.agent)
    producer.flush()
    return count


@contextmanager
def backlog(records):
    with namespace() as store:
        yield store, produce(store, records)


def positions(connection):
    query = "SELECT part, position FROM checkpoints JOIN generations USING (generation) WHERE live = 1"
    return {part: position for part, position in connection.exec_driver_sql(query) if part >= 0}


def committed(connection):
    return sum(positions(connection).values())


def start_workers(store, count, arguments=lambda _number: ()):
    """Returns once the group has settled, and each has its part of the partitions."""
    workers = [store.start_worker(*arguments(number), wait=False) for number in range(count)]
    with store.analyst() as connection:

        def settled():
            if ended := [worker for worker in workers if worker.poll() is not None]:
                raise SystemExit(f"A worker has ended:\n{ended[0].log.read_text()[-3000:]}")
            owned = heartbeats.alive(connection).values()
            parts = sorted(part for each in owned for part in each)
            return len(owned) == count and all(owned) and parts == list(range(PARTITIONS))

        eventually(settled, 240, "the assignment")
    return workers


def cpu_of(process):
    return sum(process.cpu_times()[:2])


def work(store, count, workers=1):
    """From the first commit with all workers assigned, to the last commit."""
    with store.analyst() as connection:
        # Workers wait behind this lock until the group has settled, so none has a head start.
        with store.analyst() as gate:
            gate.exec_driver_sql("BEGIN; LOCK event_rows IN SHARE MODE")
            processes = [psutil.Process(store.start_worker().pid) for _ in range(workers)]
            time.sleep(3)
            gate.exec_driver_sql("COMMIT")

        def cpu():
            return list(map(cpu_of, processes))

        while not (first := committed(connection)):
            time.sleep(0.01)
        started, before, database_before, memory = time.perf_counter(), cpu(), database_cpu(connection), 0
        while committed(connection) < count:
            memory = max(memory, *(process.memory_info().rss for process in processes))
            time.sleep(0.05)
        seconds, used = time.perf_counter() - started, [b - a for a, b in zip(before, cpu(), strict=True)]
        database = database_cpu(connection) - database_before
        shares = _shares(connection, count)
    store.stop_workers()
    return Cost(count - first, seconds, sum(used), memory / 2**20, shares, database)


def _shares(connection, count):
    read, owned = positions(connection), heartbeats.alive(connection).values()
    return tuple((len(parts), sum(read[part] for part in parts) / count) for parts in owned)


def database_cpu(connection):
    """Of all the server's processes, past and present. It must run on this host."""
    server = psutil.Process(connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()).parent()
    total = sum(server.cpu_times()[:4])
    for child in server.children():
        with suppress(psutil.NoSuchProcess):
            total += cpu_of(child)
    return total


def peer(store, name, count, python=sys.executable):
    command = [str(python), str(ROOT / f"benchmarks/peers/{name}.py")]
    process = store.spawn(store.services.broker, store.topic, count, PARTITIONS, command=command)
    out, errors = process.communicate()
    if process.returncode:
        raise SystemExit(f"{name} failed:\n{errors[-3000:]}")
    return Cost(**json.loads(out.splitlines()[-1]))


def timed(start, repeats=1):
    """The least wall time of a process."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = start(stdout=subprocess.DEVNULL)
        errors = process.communicate()[1]
        times.append(time.perf_counter() - started)
        if process.returncode:
            raise SystemExit(errors[-3000:])
    return min(times)


def row(what, ratio, target, figures, release=""):
    """`target` is like ">= 10"."""
    side, limit = target.split()
    met = ratio >= float(limit) if side == ">=" else ratio <= float(limit)
    _line(what, f"{ratio:.2f}", target, "yes" if met else "no", figures, release)


def note(what, result="", figures=""):
    _line(what, result, "", "", figures, "")


def _line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
