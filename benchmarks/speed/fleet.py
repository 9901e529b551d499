"""The worker's speed, on real Kafka and Postgres."""

import statistics
from collections import defaultdict
from functools import partial
from itertools import islice
from random import Random

from probanda.models.hypotheses.starters import STARTERS
from probanda.models.simulation import Fleet, agent_names, events
from support.faults.chaos import Chaos
from support.faults.publisher import Publisher

from .live import steadily
from .rig import (
    PEER_PYTHON,
    backlog,
    fleet_of,
    keyed,
    namespace,
    peer,
    produce,
    publish,
    row,
    timed,
    work,
)


def throughput(size):
    with backlog(fleet_of(size)) as (store, count):
        bare, plain = peer(store, "bare_loop", count), peer(store, "plain_faust", count // 10)
        ours = work(store, count)
        replay = timed(partial(store.spawn, "replay"))
        backtest = timed(partial(store.spawn, "backtest", "--kind", "read-repeat"))
    with backlog(fleet_of(size // 3)) as (store, some):
        quix = peer(store, "quix", some, PEER_PYTHON)
    row(
        "Events a second, against plain Faust",
        ours.per_second / plain.per_second,
        ">= 10",
        f"{ours}; {plain}",
    )
    row("Events a second, against Quix Streams", ours.per_second / quix.per_second, ">= 1.5", quix)
    row("CPU per event, against a bare loop", ours.micros / bare.micros, "<= 7", bare)
    live = count / ours.per_second
    row("Replay's time, against live", replay / live, "<= 1", f"{replay:.1f} s; {live:.1f} s")
    row("A backtest's speed, against live", live / backtest, ">= 3", f"{backtest:.1f} s")
    latency(ours.per_second / 3)


def scale_out(size):
    """Each count runs twice, in mirrored order, so that a drift in the host's speed cancels out."""
    records = list(keyed(events(fleet_of(size))))
    costs = defaultdict(list)
    for workers in (1, 2, 4, 4, 2, 1):
        with namespace() as store:
            costs[workers].append(work(store, produce(store, records), workers))
    micros = {workers: statistics.mean(cost.micros for cost in both) for workers, both in costs.items()}
    for workers in (2, 4):
        shares = ", ".join(f"{parts} with {share:.0%}" for parts, share in costs[workers][0].shares)
        row(
            f"CPU per event, {workers} workers against 1",
            micros[workers] / micros[1],
            "<= 1.15",
            f"{micros[workers]:.1f} µs; {micros[1]:.1f} µs; partitions and their events: {shares}",
        )


def hypotheses(size):
    fleet = fleet_of(size)
    with backlog(fleet) as (store, count):
        five = work(store, count)
    with namespace(starters=False) as store:
        each = [starter.model_dump(exclude_none=True) for starter in STARTERS.values()]
        store(
            "add",
            "--file",
            store.write({**one, "agent": agent} for agent in agent_names(fleet) for one in each),
        )
        thousand = work(store, publish(store, events(fleet)))
    row(
        "1,000 hypotheses against 5, time",
        five.per_second / thousand.per_second,
        "<= 1.5",
        f"{thousand}; {five}",
    )


def _against(what, large, small):
    row(f"{what}, time per event", small.per_second / large.per_second, "<= 1.25", f"{large}; {small}")
    row(
        f"{what}, memory",
        large.megabytes / small.megabytes,
        "<= 1.25",
        f"{large.megabytes:.0f} MB; {small.megabytes:.0f} MB",
    )


def _cost_of(fleet):
    with backlog(fleet) as (store, count):
        return work(store, count)


def growth(size):
    """One simulated stream is sent over and over with new ids and sessions, as simulating is slow."""
    stream = list(events(fleet_of(size // 5)))
    run = stream[0].id.partition("-")[0].encode()
    records = list(keyed(stream))

    def cost(copies):
        with namespace() as store:
            renamed = (
                (agent, value.replace(run, b"%08x" % copy))
                for copy in range(copies)
                for agent, value in records
            )
            return work(store, produce(store, renamed))

    small, large = cost(5), cost(50)
    _against(f"{50 * len(records):,} events against {5 * len(records):,}", large, small)
    row("The worker's memory, in MB", large.megabytes, "<= 500", "")


def long_session(_size):
    one, many = (
        Fleet(agents=1, sessions=100_000 // calls, calls=calls, start="2000-01-01T00:00:00Z")
        for calls in (100_000, 50)
    )
    _against("One 100,000-call session against short ones", _cost_of(one), _cost_of(many))


def failover(_size, deaths=6):
    """Three workers under a steady load. From a `kill -9` until every partition has committed again."""
    with namespace() as store:
        publisher = Publisher(store, seed=1, per_second=700)
        chaos = Chaos(store, None, publisher, Random(1))
        for _ in range(deaths):
            chaos.kill()
        publisher.stop()
    median = statistics.median(chaos.resume_seconds)
    row(
        "Work resumes after a worker's death, most seconds",
        max(chaos.resume_seconds),
        "<= 15",
        f"median {median:.1f} s of {deaths}",
    )


def latency(per_second, seconds=20):
    stream = islice(events(fleet_of(2 * per_second * seconds)), int(per_second * seconds))
    with namespace() as store:
        live = steadily(store, stream, per_second)
    row("Publish to visible, p99 in ms", live.p99, "<= 250", f"median {live.median:.0f} ms at {live.cost}")
