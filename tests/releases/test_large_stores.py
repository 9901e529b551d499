"""A large store of the first release is upgraded whole, with progress, however often that is killed.

It is the frozen store, with one agent's calls copied many times in SQL, and into the log.
"""

import itertools
import signal
import sqlite3
import sys
from contextlib import closing, contextmanager

import pytest

from probanda.streams.log.kafka import partition_for
from support import frozen_fleet
from support.releases import FOLDER, Release

UPGRADE = """
import os, signal, sys
from probanda.app.settings import Settings
from probanda.app.wiring import Probanda

def progress(what, done, total):
    print(what, done, total, sep="\\t", flush=True)
    if what.startswith(sys.argv[1]) and total / 3 < done < total:
        os.kill(os.getpid(), signal.SIGKILL)

with Probanda.open(Settings.from_environment(), progress=progress):
    pass
"""
COPIES = """
    WITH RECURSIVE copies(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM copies WHERE k < {last})"""
CALLS = """
    INSERT INTO event_rows {copies}
    SELECT generation, '{agent}', k || '-' || id, 'copy-' || k, type, tool, role,
        part, {end} + k * {each} + number - 1, at, previous_at, stretch, high_at, depth, ok,
        replace(body, '"id":"' || id || '","agent":"builder","session":"' || session,
            '"id":"' || k || '-' || id || '","agent":"{agent}","session":"copy-' || k)
    FROM copies, (
        SELECT *, row_number() OVER (ORDER BY position) AS number
        FROM event_rows WHERE agent = 'builder' AND type = 'tool_call'
    ) calls"""
STATES = """
    INSERT INTO states {copies}
    SELECT generation, machine, revision, '{agent}', 'copy-' || k, stamp, body
    FROM copies, states WHERE agent = 'builder' AND session = 'old0'"""


@contextmanager
def plain_sql(store):
    """With no Probanda code, so that nothing is upgraded."""
    if store.fleet:
        with store.analyst() as connection:
            yield connection.connection.driver_connection.execute
    else:
        with closing(sqlite3.connect(store.home / "store.sqlite", isolation_level=None)) as connection:
            yield connection.execute


def enlarge(store, events):
    """Returns the agent that has the copies."""
    with plain_sql(store) as sql:
        [(part, each)] = sql(
            "SELECT part, count(*) FROM event_rows WHERE agent = 'builder' AND type = 'tool_call' GROUP BY 1"
        )
        [(end,)] = sql(f"SELECT position FROM checkpoints WHERE part = {part}")
        [(parts,)] = sql("SELECT partitions FROM generations")
        agent = next(name for n in itertools.count() if partition_for(name := f"copier-{n}", parts) == part)
        copies = COPIES.format(last=(count := -(-events // each)) - 1)
        for statement in (CALLS, STATES):
            sql(statement.format(copies=copies, agent=agent, end=end, each=each))
        sql(f"UPDATE checkpoints SET position = {end + count * each} WHERE part = {part}")
        copied = f"FROM event_rows WHERE part = {part} AND position >= {end} ORDER BY position"
        if store.fleet:
            producer = store.producer(**{"compression.type": "lz4", "queue.buffering.max.messages": 0})
            for (body,) in sql(f"SELECT body {copied}"):
                producer.produce(store.topic, body, agent)
            assert producer.flush(600) == 0
        else:
            sql("ATTACH ? AS log", (str(store.home / "log.sqlite"),))
            sql(f"INSERT INTO log.events SELECT position, at, CAST(body AS blob) {copied}")
    return agent


def contents(store):
    """The count of the events, and a digest of them and their places."""
    with plain_sql(store) as sql:
        rows = sql("""
            SELECT agent, id, session, type, tool, role, part, position, at, previous_at, stretch, high_at,
                depth, ok, body
            FROM event_rows WHERE generation = (SELECT generation FROM generations WHERE live = 1)""")
        digests = [hash(row) for row in rows]
    return len(digests), sum(digests)


def upgrade(store, killed_at):
    """The share that was done at each report, by what was being done."""
    process = store.spawn(killed_at, command=[sys.executable, "-c", UPGRADE])
    out, errors = process.communicate()
    assert process.returncode == (0 if killed_at == "never" else -signal.SIGKILL), errors
    shares = {}
    for what, done, total in (line.split("\t") for line in out.splitlines()):
        shares.setdefault(what, []).append(int(done) / max(1, int(total)))
    return shares


@pytest.mark.parametrize("events", [6000, pytest.param(1_000_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_it_is_upgraded_whole_with_progress_through_kills(mode, events, request):
    store, release = request.getfixturevalue(mode), Release(FOLDER / "0.1.0")
    release.unpack(store, "home/config.toml" if store.fleet else "home/")
    if store.fleet:
        frozen_fleet.restore(store, release.folder / "fleet.zip")
    agent, before = enlarge(store, events), contents(store)
    assert before[0] > events

    upgrade(store, "Upgrading the stored events")
    with plain_sql(store) as sql:
        assert list(sql("SELECT version_num FROM alembic_version")) == [("0001",)]
    assert contents(store) == before

    # A fleet's replay is the operator's to start, and `tests/faults` kills those.
    shares = upgrade(store, "never" if store.fleet else "Recomputing")
    moved = shares["Upgrading the stored events"]
    assert (moved == sorted(moved), len(moved) > events / 5000, moved[-1]) == (True, True, 1)
    assert shares["Upgrading the stored states"][-1] == 1
    assert contents(store) == before

    if not store.fleet:
        upgrade(store, "never")
        status = store("status")
        assert (status["replayDue"], status["lag"]) == (False, 0)
        [(calls,)] = store.sql(f"SELECT sum(calls) FROM daily_tools WHERE agent = '{agent}'")
        assert (contents(store)[0], calls >= events) == (before[0], True)
