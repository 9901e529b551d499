"""How a worker's cost grows with workers, hypotheses, history and a session's length."""

import statistics
from collections import defaultdict
from functools import partial

from probanda.models.hypotheses.starters import STARTERS
from probanda.models.simulation import Fleet, agent_names, events

from .rig import backlog, namespace, peer, produce, row, timed, work
from .workloads import fleet_of, keyed, standard


def floor(size):
    with backlog(standard(size)) as (store, count):
        bare, ours = peer(store, "bare_loop", count), work(store, count)
        backtest = timed(partial(store.spawn, "backtest", "--kind", "read-repeat"))
    row("CPU per event, against a bare loop", ours.micros / bare.micros, "<= 7", f"{ours}; {bare}")
    row("A backtest's speed, against live", count / ours.per_second / backtest, ">= 3", f"{backtest:.1f} s")


def scale_out(size):
    """Each count runs twice, in mirrored order, so that a drift in the host's speed cancels out."""
    records = standard(size)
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
    fleet, five = fleet_of(size), _cost_of(standard(size))
    with namespace(starters=False) as store:
        each = [starter.model_dump(exclude_none=True) for starter in STARTERS.values()]
        store(
            "add",
            "--file",
            store.write({**one, "agent": agent} for agent in agent_names(fleet) for one in each),
        )
        thousand = work(store, produce(store, standard(size)))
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


def _cost_of(records):
    with backlog(records) as (store, count):
        return work(store, count)


def growth(size):
    """One simulated stream is sent over and over with new ids and sessions, as simulating is slow."""
    records = standard(size // 5)
    run = records[0].id.partition("-")[0].encode()

    def cost(copies):
        with namespace() as store:
            renamed = (
                record._replace(value=record.value.replace(run, b"%08x" % copy))
                for copy in range(copies)
                for record in records
            )
            return work(store, produce(store, renamed))

    small, large = cost(5), cost(50)
    _against(f"{50 * len(records):,} events against {5 * len(records):,}", large, small)
    row("The worker's memory, in MB", large.megabytes, "<= 500", "")


def long_session():
    one, many = (
        keyed(events(Fleet(agents=1, sessions=100_000 // calls, calls=calls, start="2000-01-01T00:00:00Z")))
        for calls in (100_000, 50)
    )
    _against("One 100,000-call session against short ones", _cost_of(one), _cost_of(many))
