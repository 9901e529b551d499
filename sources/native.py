"""Probanda's own events, version 1."""

from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar, get_args

from pydantic import ValidationError

from ..models import limits
from ..models.errors import BadInput
from ..models.events import Event, event_from
from ..models.masking import redact
from .fields import as_text
from .reader import Found, Rank, Record, refuse_future

_TYPES: dict[str, type[Event]] = {kind.model_fields["type"].default: kind for kind in get_args(Event)}


class NativeReader:
    format: ClassVar[str] = "native"
    names_agents: ClassVar[bool] = True
    max_record_bytes: ClassVar[int] = limits.MAX_EVENT_BYTES
    max_nesting: ClassVar[int] = limits.MAX_EVENT_NESTING

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        self._agent = agent
        self._now = now

    @classmethod
    def recognises(cls, record: Record) -> bool:
        """Loose enough that a file of faulty events has its faults named, and is not skipped."""
        if as_text(record.get("type")) in _TYPES:
            return not record.keys().isdisjoint(("at", "agent", "tool", "subject"))
        return record.keys() >= {"id", "at"} and not record.keys().isdisjoint(("agent", "tool"))

    def read(self, record: Record) -> Iterable[Found]:
        if record.get("agent") is None:
            if self._agent is None:
                raise BadInput("agent: missing; add it, or name one for the whole file with --agent")
            record = {**record, "agent": self._agent}
        event = _event(record)
        refuse_future("at", event.at, self._now)
        return ((redact(event), Rank.FIRST_HAND),)

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        return ()

    @property
    def waiting(self) -> int:
        return 0

    def remember(self) -> str | None:
        return None


def _event(record: Record) -> Event:
    if kind := _TYPES.get(as_text(record.get("type"))):
        with suppress(ValidationError):  # The slower reading below either accepts it or explains it.
            return kind.model_validate(record)
    return event_from(record)
