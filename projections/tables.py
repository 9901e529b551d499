"""How a projection declares a table, and the tables that keep track of processing.

Every projection row carries its generation, so a rebuild can stand beside the live one.
Times are epoch milliseconds. `part` and `position` are a partition and an offset of the log.
The generation never leads an index, or a planner with no statistics may use that index to look up ids.
"""

from typing import Any

from sqlalchemy import Column, Index, MetaData, PrimaryKeyConstraint, Table

from .db.columns import numbers, texts

metadata = MetaData()


def projection(name: str, key: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        *numbers("generation"),
        *columns,
        PrimaryKeyConstraint("generation", *key.split()),
        info={"projection": True},
    )


generations = Table(
    "generations",
    metadata,
    *numbers("generation live partitions"),
    *texts("roles"),
    *numbers("rules"),
    PrimaryKeyConstraint("generation"),
)

# How far processing has come. The decisions log has the part -1.
checkpoints = projection(
    "checkpoints", "part", *numbers("part position version high_at decided goal unsaved_from? snapshot?")
)
last_records = projection("last_records", "log", *texts("log"), *numbers("part position"), *texts("digest"))
cursors = projection(
    "cursors",
    "part revision",
    *numbers("part"),
    *texts("revision"),
    *numbers("position? until? goal? reported?"),
)

# Not projections: losing these loses no result.
bookmarks = Table("bookmarks", metadata, *texts("host path body"), PrimaryKeyConstraint("host", "path"))
workers = Table("workers", metadata, *texts("id partitions"), *numbers("seen_at"), PrimaryKeyConstraint("id"))

outbox = Table(
    "outbox", metadata, *texts("topic notice? problem?"), *numbers("at?"), PrimaryKeyConstraint("topic")
)

# Not a projection, and not in the log: a replay leaves it alone.
tokens = Table(
    "tokens",
    metadata,
    *texts("id digest name? scopes agent?"),
    *numbers("created_at expires_at? revoked_at?"),
    PrimaryKeyConstraint("id"),
)

# Not a projection, and not yet in the log.
waiting_spans = Table(
    "waiting_spans",
    metadata,
    *texts("trace id conversation?"),
    *numbers("received_at waiting_since? has_top size"),
    *texts("body"),
    PrimaryKeyConstraint("trace", "id"),
    Index("waiting_spans_by_conversation", "conversation"),
)
