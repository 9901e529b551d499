"""Three workers under load, while everything around them breaks. `make faults` runs the long round."""

import os
import statistics
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from random import Random

import pytest

from probanda.streams.log.base import Entry
from support.faults import verifier
from support.faults.chaos import LIMIT, Chaos
from support.faults.publisher import Publisher
from support.results import CIRCUMSTANTIAL, projections_of
from support.services import LocalServices
from support.stores import FleetStore, eventually

SEED = int(os.environ.get("FAULT_SEED", "1"))


@pytest.mark.fleet
def test_every_event_counts_exactly_once(services, embedded, tmp_path, request, capsys):
    long = request.config.getoption("--long")
    least_faults, least_events, partitions = (200, 1_000_000, 32) if long else (1, 10_000, 6)

    started = time.monotonic()

    def tell(message):
        """Past `sys.stdout`, which a command in another thread may be using."""
        print(f"{time.monotonic() - started:4.0f} s  {message}\n", end="", file=sys.__stdout__, flush=True)

    servers = LocalServices(tmp_path / "services")
    # A killed broker cannot come back before its own session has run out.
    servers.kafka.more_settings = "broker.heartbeat.interval.ms=250\nbroker.session.timeout.ms=2000\n"
    with (
        capsys.disabled() if long else nullcontext(),
        servers,
        closing(FleetStore(tmp_path / "fleet", servers.addresses, partitions)) as fleet,
        ExitStack() as stack,
    ):
        fleet("report")
        hypothesis = fleet.add("tool-failure-rate")
        fleet.add("claim-vs-evidence", "--set", "minArranged=2")
        publisher = Publisher(fleet, SEED, per_second=3500 if long else 300)
        chaos = stack.enter_context(closing(Chaos(fleet, servers, publisher, Random(SEED))))
        injected = Counter()
        while injected.total() < least_faults:
            injected.update(chaos.round(lambda name: tell(f"after {publisher.count:,} events: {name}")))
            if publisher.count >= least_events:
                publisher.per_second = min(publisher.per_second, 700)
        publisher.per_second *= 10
        eventually(lambda: publisher.count >= least_events, 10 * LIMIT, "enough events")
        publisher.stop()

        def settled():
            chaos.check_workers()
            status = fleet("status")
            return (
                status["lag"] == 0
                and not status["catchingUp"]
                and not any(a["open_sessions"] for a in status["agents"])
            )

        eventually(settled, 5 * LIMIT, "an empty backlog")
        fleet.stop_workers()
        copy_decisions(fleet, embedded)
        comparison = stack.enter_context(embedded.spawn("ingest", publisher.path))
        with fleet.analyst() as connection:
            errors = verifier.compare(connection, verifier.count_published(publisher.path), hypothesis)
        restarts = sum(worker.log.read_text().count("Starting again") for worker in fleet.workers)
        tell(f"{injected.total()} faults over {publisher.count:,} events: {errors}")
        resumes = (
            f"median {statistics.median(chaos.resume_seconds):.1f} s, most {max(chaos.resume_seconds):.1f} s"
        )
        tell(
            f"work resumed after {len(chaos.resume_seconds)} deaths: {resumes}; {restarts} "
            "workers restarted Faust"
        )
        assert errors == dict.fromkeys(errors, 0)
        assert [each["reason"].count("murmur2_random") for each in fleet("rejected")] == [
            1
        ] * publisher.misplaced

        in_the_fleet, complaints = projections_of(fleet, without=CIRCUMSTANTIAL), comparison.communicate()[1]
        assert comparison.returncode == 0, complaints
        assert in_the_fleet == projections_of(embedded, without=CIRCUMSTANTIAL)
        tell("the projections equal those of an embedded run")


def copy_decisions(source, target):
    with source.open() as one, target.open() as other:
        log = one.pipeline.backend.decisions
        for batch in log.read(0, *log.bounds()[0]):
            other.pipeline.backend.decisions.append([Entry("", record.value) for record in batch.records])
