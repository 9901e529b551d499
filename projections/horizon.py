"""The time before which a generation's detail may have expired."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from .db import bulk
from .db.columns import merged, numbers
from .db.views import LIVE, View
from .tables import projection

horizon_rows = projection("horizon_rows", "", *merged("greatest", numbers("before_at swept")))

VIEWS = {
    "retention": View(
        f"SELECT TIME(before_at) AS detail_expired_before FROM horizon_rows WHERE generation = {LIVE}",
        columns="detail_expired_before:time",
        order="detail_expired_before",
    )
}

_MARK = select(*horizon_rows.c["before_at", "swept"]).where(horizon_rows.c.generation == bindparam("number"))


class Mark(NamedTuple):
    before: int
    swept: int
    """What `before` was when all the states were last looked through."""


def read(connection: Connection, generation: int) -> Mark | None:
    row = connection.execute(_MARK, {"number": generation}).first()
    return None if row is None else Mark(*row)


def expired_before(connection: Connection, generation: int) -> int | None:
    """None if everything was kept. It moves before any row goes, so all detail from then on is whole."""
    return mark.before if (mark := read(connection, generation)) else None


def whole_since(connection: Connection, *generations: int) -> int:
    """From when all of these hold their detail."""
    return max(expired_before(connection, generation) or 0 for generation in generations)


def advance(connection: Connection, generation: int, before: int, swept: int = 0) -> None:
    bulk.upsert(connection, horizon_rows, [(generation, before, swept)], "add")
