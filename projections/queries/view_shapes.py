"""What each view promises: its columns in order, their types, and the order of an export."""

from collections.abc import Generator, Sequence
from typing import Any, Literal, NamedTuple, cast

from sqlalchemy import Connection, Row, Select, column, func, select, table

Kind = Literal["text", "int", "float", "time", "json"]

_BATCH_ROWS = 10_000


class Shape(NamedTuple):
    columns: dict[str, Kind]
    order: list[str]


def _shape(columns: str, order: str) -> Shape:
    """A column is text, unless its name is followed by `:` and a kind."""
    parts = (each.partition(":") for each in columns.split())
    return Shape({name: cast(Kind, kind or "text") for name, _, kind in parts}, order.split())


_JUDGING = "kind parameters:json polarity threshold:int decide bound:float"

SHAPES = {
    "hypotheses": _shape(
        f"id statement prediction agent labels:json status {_JUDGING} support:int refute:int revision:int "
        "source since:time until:time",
        "id",
    ),
    "revisions": _shape(
        f"hypothesis revision:int statement prediction agent labels:json {_JUDGING} created_at:time "
        "since:time until:time",
        "hypothesis revision",
    ),
    "evidence": _shape(
        "hypothesis revision:int agent session event at:time verdict supports:int hindsight:int detail:json",
        "hypothesis revision at agent event detail",
    ),
    "session_rates": _shape(
        "hypothesis revision:int agent session stretch:int started_at:time ended_at:time trials:int hits:int",
        "hypothesis revision started_at agent session stretch",
    ),
    "rules": _shape(
        "hypothesis number:int agent text state adopted_at:time written_at:time withdrawn_at:time",
        "hypothesis number",
    ),
    "sessions": _shape(
        "agent session started_at:time last_event_at:time events:int depth:int ended:int",
        "started_at agent session",
    ),
    "session_labels": _shape("agent session stretch:int labels:json", "agent session stretch"),
    "tool_calls": _shape(
        "agent session event at:time depth:int tool role ok:int path command error duration_ms:float "
        "harness model project team",
        "at agent event",
    ),
    "daily_tools": _shape("day:time agent tool calls:int failures:int unknown:int", "day agent tool"),
    "asks": _shape(
        "agent session event at:time evidence_calls:int calls_since_last:int since_user_message:int "
        "tools:json line",
        "at agent event",
    ),
    "reflections": _shape(
        "agent day at:time outcome reason notice delivered_at:time text", "at agent outcome reason notice"
    ),
    "experiments": _shape(
        "agent study name metric unit direction run:int event at:time idea command status kept:int "
        "value:float best:float noise:float repeats:int source supplied:float mismatch:int metrics:json",
        "study run at event",
    ),
    "experiment_steps": _shape(
        "agent study name event at:time step run:int command status value:float ref error", "study at event"
    ),
    "view_version": _shape("version:int", "version"),
}


def _rows(view: str, agent: str | None) -> Select[*tuple[Any, ...]]:
    """An agent's rows include those about the whole fleet."""
    source = table(view, *map(column, SHAPES[view].columns))
    if agent is None or "agent" not in source.c:
        return select(source)
    return select(source).where((source.c.agent == agent) | source.c.agent.is_(None))


def count(connection: Connection, view: str, agent: str | None = None) -> int:
    return connection.execute(select(func.count()).select_from(_rows(view, agent).subquery())).scalar_one()


def batches(
    connection: Connection, view: str, agent: str | None = None
) -> Generator[Sequence[Row[*tuple[Any, ...]]]]:
    """Through a cursor, so memory holds one batch."""
    query = _rows(view, agent).order_by(*map(column, SHAPES[view].order))
    with connection.execute(query.execution_options(yield_per=_BATCH_ROWS)) as result:
        yield from result.partitions()
