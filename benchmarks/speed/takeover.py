"""Kills workers under a steady load, and times how long their partitions stand still."""

import statistics
import time
from collections import Counter
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from probanda.streams.runtime.lane import SNAPSHOT_SECONDS
from support.hooks import free_port
from support.stores import eventually

from .live import Sender
from .rig import namespace, positions, row, start_workers
from .workloads import endless

_AGENTS, _PER_SECOND = 500, 700
_TOUCHING_SECONDS = 4
"""Every open session has several events within this time."""
_LOADED = "probanda_states_loaded_total"


def takeover(deaths):
    (today, loaded), (then, _) = _deaths(deaths, released=False), _deaths(deaths, released=True)
    row(
        "Takeover, median time against the release",
        statistics.median(today) / statistics.median(then),
        "<= 1",
        _listed(today),
        release=_listed(then),
    )
    if not loaded.total():
        raise SystemExit(f"The workers counted no state in {_LOADED}.")
    row(
        "Takeover, share of active states from the changelog",
        loaded["changelog"] / loaded.total(),
        ">= 0.9",
        ", ".join(f"{count:,.0f} from the {source}" for source, count in sorted(loaded.items())),
    )


def _listed(seconds):
    return ", ".join(f"{each:.1f} s" for each in seconds)


def _deaths(count, released):
    """One worker after another, down to the last. Returns the waits, and the states loaded, by source."""
    waits, loaded, ports = [], Counter(), [free_port() for _ in range(count + 1)]
    with namespace(released=released) as store, store.analyst() as connection:
        workers = start_workers(store, len(ports), lambda number: ("--metrics-port", ports[number]))
        with Sender(store, endless(_AGENTS), _PER_SECOND):
            _until_all_commit(connection)
            time.sleep(5 if released else 5 + SNAPSHOT_SECONDS)  # The release stores states at every commit.
            for _ in range(count):
                victim, _ = workers.pop(), ports.pop()
                before = _loaded(ports)
                victim.kill()
                victim.wait()
                waits.append(_until_all_commit(connection))
                time.sleep(_TOUCHING_SECONDS)
                loaded += _loaded(ports) - before
    return waits, loaded


def _until_all_commit(connection):
    started = time.perf_counter()
    time.sleep(0.5)  # A commit that the victim had already sent is no sign of a takeover.
    before = positions(connection)

    def moved():
        now = positions(connection)
        return all(now[part] > position for part, position in before.items())

    eventually(moved, 240, "progress on every partition")
    return time.perf_counter() - started


def _loaded(ports):
    counts = Counter()
    for port in ports:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics", timeout=60) as reply:
            families = text_string_to_metric_families(reply.read().decode())
        for sample in (sample for family in families for sample in family.samples if sample.name == _LOADED):
            counts[sample.labels["source"]] += sample.value
    return counts
