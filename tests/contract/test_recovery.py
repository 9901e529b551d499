"""A lost log, a lost database and an upgrade."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy

from probanda.app.settings import Settings
from probanda.app.wiring import Probanda
from probanda.models.errors import Unavailable
from probanda.models.events import encode_event
from probanda.streams.log.base import Entry
from support.probing import call
from support.stores import eventually


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def idle(request):
    """A store of either mode, with no worker."""
    return request.getfixturevalue(request.param)


def reads(session, count):
    return [call("read", second, session=session, file_path="/a") for second in range(count)]


def wired(store):
    return closing(Probanda.wired(Settings.from_environment(store.environment)))


def lose_log(store, *logs):
    if not store.fleet:
        with closing(sqlite3.connect(store.home / "log.sqlite")) as log, log:
            for name in logs:
                log.execute(f"DELETE FROM {name}")
        return
    admin, topics = store.admin(), [f"{store.namespace}.{name}" for name in logs]
    for deletion in admin.delete_topics(topics).values():
        deletion.result()
    eventually(lambda: not set(topics) & set(admin.list_topics(timeout=30).topics))


def publish_directly(store, events):
    with wired(store) as app:
        app.pipeline.backend.events.append([Entry(each.agent, encode_event(each)) for each in events])


def test_a_lost_log_is_refused_after_it_refills_and_is_rebuilt_from_the_database(idle):
    name = idle.add("read-repeat")
    idle.ingest(reads("old", 100))
    idle("review", name, "confirm", "--resolution", "Seen often.")
    lose_log(idle, "events", "decisions")
    publish_directly(idle, reads("new", 150))

    backup = idle.folder / "backup.jsonl"
    for command in (("ingest", idle.write(reads("more", 1))), ("replay",), ("log", "export", backup)):
        assert "probanda log rebuild" in idle.error(*command), command
    assert "probanda log rebuild" in idle("status")["problems"][0]
    if idle.fleet:
        worker = idle.start_worker(wait=False)
        assert (worker.wait(120), "probanda log rebuild" in worker.log.read_text()) == (1, True)
    assert (idle("tools")[0]["calls"], backup.exists()) == (100, False)

    rebuilt = idle("log", "rebuild")
    assert (rebuilt["lost"], rebuilt["newer"]) == (["events", "decisions"], 150)
    assert idle("log", "rebuild")["lost"] == []
    idle.drop_database()
    shown = idle("show", name)
    assert (idle("tools")[0]["calls"], shown["status"]) == (250, "confirmed")
    assert shown["reviews"][0]["resolution"] == "Seen often."


def test_a_lost_decisions_log_alone_is_refused_and_a_rebuild_changes_no_result(idle):
    name = idle.add("read-repeat")
    idle.ingest(reads("s", 8))
    before = idle("show", name), idle("notices")
    lose_log(idle, "decisions")
    assert "decisions" in idle.error("review", name, "confirm")

    assert idle("log", "rebuild")["events"] == 0
    assert (idle("show", name), idle("notices")) == before


def test_a_deleted_log_file_takes_no_new_events_and_a_replay_drops_the_old_only_if_told(embedded):
    embedded.ingest(reads("old", 100))
    for file in embedded.home.glob("log.sqlite*"):
        file.unlink()
    assert "has lost records" in embedded.error("ingest", embedded.write(reads("new", 150)))
    assert "warning: the events log" in embedded.run("tools").err

    embedded("replay", "--accept-loss")
    assert embedded("tools") == []
    assert embedded.ingest(reads("new", 150))["calls"] == 150


def test_an_older_backup_of_the_log_is_noticed_after_it_refills(embedded):
    embedded.ingest(reads("first", 10))
    shutil.copy(embedded.home / "log.sqlite", backup := embedded.folder / "backup")
    embedded.ingest(reads("second", 10))
    shutil.copy(backup, embedded.home / "log.sqlite")
    publish_directly(embedded, reads("third", 30))
    assert "has lost records" in embedded.error("replay")

    assert embedded("log", "rebuild")["events"] == 11  # With the session's end.
    assert embedded("tools")[0]["calls"] == 50


def test_a_whole_export_restores_a_lost_log(idle):
    idle.add("read-repeat")
    idle.ingest(reads("s", 8))
    idle("log", "export", export := idle.folder / "export.jsonl")
    lose_log(idle, "events", "decisions")
    idle("log", "load", export)
    assert idle("replay", "--verify")["identical"]


def test_readers_wait_for_a_rebuild_that_another_process_began_or_are_told_of_it(idle):
    name = idle.add("read-repeat")
    idle.ingest(reads("s", 8))
    whole = idle("show", name)

    def begin_rebuild():
        idle.drop_database()
        with wired(idle) as other:  # As a worker or a server does.
            other.pipeline.prepare(None)
            with other.pipeline.database.read() as connection:
                assert connection.exec_driver_sql("SELECT rebuilding FROM view_version").scalar() == 1
            with pytest.raises(Unavailable, match="being rebuilt"), other.reading():
                pass

    begin_rebuild()
    assert idle("status")["rebuilding"] == idle.fleet
    assert idle("show", name) == whole
    begin_rebuild()
    assert idle("replay", "--verify")["records"] == 9


def as_an_earlier_release_left_it(store):
    store.ingest(reads("s", 8))
    with wired(store) as app, app.pipeline.database.write() as connection:
        connection.exec_driver_sql("UPDATE generations SET rules = 1")
        connection.exec_driver_sql("UPDATE tool_totals SET calls = 99")


def test_after_an_upgrade_commands_replay_once_and_hooks_leave_it_to_them(embedded):
    as_an_earlier_release_left_it(embedded)
    with wired(embedded) as app:
        app.prepare()
        assert app.pipeline.builder.position().generation.replay_is_due
    with closing(sqlite3.connect(embedded.home / "store.sqlite")) as database:
        database.executescript(
            "CREATE TABLE builds (n); "
            "CREATE TRIGGER note AFTER INSERT ON generations BEGIN INSERT INTO builds VALUES (1); END"
        )
    outputs = [each.communicate() for each in [embedded.spawn("tools", "--json") for _ in range(3)]]
    assert [(json.loads(out)[0]["calls"], "warning" in err) for out, err in outputs] == [(8, False)] * 3
    assert embedded.sql("SELECT count(*) FROM builds") == [(1,)]


@pytest.mark.fleet
def test_after_an_upgrade_a_fleet_says_that_a_replay_is_due(fleet):
    as_an_earlier_release_left_it(fleet)
    assert "probanda replay" in fleet.run("tools").err
    assert (fleet("status")["replayDue"], fleet.sql("SELECT replay_due FROM view_version")) == (True, [(1,)])
    assert "other rules" in fleet.error("replay", "--verify")
    fleet("replay")
    assert (fleet("status")["replayDue"], fleet.run("tools").err) == (False, "")


def test_a_replay_uses_nothing_that_sqlite_gained_in_3_35(embedded):
    embedded.ingest(reads("s", 2))
    statements = []

    def note(_connection, _cursor, statement, *_):
        statements.append(statement)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
    try:
        embedded("replay")
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)
    assert statements
    assert [each for each in statements if "RETURNING" in each] == []
