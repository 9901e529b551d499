"""The worker's targets, on real Kafka and Postgres."""

import resource
from functools import cache, partial

import psutil

from .live import steadily, wide_stream, widely
from .rig import PEER_PYTHON, backlog, cpu_of, namespace, peer, row, start_workers, timed, work
from .workloads import standard, without_usage


@cache
def _peak(size):
    with backlog(standard(size)) as (store, count):
        return work(store, count)


def latency(size, seconds):
    per_second = _peak(size).per_second / 3
    with namespace() as store:
        live = steadily(store, standard(size)[: int(per_second * (2 + seconds))], per_second)
    row(
        "Publish to visible, p99 in ms at a third of peak",
        live.p99,
        "<= 250",
        f"median {live.median:.0f} ms of {live.followed:,}, at {live.cost}",
    )


def live_cpu(agents, seconds):
    past, coming = wide_stream(agents, seconds)
    with namespace() as store:
        today = widely(store, coming, past)
    with namespace(released=True) as store:
        then = widely(store, without_usage(coming), without_usage(past))
    row(
        f"Worker's CPU per event, {agents:,} agents live, against the release",
        today.cost.micros / then.cost.micros,
        "<= 0.333",
        today,
        release=then,
    )


def throughput(size):
    """Our worker runs between the peers, so that the host has little time to drift."""
    records = standard(size)
    with backlog(records[: len(records) // 10]) as (store, count):
        plain = peer(store, "plain_faust", count)
    ours = _peak(size)
    with backlog(records) as (store, count), store.analyst() as connection:
        quix = peer(store, "quix", count, PEER_PYTHON)
        if (stored := connection.exec_driver_sql("SELECT count(*) FROM event_rows").scalar()) != count:
            raise SystemExit(f"The Quix peer stored {stored} of {count} events.")
    row("Backlog, against plain Faust", ours.per_second / plain.per_second, ">= 8", f"{ours}; {plain}")
    row("Backlog, against Quix Streams", ours.per_second / quix.per_second, ">= 1", f"{ours}; {quix}")


def replay(size):
    """The times are the whole command's, with its start and the switch."""
    with backlog(standard(size)) as (store, count):
        work(store, count)
        alone = timed(partial(store.spawn, "replay"))
        workers = [psutil.Process(worker.pid) for worker in start_workers(store, 2)]

        def used():
            ended = resource.getrusage(resource.RUSAGE_CHILDREN)
            return [*map(cpu_of, workers), ended.ru_utime + ended.ru_stime]

        before = used()
        shared = timed(partial(store.spawn, "replay"))
        first, second, command = spent = [now - then for now, then in zip(used(), before, strict=True)]
    row(
        "Replay with two workers, against one process",
        alone / shared,
        ">= 1.5",
        f"{shared:.1f} s; {alone:.1f} s",
    )
    row(
        "Or else, that replay's CPU against the command's and the busier worker's",
        sum(spent) / (command + max(first, second)),
        ">= 1.5",
        f"workers {first:.1f} s and {second:.1f} s, command {command:.1f} s",
    )
