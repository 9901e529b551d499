"""What every reader of a log format provides."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, ClassVar, Protocol

from ..models import limits
from ..models.errors import BadInput
from ..models.events import Event
from ..models.text.times import format_duration, format_time, parse_time

Record = dict[str, Any]


class Rank(IntEnum):
    """When several files tell of one event, the lowest rank is kept."""

    FIRST_HAND = 0
    MIRRORED = 1  # Copied into another session's file, often with less detail.
    UNANSWERED = 2


Found = tuple[Event, Rank]


class Reader(Protocol):
    """Turns the JSON records of one file into events that are safe to log: metadata only, secrets masked.

    Its only I/O is `repositories.project_at`, and every string that it is given is already storable.
    """

    format: ClassVar[str]
    """The format's name, which for a harness is also the default agent."""
    names_agents: ClassVar[bool]
    """Whether the records say who acted. If not, the importer chooses, and a session belongs to one agent."""
    max_record_bytes: ClassVar[int]
    max_nesting: ClassVar[int]

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        """`memory` is what `remember` returned when the file was last read."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        """Whether this record shows that its file has this format."""
        ...

    def read(self, record: Record) -> Iterable[Found]:
        """The events that this record completes. Raises BadInput for a record that cannot be used."""
        ...

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        """At the file's present end: the events that were waiting their turn behind an open call.

        Open calls are given up too if the last record is older than `idle_since`.
        """
        ...

    @property
    def waiting(self) -> int:
        """How many calls are held back until their result is written."""
        ...

    def remember(self) -> str | None:
        """What the next run needs in order to go on from here. It is stored, so it holds metadata only."""
        ...


def refuse_future(field: str, at: int, now: int) -> None:
    if at > now + limits.MAX_FUTURE_MS:
        margin = format_duration(limits.MAX_FUTURE_MS)
        raise BadInput(f"{field}: {format_time(at)} is more than {margin} in the future")


def time_in(record: Record, field: str, now: int) -> int:
    if record.get(field) is None:
        raise BadInput(f"{field}: missing")
    try:
        at = parse_time(record[field])
    except ValueError as error:
        raise BadInput(f"{field}: {error}") from None
    refuse_future(field, at, now)
    return at
