"""The stretches of each partition whose events have expired. They follow each other from offset 0."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from ..db import bulk
from ..db.columns import numbers, texts
from ..tables import projection

expired_pages = projection(
    "expired_pages", "part stop", *numbers("part start stop high_at"), *texts("placings")
)

_own = expired_pages.c


class Page(NamedTuple):
    start: int
    stop: int
    high_at: int
    placings: str


def _of(generation: int, part: int) -> tuple[ColumnElement[bool], ...]:
    return _own.generation == generation, _own.part == part


def add(connection: Connection, generation: int, part: int, page: Page) -> None:
    bulk.insert(connection, expired_pages, [(generation, part, *page)])


def expired_to(connection: Connection, generation: int, part: int) -> int:
    return connection.scalar(select(func.max(_own.stop)).where(*_of(generation, part))) or 0


def between(connection: Connection, generation: int, part: int, start: int, stop: int) -> list[Page]:
    """Those with any of these offsets, in order."""
    last = connection.scalar(select(func.min(_own.stop)).where(*_of(generation, part), _own.stop >= stop))
    query = select(*_own["start", "stop", "high_at", "placings"]).where(
        *_of(generation, part), _own.stop > start
    )
    query = query.where(_own.stop <= (last or stop)).order_by(_own.stop)
    return [Page(*row) for row in connection.execute(query)]


def first_since(connection: Connection, generation: int, part: int, since: int) -> int | None:
    """The start of the first page with an event as late as this."""
    query = select(_own.start).where(*_of(generation, part), _own.high_at >= since)
    return connection.scalar(query.order_by(_own.stop).limit(1))
