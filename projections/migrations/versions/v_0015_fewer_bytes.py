"""Events are stored in pieces, and each session's states in one row."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import orjson
from alembic import context, op
from sqlalchemy import PrimaryKeyConstraint, Row, text

if TYPE_CHECKING:
    from ....models.engine.states import StateKey
    from ...db import bulk
    from ...db.columns import blobs, integers, numbers, small_integers, texts
    from ...states import pack
    from ...stored_events import id_hash
else:  # Alembic loads this file by its path, outside the package.
    from probanda.models.engine.states import StateKey
    from probanda.projections.db import bulk
    from probanda.projections.db.columns import blobs, integers, numbers, small_integers, texts
    from probanda.projections.states import pack
    from probanda.projections.stored_events import id_hash

revision = "0015"
down_revision = "0014"

AnyRow = Row[*tuple[Any, ...]]

_PAGE = 5000
_DAY = 86_400_000
_KEPT_TYPES = ("compaction", "experiment", "session_start")
_IN_COLUMNS = ("v", "id", "agent", "session", "at", "depth", "type")
_SHARED = ("parent_session", "labels", "untimed")


def upgrade() -> None:
    _split_events()
    _pack_states()


def _pages(table: str, query: str, doing: str) -> Iterator[Sequence[AnyRow]]:
    connection, progress, done = op.get_bind(), context.config.attributes["progress"], 0
    total = connection.scalar(text(f"SELECT count(*) FROM {table}"))
    with connection.execute(text(query).execution_options(yield_per=_PAGE)) as rows:
        for page in rows.partitions(_PAGE):
            yield page
            progress(doing, done := done + len(page), total)


def _split_events() -> None:
    events = op.create_table(
        "stored_events",
        *numbers("position id_hash context at dated? previous_at? high_at? appended_at?"),
        *integers("generation stretch?"),
        *small_integers("part depth? ok?"),
        *texts("agent id session type tool? role? rest"),
        PrimaryKeyConstraint("part", "generation", "position"),
    )
    contexts = op.create_table(
        "event_contexts",
        *numbers("generation part digest day"),
        *texts("fields"),
        PrimaryKeyConstraint("generation", "part", "digest"),
    )
    query = """
        SELECT body, generation, part, position, at, previous_at, high_at, appended_at, stretch, depth, ok,
            agent, id, session, type, tool, role
        FROM event_rows ORDER BY part, generation, position"""
    for page in _pages("event_rows", query, "Upgrading the stored events"):
        shared: dict[bulk.Row, int] = {}
        bulk.insert(op.get_bind(), events, [_in_pieces(tuple(row), shared) for row in page])
        rows = [(*key[:2], digest, *key[2:]) for key, digest in shared.items()]
        bulk.upsert(op.get_bind(), contexts, rows, "keep")
    op.drop_table("event_rows")
    op.create_index("stored_events_by_id", "stored_events", ["id_hash"])
    kept = text(f"type IN {_KEPT_TYPES}")
    op.create_index(
        "stored_events_kept",
        "stored_events",
        ["agent", "generation"],
        postgresql_where=kept,
        sqlite_where=kept,
    )


def _in_pieces(row: bulk.Row, shared: dict[bulk.Row, int]) -> bulk.Row:
    body, generation, part, position, at, previous_at, high_at, appended_at, stretch, depth, ok, *names = row
    fields: dict[str, Any] = orjson.loads(body)
    dated, kind = fields["at"], fields["type"]
    for name in (*_IN_COLUMNS, *(("tool", "ok") if kind == "tool_call" else ())):
        fields.pop(name, None)
    day = -1 if kind in _KEPT_TYPES else high_at // _DAY
    common = _listed({name: fields.pop(name) for name in _SHARED if name in fields})
    if (digest := shared.get(key := (generation, part, day, common))) is None:
        digest = shared[key] = int.from_bytes(blake2b(f"{day}{common}".encode(), digest_size=8).digest()) >> 1
    return (
        position, id_hash(*names[:2]), digest, at, None if dated == at else dated, previous_at,
        None if high_at == at else high_at, appended_at, generation, stretch or None,
        part, depth or None, ok, *names, _listed(fields) + "}",
    )  # fmt: skip


def _listed(fields: dict[str, Any]) -> str:
    """As they would follow other fields."""
    return f",{orjson.dumps(fields).decode()[1:-1]}" if fields else ""


def _pack_states() -> None:
    table = op.create_table(
        "state_rows",
        *numbers("generation"),
        *texts("agent session"),
        *blobs("packed"),
        PrimaryKeyConstraint("generation", "agent", "session"),
    )
    query = "SELECT generation, agent, session, machine, revision, body FROM states ORDER BY 1, 2, 3"
    states = (row for page in _pages("states", query, "Upgrading the stored states") for row in page)
    rows = (
        (*owner, pack({StateKey(row[3], row[4], row[1], row[2]): row[5].encode() for row in own}))
        for owner, own in groupby(states, lambda row: row[:3])
    )
    while some := list(islice(rows, 500)):
        bulk.insert(op.get_bind(), table, some)
    op.drop_table("states")
