"""What an event costs in a wide fleet, and what that comes to for a billion events a day."""

import uuid
from random import Random

from probanda.models.simulation import events
from support.services import ROOT

from .rig import fleet_of, namespace, publish, work

AGENTS, EVENTS_A_DAY = 10_000, 10**9


def varied(stream):
    """The simulator's ids are in order, and it has few commands and paths. Real ones defeat the caches."""
    random = Random(1)
    for event in stream:
        changed = {"id": uuid.UUID(int=random.getrandbits(128)).hex}
        if event.type == "tool_call":
            changed["cwd"] = f"/srv/{event.session}"
            if command := event.args.get("command"):
                changed["args"] = {"command": f"cd {changed['cwd']} && {command} x{random.random()} 2>&1"}
        yield event.model_copy(update=changed)


def capacity(size):
    """Every agent is in a session at once, so a commit holds few events of each."""
    with namespace() as store, store.analyst() as connection:

        def ask(query, *parameters):
            return connection.exec_driver_sql(query, parameters).scalar()

        count = publish(store, varied(events(fleet_of(size, AGENTS, calls=40))))
        log = ROOT.glob(f".services/**/{store.topic}-*/*.log")
        wal_start = ask("SELECT pg_current_wal_lsn()::text")
        cost = work(store, count)
        stored = {
            "Kafka, lz4, one copy": sum(file.stat().st_size for file in log),
            "Postgres tables and indexes": ask(
                "SELECT sum(pg_total_relation_size(oid)) FROM pg_class "
                "WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
            ),
            "Postgres WAL": ask("SELECT pg_current_wal_lsn() - %s::pg_lsn", wal_start),
        }
    wide = f"{AGENTS:,} agents"
    _note(f"{wide}: one worker", f"{cost.per_second:,.0f}/s", f"{cost.megabytes:.0f} MB; {count:,} events")
    for name, seconds in (("worker", cost.cpu), ("Postgres", cost.database_cpu)):
        each = seconds / cost.events
        _note(
            f"{wide}: {name} CPU per event",
            f"{1e6 * each:.0f} µs",
            f"{each * EVENTS_A_DAY / 86400:.2f} cores",
        )
    for name, total in stored.items():
        each = int(total) / count
        _note(f"{wide}: {name}", f"{each:.0f} B", f"{each * EVENTS_A_DAY / 1e9:,.0f} GB a day")


def _note(what, result, figures):
    print(f"| {what} | {result} | | | {figures} |", flush=True)
