"""What an event costs in a wide fleet, and what that comes to for a billion events a day."""

from pathlib import Path

import psutil

from .live import wide_stream, widely
from .rig import namespace, note, produce, work

EVENTS_A_DAY = 10**9
_WAL_BYTES = "SELECT pg_current_wal_lsn() - '0/0'"
_TABLE_BYTES = (
    "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
    "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
)


def capacity(agents, seconds):
    """Every agent is in a session at once. The past comes as a backlog, and the rest live."""
    past, coming = wide_stream(agents, seconds)
    with namespace() as store, store.analyst() as connection:

        def ask(query):
            return int(connection.exec_driver_sql(query).scalar())

        count, wal_at_start = produce(store, past), ask(_WAL_BYTES)
        backlog = work(store, count)
        wal_after_backlog = ask(_WAL_BYTES)
        _stored("Kafka, lz4, one copy", _topic_bytes(store) / count)
        _stored("Postgres tables and indexes", ask(_TABLE_BYTES) / count)
        _costs("backlog", backlog, (wal_after_backlog - wal_at_start) / count)
        live = widely(store, coming)
        _costs("live", live.cost, (ask(_WAL_BYTES) - wal_after_backlog) / len(coming))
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
    note(f"Wide fleet: {what}", result, figures)
