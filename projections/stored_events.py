"""Every accepted event, in pieces, so that nothing is stored twice. `event_rows` puts them together again."""

from functools import lru_cache
from zlib import crc32

from sqlalchemy import Connection, Index, MetaData, PrimaryKeyConstraint, Table

from ..models.text.digests import fingerprint
from ..models.text.times import DAY
from .changes import Changes
from .db import bulk
from .db.columns import integers, numbers, small_integers, texts
from .tables import metadata, projection

KEPT_TYPES = ("compaction", "experiment", "session_start")
"""They are few, and results are read from them, so they never expire."""
IS_KEPT = f"type IN {KEPT_TYPES}"
FOR_EVER = -1

# The widest numbers come first, as Postgres pads each to its own width. A null takes no room, so it stands
# for the usual value: 0 for `stretch` and `depth`, and `at` for `high_at` and for `dated`, the event's own
# time. `rest` is the end of its JSON, from the first field that no column holds.
stored_events = Table(
    "stored_events",
    metadata,
    *numbers("position id_hash context at dated? previous_at? high_at? appended_at?"),
    *integers("generation stretch?"),
    *small_integers("part depth? ok?"),
    *texts("agent id session type tool? role? rest"),
    PrimaryKeyConstraint("part", "generation", "position"),
    Index("stored_events_by_id", "id_hash"),
    Index("stored_events_kept", "agent", "generation", info={"where": IS_KEPT}),
    info={"projection": True},
)
# The fields that events share: labels, `parent_session` and `untimed`. A row serves one partition, so that
# workers never wait for each other, and one day, so that it can expire with its events.
event_contexts = projection("event_contexts", "part digest", *numbers("part digest day"), *texts("fields"))

_ITS_CONTEXT = "c.generation = e.generation AND c.part = e.part AND c.digest = e.context"
_CONTEXT = f"(SELECT fields FROM event_contexts c WHERE {_ITS_CONTEXT})"
WITH_FIELDS = f"""(
    SELECT e.generation, agent, session, id, at, CAST(coalesce(depth, 0) AS bigint) AS depth, type, tool,
        role, CAST(ok AS bigint) AS ok, '{{"v":1' || c.fields || e.rest AS body
    FROM stored_events e LEFT JOIN event_contexts c ON {_ITS_CONTEXT}
) e"""
"""For a view that reads only the fields which no column holds."""
EVENT_ROWS = f"""
    SELECT generation, agent, id, session, type, tool, role, part, position, at, previous_at,
        coalesce(stretch, 0) AS stretch, coalesce(high_at, at) AS high_at, coalesce(depth, 0) AS depth,
        ok, appended_at, coalesce(dated, at) AS dated, id_hash, rest, {_CONTEXT} AS shared_fields,
        '{{"v":1,"id":' || QUOTE(id) || ',"agent":' || QUOTE(agent) || ',"session":' || QUOTE(session)
        || ',"at":' || coalesce(dated, at) || ',"depth":' || coalesce(depth, 0) || {_CONTEXT}
        || ',"type":"' || type || '"'
        || CASE WHEN tool IS NULL THEN '' ELSE ',"tool":' || QUOTE(tool) END
        || CASE ok WHEN 1 THEN ',"ok":true' WHEN 0 THEN ',"ok":false' ELSE '' END || rest AS body
    FROM stored_events e"""


def id_hash(agent: str, event_id: str) -> int:
    """Its index is a third the size of one of the names, and as quick. Lookups compare the names too."""
    return (crc32(agent.encode()) >> 1) << 32 | crc32(event_id.encode())


event_rows = Table(
    "event_rows",
    MetaData(),  # It is a view.
    *numbers("generation"),
    *texts("agent id session type tool? role?"),
    *numbers("part position at previous_at? stretch high_at depth ok? appended_at? dated id_hash"),
    *texts("rest shared_fields body"),
    PrimaryKeyConstraint("generation", "agent", "id"),
    info={"found by": ("id_hash", id_hash)},
)

_FLAGS = {None: None, False: 0, True: 1}


@lru_cache(maxsize=4096)
def _digest(day: int, fields: str) -> int:
    return int(fingerprint(f"{day}{fields}"), 16) >> 1


def _pieces(body: str, kind: str) -> tuple[str, str]:
    """The context and the rest. A quote in a JSON string is escaped, so only a key can match."""
    typed = f',"type":"{kind}"'
    start, stop = body.index(',"', body.index(',"depth":') + 1), body.rindex(typed)
    rest = body.index(',"args":', stop) if kind == "tool_call" else stop + len(typed)
    return body[start:stop], body[rest:]


def write(connection: Connection, generation: int, changes: Changes) -> None:
    part, high_at = changes.part, changes.old.high_at
    rows: list[bulk.Row] = []
    contexts: dict[int, tuple[int, str]] = {}
    for logged, seen in zip(changes.accepted, changes.observed.seen, strict=True):
        at, dated, kind = seen.at, seen.event.at, seen.type
        if at > high_at:
            high_at = at
        fields, rest = _pieces(logged.body, kind)
        context = FOR_EVER if kind in KEPT_TYPES else high_at // DAY, fields
        contexts[digest := _digest(*context)] = context
        rows.append((
            logged.offset, id_hash(*logged.key), digest, at, None if dated == at else dated, seen.previous_at,
            None if high_at == at else high_at, logged.appended_at, generation, seen.stretch or None,
            part, seen.depth or None, _FLAGS[seen.ok],
            *logged.key, logged.session[1], kind, seen.tool, seen.tool and seen.act.role, rest,
        ))  # fmt: skip
    bulk.insert(connection, stored_events, rows)
    shared = [(generation, part, digest, *context) for digest, context in contexts.items()]
    bulk.upsert(connection, event_contexts, shared, "keep")
