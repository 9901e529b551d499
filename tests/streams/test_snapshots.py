"""States are stored now and then, and whoever goes on gets the same ones."""

import json
import random
from unittest import mock

import pytest

from probanda.app.services.notices.readouts import live_readout
from probanda.models.engine.admission import Record
from probanda.models.engine.states import StateKey
from probanda.models.errors import BadInput
from probanda.projections import states as packing
from probanda.projections.db.checkpoints import read_all
from probanda.streams import judges, processor, replay
from probanda.streams.log.base import Batch, Misframed
from probanda.streams.processor import Processor
from probanda.streams.tables import pack, unpack
from support.changelogs import LoggedTables
from support.probing import call, event


class Partition:
    """One hypothesis counts failures, and each piece of its evidence shows the state behind it."""

    def __init__(self, app):
        self.app, self.pipeline, self.changelog = app, app.pipeline, []

    def owner(self, **options):
        log, self.tables = self.pipeline.backend.events, LoggedTables(self.changelog)
        return Processor(self.pipeline.database, log, self.tables, **{"most_unsaved": 5, **options})

    def take(self, owner, events):
        places = self.pipeline.publish(events)
        owner.take(*self.pipeline.backend.events.read(0, places[0].offset, places[-1].offset + 1))

    def fail(self, owner, times):
        for _ in range(times):
            self.take(owner, [call("bash", ok=False)])

    @property
    def checkpoint(self):
        with self.app.reading() as snapshot:
            return read_all(*snapshot)[0]

    def column(self, query):
        with self.pipeline.database.read() as connection:
            return list(connection.exec_driver_sql(query).scalars())

    def counted(self):
        assert replay.verify(self.pipeline.backend, self.pipeline.backend.logged_roles()).mismatches == []
        return self.column("SELECT json_extract(detail, '$.failures') FROM evidence_rows ORDER BY 1")


@pytest.fixture
def partition(embedded):
    embedded.add("tool-failure-rate")
    with embedded.open() as app:
        yield Partition(app)


def test_states_are_stored_only_now_and_then(partition):
    owner, stored = partition.owner(), []
    for _ in range(8):
        partition.fail(owner, 1)
        [packed] = partition.column("SELECT packed FROM state_rows WHERE session = ''")
        stored += [json.loads(state)["calls"]["bash"] for state in packing.unpack(("", ""), packed).values()]
    assert (stored, len(partition.changelog)) == ([1, 1, 1, 1, 1, 1, 7, 7], 2)


@pytest.mark.parametrize(
    ("mishap", "source"),
    [
        (lambda log: None, "changelog"),
        (lambda log: log.append(log[0]), "changelog"),
        (lambda log: log.pop(), "database"),
        (lambda log: log.append(log.pop()[:-9]), "database"),
        (lambda log: log.clear(), "database"),
    ],
    ids=["none", "a late write", "a lost write", "a damaged record", "a deleted changelog"],
)
def test_a_new_owner_goes_on_from_a_snapshot_and_what_came_after(partition, mishap, source):
    partition.fail(partition.owner(), 9)
    assert partition.checkpoint.unsaved_from == 7
    mishap(partition.changelog)
    heir = partition.owner()
    partition.fail(heir, 2)
    assert (+heir.loaded, partition.counted()) == ({source: 4}, list(range(1, 12)))


def test_a_commit_that_fails_leaves_no_trace_in_the_tables(partition):
    owner = partition.owner()
    partition.fail(owner, 3)
    with mock.patch.object(processor, "commit", side_effect=OSError), pytest.raises(OSError):  # noqa: PT011
        partition.fail(owner, 1)
    owner.take(*partition.pipeline.backend.events.read(0, 3, 4))
    assert partition.counted() == [1, 2, 3, 4]


def test_a_probe_that_the_new_owner_lacks_waits_at_the_snapshot_and_reports_nothing_twice(partition):
    partition.fail(partition.owner(), 4)
    with mock.patch.object(judges, "Judge", side_effect=BadInput("not installed")):
        partition.fail(partition.owner(), 2)
    assert partition.column("SELECT position || ' ' || reported FROM cursors") == ["1 4"]
    partition.pipeline.settle()
    assert partition.counted() == [1, 2, 3, 4, 5, 6]


def test_a_readout_counts_the_calls_since_the_snapshot(partition):
    owner = partition.owner()
    for session in "ssst":
        partition.take(owner, [call("read", session=session, file_path="/a")])
    readouts = [live_readout(partition.app, "a", session) for session in "stu"]
    assert (partition.checkpoint.unsaved_from, [each["evidence_calls"] for each in readouts]) == (
        1,
        [3, 1, None],
    )


def test_the_tables_are_bounded_and_let_go_of_ended_sessions_and_lost_partitions(partition):
    owner = partition.owner(most_unsaved=0, memory=20_000)
    table = partition.tables.of("sessions")
    for number in range(30):
        partition.take(owner, [call("bash", ok=False, session=str(number))])
    sessions = {key.session for key in table}
    assert ("29" in sessions, "0" in sessions, len(table) < 35) == (True, False, True)
    partition.take(owner, [event("session_end", 1, session="29")])
    assert "29" not in {key.session for key in table}
    owner.keep_only([])
    assert (table, partition.counted()) == ({}, list(range(1, 31)))


def test_a_changelog_record_holds_the_latest_states_that_fit():
    noise = random.Random(1)
    states = [(StateKey("m", "r", "ä\n", str(n)), noise.randbytes(5000).hex().encode()) for n in range(400)]
    record = pack(7, states)
    kept = list(unpack(7, record).items())
    assert (len(record) < 1_000_000, kept, unpack(8, record)) == (True, states[-100:], {})


@pytest.mark.parametrize("offsets", [[1, 2], [2, 5], [3, 2], [2, 2]])
def test_a_batch_whose_records_do_not_fit_its_offsets_is_refused(offsets):
    with pytest.raises(Misframed):
        Processor(None, mock.Mock()).take(Batch(0, 2, 5, [Record(offset, 0, b"{}") for offset in offsets]))
