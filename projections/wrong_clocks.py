"""The sessions in which an event was dated ahead of its true time."""

from sqlalchemy import Connection, func, select

from .changes import Changes
from .db import bulk
from .db.columns import merged, numbers, texts
from .tables import projection

wrong_clock_rows = projection(
    "wrong_clock_rows",
    "agent session",
    *texts("agent session"),
    *merged("greatest", numbers("dated ahead_ms")),
)


def write(connection: Connection, generation: int, changes: Changes) -> None:
    found: dict[tuple[str, str], tuple[int, int]] = {}
    for segment in changes.observed.segments:
        seen = segment.events[0]
        if not segment.is_end and (seen.rewinds or seen.is_redated):
            dated = seen.event.at if seen.is_redated else seen.previous_at or 0
            latest, furthest = found.get(seen.session, (0, 0))
            found[seen.session] = max(latest, dated), max(furthest, dated - seen.at)
    bulk.upsert(connection, wrong_clock_rows, [(generation, *key, *row) for key, row in found.items()], "add")


def by_agent(connection: Connection, generation: int) -> list[tuple[str, str, int, int, int]]:
    """Each agent, its latest such session, the wrong date, its lead, and the count of such sessions."""
    rows = wrong_clock_rows.c
    ranked = (
        select(
            *rows["agent", "session", "dated", "ahead_ms"],
            func.count().over(partition_by=rows.agent).label("sessions"),
            func.row_number()
            .over(partition_by=rows.agent, order_by=(-rows.dated, rows.session))
            .label("rank"),
        )
        .where(rows.generation == generation)
        .subquery()
    )
    latest = select(*list(ranked.c)[:-1]).where(ranked.c.rank == 1).order_by(-ranked.c.dated, ranked.c.agent)
    return [tuple(row) for row in connection.execute(latest)]
