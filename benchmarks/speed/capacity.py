"""What an event costs in a wide fleet, and what that comes to for a billion events a day."""

import uuid
from itertools import islice
from pathlib import Path
from random import Random

import psutil

from probanda.app.wiring import wall_clock
from probanda.models.simulation import events

from .live import steadily
from .rig import fleet_of, namespace, publish, work

AGENTS, EVENTS_A_DAY = 10_000, 10**9
_LIVE_PER_SECOND, _LIVE_SECONDS = 1000, 30
_WAL_BYTES = "SELECT pg_current_wal_lsn() - '0/0'"
_TABLE_BYTES = (
    "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
    "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
)


def varied(stream):
    """The simulator's ids are in order, and it has few commands and paths. Real ones defeat the caches.

    The stream is moved to end now, or the worker would end every session as idle.
    """
    random, shift = Random(1), wall_clock() - stream[-1].at
    for event in stream:
        changed = {"id": uuid.UUID(int=random.getrandbits(128)).hex, "at": event.at + shift}
        if event.type == "tool_call":
            changed["cwd"] = f"/srv/{event.session}"
            if command := event.args.get("command"):
                changed["args"] = {"command": f"cd {changed['cwd']} && {command} x{random.random()} 2>&1"}
        yield event.model_copy(update=changed)


def capacity(size):
    """Every agent is in a session at once. Most of the stream is a backlog, and the next part comes live.

    Live, a commit holds about one event of a session, so each event pays for writing that session's states.
    """
    waiting, live_count = int(0.8 * size), _LIVE_SECONDS * _LIVE_PER_SECOND
    stream = varied(list(islice(events(fleet_of(size, AGENTS, calls=40)), waiting + live_count)))
    with namespace() as store, store.analyst() as connection:

        def ask(query):
            return int(connection.exec_driver_sql(query).scalar())

        count, wal_at_start = publish(store, islice(stream, waiting)), ask(_WAL_BYTES)
        backlog = work(store, count)
        wal_after_backlog = ask(_WAL_BYTES)
        _stored("Kafka, lz4, one copy", _topic_bytes(store) / count)
        _stored("Postgres tables and indexes", ask(_TABLE_BYTES) / count)
        _costs("backlog", backlog, (wal_after_backlog - wal_at_start) / count)
        live = steadily(store, stream, _LIVE_PER_SECOND)
        _costs("live", live.cost, (ask(_WAL_BYTES) - wal_after_backlog) / live.cost.events)
        _note("live, publish to visible", f"p99 {live.p99:.0f} ms", f"median {live.median:.0f} ms")


def _topic_bytes(store):
    """The broker must run on this host. It names its folder relative to its own, so its open files tell."""
    port = int(store.services.broker.rpartition(":")[2])
    pid = next(
        each.pid for each in psutil.net_connections() if each.status == "LISTEN" and each.laddr.port == port
    )
    files = [Path(each.path) for each in psutil.Process(pid).open_files()]
    if not (own := [file for file in files if file.match(f"{store.topic}-*/*.log")]):
        raise SystemExit("The broker's files are not on this host.")
    return sum(file.stat().st_size for file in own)


def _costs(when, cost, wal_bytes):
    _note(f"{when}, one worker", f"{cost.per_second:,.0f}/s", f"{cost.megabytes:.0f} MB")
    for name, seconds in (("worker", cost.cpu), ("Postgres", cost.database_cpu)):
        each = seconds / cost.events
        cores = each * EVENTS_A_DAY / 86400
        _note(f"{when}, {name} CPU per event", f"{1e6 * each:.0f} µs", f"{cores:.2f} cores")
    _stored(f"{when}, Postgres WAL", wal_bytes)


def _stored(name, each):
    _note(name, f"{each:.0f} B", f"{each * EVENTS_A_DAY / 1e9:,.0f} GB a day")


def _note(what, result, figures):
    print(f"| {AGENTS:,} agents: {what} | {result} | | | {figures} |", flush=True)
