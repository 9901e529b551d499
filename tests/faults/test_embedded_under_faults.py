import json
import resource
import signal
import sys

import pytest

from probanda.models.simulation import Fleet, events
from support.faults import tripwire
from support.faults.chaos import race_two_refinements
from support.probing import call
from support.results import projections_of
from support.stores import Store

EVENTS = list(events(Fleet(agents=4, sessions=60, calls=25)))  # More than one batch.


def results(store):
    return store("tools"), [{**each, "notes": None} for each in store("list", "--evidence")]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("undisturbed"))
    store("report", store.write(EVENTS))
    return results(store)


def tripped(store, wire, *arguments):
    (store.folder / "wire").write_text(wire)
    command, environment = [sys.executable, "-P", tripwire.__file__], {"TRIPWIRE": str(store.folder / "wire")}
    process = store.spawn(*arguments, command=command, env=environment)
    errors = process.communicate()[1]
    assert process.returncode == -signal.SIGKILL, errors


@pytest.mark.parametrize("step", ["logged", *tripwire.COMMIT_STEPS])
def test_an_import_that_is_killed_loses_nothing_and_doubles_nothing(embedded, undisturbed, step):
    file = embedded.write(EVENTS)
    tripped(embedded, f"KILL {step}", "report", file)
    embedded("report", file)
    assert results(embedded) == undisturbed


def test_a_replay_that_is_killed_is_harmless(embedded):
    embedded("report", embedded.write(EVENTS))
    before = projections_of(embedded)
    tripped(embedded, "KILL committed", "replay")
    assert embedded.sql("SELECT count(*) FROM generations") == [(2,)]
    assert projections_of(embedded) == before
    embedded("replay")
    assert (projections_of(embedded), embedded.sql("SELECT count(*) FROM generations")) == (before, [(1,)])


@pytest.mark.parametrize("kilobytes", [600, 3000], ids=["in-the-log", "in-the-projections"])
def test_a_full_disk_gives_a_clear_error_and_the_next_run_finishes(embedded, undisturbed, kilobytes):
    """No file may grow past a size, so the kernel refuses writes as it does on a full disk."""
    embedded("report")
    file = embedded.write(EVENTS)
    limited = embedded.spawn(
        "report", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1024,) * 2)
    )
    errors = limited.communicate()[1]
    assert (limited.returncode, "free some space" in errors, "Traceback" in errors) == (1, True, False), (
        errors
    )
    embedded("report", file)
    assert results(embedded) == undisturbed


def test_twenty_writers_at_once_on_a_new_store(embedded):
    shared = [call("shared", second) for second in range(50)]
    files = [embedded.write([*shared, *(call("own", agent=f"w{n}") for _ in range(20))]) for n in range(20)]
    writers = [embedded.spawn("report", file, "--json") for file in files]
    outputs = [writer.communicate() for writer in writers]
    assert [writer.returncode for writer in writers] == [0] * 20, outputs
    assert sum(json.loads(out)["ingest"]["accepted"] for out, _ in outputs) == 450
    assert {each["tool"]: each["calls"] for each in embedded("tools")} == {"own": 400, "shared": 50}
    assert len(embedded("list")) == 5
    assert embedded("replay", "--verify")["identical"]


def test_of_two_racing_reviews_one_wins_and_the_other_is_told(embedded):
    name = embedded.add("read-repeat")
    [winner], [loser] = race_two_refinements(embedded, name)
    assert (winner["revision"], len(embedded("show", name)["revisions"])) == (2, 2)
    assert "came first" in str(loser)
