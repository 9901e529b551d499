"""The notices that were raised, and when each was delivered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import (
    Connection,
    Index,
    select,
    update,
)

from ..models.decisions import NoticeDelivered, NoticeRaised
from .db import bulk
from .db.columns import numbers, texts
from .tables import projection

notice_rows = projection(
    "notice_rows",
    "id",
    *texts("id kind agent? hypothesis? text"),
    *numbers("position at delivered_at?"),
    *texts("session?"),
)
Index("notice_rows_in_log_order", *notice_rows.c["position", "generation"])


class Mark(NamedTuple):
    """A place among the notices. It is no offset, as offsets change when a lost log is written again."""

    id: str
    at: int


def fold(
    connection: Connection, generation: int, decision: NoticeRaised | NoticeDelivered, position: int
) -> None:
    if isinstance(decision, NoticeRaised):
        about = decision.kind, decision.agent, decision.hypothesis, decision.text
        row = (generation, decision.id, *about, position, decision.at, None, decision.session)
        bulk.upsert(connection, notice_rows, [row], "keep")
    else:
        table = notice_rows
        waiting = (
            table.c.generation == generation,
            table.c.id == decision.notice,
            table.c.delivered_at.is_(None),
        )
        connection.execute(update(table).where(*waiting).values(delivered_at=decision.at))


def raised(connection: Connection, generation: int, notice_ids: Sequence[str]) -> set[str]:
    keys = [(notice_id,) for notice_id in notice_ids]
    return {row[0] for row in bulk.lookup(connection, notice_rows, generation, keys, "t.id")}


def after(connection: Connection, generation: int, mark: Mark | None, most: int) -> list[NoticeRaised]:
    """In the order of the log. If the log has lost the marked notice, its time stands in for it."""
    table = notice_rows
    query = select(table).where(table.c.generation == generation)
    if mark is not None:
        marked = connection.execute(query.where(table.c.id == mark.id, table.c.at == mark.at)).first()
        query = query.where(table.c.position > marked.position if marked else table.c.at >= mark.at)
    rows = connection.execute(query.order_by(table.c.position).limit(most))
    return [NoticeRaised.model_validate(row, from_attributes=True) for row in rows]


def texts_of(connection: Connection, generation: int, notice_ids: Sequence[str]) -> dict[str, str]:
    keys = [(notice_id,) for notice_id in notice_ids]
    return {row[0]: row[1] for row in bulk.lookup(connection, notice_rows, generation, keys, "t.id, t.text")}


def ids_of_kind(connection: Connection, generation: int, kind: str) -> set[str]:
    """An id begins with its kind and a colon, so the key serves as the index."""
    table = notice_rows
    own = table.c.generation == generation, table.c.id > f"{kind}:", table.c.id < f"{kind};"
    return set(connection.scalars(select(table.c.id).where(*own)))


def as_decisions(connection: Connection, generation: int) -> Iterator[NoticeRaised | NoticeDelivered]:
    """What would write these rows again."""
    query = select(notice_rows).where(notice_rows.c.generation == generation).order_by(notice_rows.c.position)
    for row in connection.execute(query).all():
        yield NoticeRaised.model_validate(row, from_attributes=True)
        if row.delivered_at is not None:
            yield NoticeDelivered(id=f"recovered:delivery:{row.position}", at=row.delivered_at, notice=row.id)
