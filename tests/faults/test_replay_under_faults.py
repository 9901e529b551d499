"""A replay on two workers, in which a worker or the command is killed."""

import json
import signal
import sys

import psutil
import pytest

from probanda.models.simulation import Fleet, events
from probanda.projections.db import heartbeats
from probanda.streams import replay, waiting
from support.faults import tripwire
from support.results import projections_of
from support.stores import eventually

# As `probanda`, but it asks the workers for even a small replay.
COMMAND = [
    sys.executable,
    "-c",
    "from probanda.streams import replay; replay._WORTH_WORKERS = 0; "
    "from probanda.app.cli.main import main; main()",
]


@pytest.fixture
def stream(fleet):
    """The events that the fleet has, and some more. All sessions are ended, so none goes idle later."""
    history, live = (
        list(events(Fleet(agents=agents, sessions=2, calls=20, prefix=prefix, start="2020-01-01T00:00:00Z")))
        for agents, prefix in ((20, "early"), (8, "late"))
    )
    fleet("report")
    fleet("review", fleet.add("tool-failure-rate"), "refute")  # A closed revision replays by catching up.
    fleet.ingest(history)
    return history, live


def start_workers(fleet, count):
    def start(wire):
        command = [sys.executable, "-P", tripwire.__file__]
        worker = fleet.start_worker(wait=False, command=command, env={"TRIPWIRE": str(wire)})
        worker.wire = wire
        return worker

    workers = [start(fleet.folder / f"wire-{number}") for number in range(count)]
    shares = [4 // count] * count
    eventually(lambda: [len(each["partitions"]) for each in fleet("status")["workers"]] == shares)
    return workers


def replayed_by(worker):
    lines = [json.loads(line) for line in worker.log.read_text().splitlines() if '"Replayed"' in line]
    return sum(line["records"] for line in lines)


def finished(command):
    out, errors = command.communicate(timeout=240)
    assert command.returncode == 0, errors
    return json.loads(out)


def generations_of(fleet):
    return fleet.sql("SELECT generation FROM generations ORDER BY live DESC")


@pytest.mark.fleet
def test_a_kill_during_a_parallel_replay_changes_no_result(fleet, stream, monkeypatch):
    history, live = stream
    victim, survivor = start_workers(fleet, 2)
    before, [first] = projections_of(fleet), generations_of(fleet)

    with monkeypatch.context() as patient:  # However slow the workers are, they do it.
        patient.setattr(replay, "_WORTH_WORKERS", 0)
        patient.setattr(waiting, "STALL_SECONDS", 240)
        patient.setattr(heartbeats, "_SILENT_AFTER_MS", 240_000)
        with fleet.open() as app:
            backend, shown = app.pipeline.backend, []
            checked = replay.verify(backend, backend.logged_roles(), lambda *step: shown.append(step))
    assert (checked.records, checked.mismatches) == (len(history), [])
    assert "Replaying on 2 workers" in {what for what, _, _ in shown}
    eventually(lambda: replayed_by(victim) + replayed_by(survivor) == len(history), what="both shares")
    assert replayed_by(victim)
    assert replayed_by(survivor)

    assert projections_of(fleet) == before

    # Nothing else commits, so the victim dies in its share. The same replay goes on, and events arrive.
    victim.wire.write_text("KILL all-written")
    command = fleet.spawn("replay", "--json", command=COMMAND)
    assert victim.wait(240) == -signal.SIGKILL
    assert fleet.ingest(live)["accepted"] == len(live)
    assert finished(command)["switched"]
    assert survivor.poll() is None
    assert "Leaving the replay" not in survivor.log.read_text()
    [second] = generations_of(fleet)
    assert second != first

    fleet.stop_workers()
    assert fleet.sql("SELECT count(*) FROM event_rows") == [(len(history) + len(live),)]
    assert fleet("replay", "--verify")["identical"]


@pytest.mark.long
@pytest.mark.fleet
@pytest.mark.parametrize("fault", ["KILL swapped", "KILL committed", "STOP swapped", "STOP stepped"])
def test_the_command_finishes_a_replay_whose_only_worker_dies_or_pauses(fleet, stream, fault):
    [worker] = start_workers(fleet, 1)
    before = projections_of(fleet)
    worker.wire.write_text(fault)

    assert finished(fleet.spawn("replay", "--json", command=COMMAND))["switched"]
    assert not worker.wire.exists()
    worker.send_signal(signal.SIGCONT)
    fleet.stop_workers()
    assert projections_of(fleet) == before
    assert len(generations_of(fleet)) == 1


@pytest.mark.long
@pytest.mark.fleet
def test_a_replay_whose_command_is_killed_changes_nothing_and_the_next_one_clears_up(fleet, stream):
    [worker] = start_workers(fleet, 1)
    before, [first] = projections_of(fleet), generations_of(fleet)
    worker.wire.write_text("STOP committed")
    command = fleet.spawn("replay", command=COMMAND)
    eventually(lambda: psutil.Process(worker.pid).status() == psutil.STATUS_STOPPED, what="the pause")
    command.kill()
    command.communicate()
    worker.send_signal(signal.SIGCONT)
    live, _abandoned = generations_of(fleet)
    assert (live, projections_of(fleet)) == (first, before)

    assert finished(fleet.spawn("replay", "--json", command=COMMAND))["switched"]
    assert len(generations_of(fleet)) == 1
    assert projections_of(fleet) == before


@pytest.mark.long
@pytest.mark.fleet
def test_the_command_takes_over_from_a_worker_that_runs_and_does_nothing(fleet, stream, monkeypatch):
    idle = "from probanda.streams.replay_share import ReplayShare; ReplayShare.work = lambda _: None; "
    worker = fleet.start_worker(command=[*COMMAND[:2], idle + COMMAND[2]])
    eventually(lambda: fleet("status")["workers"])
    monkeypatch.setattr(replay, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(waiting, "STALL_SECONDS", 1)
    before = projections_of(fleet)

    assert fleet("replay")["switched"]
    assert (projections_of(fleet), replayed_by(worker)) == (before, 0)
