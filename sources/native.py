"""Probanda's own events, version 1."""

from collections.abc import Iterable
from typing import ClassVar, get_args

from ..models import limits
from ..models.engine.admission import admit
from ..models.errors import BadInput
from ..models.events import Event
from ..models.masking import redact
from .claiming import with_claims
from .fields import as_text
from .reader import Found, Rank, Record

_TYPES = {kind.model_fields["type"].default for kind in get_args(Event)}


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
        if record.get("agent") is None and self._agent is None:
            raise BadInput("agent: missing; add it, or name one for the whole file with --agent")
        event = redact(admit(record, self._now, self._agent))
        return [(each, Rank.FIRST_HAND) for each in with_claims(event, record)]

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        return ()

    @property
    def waiting(self) -> int:
        return 0

    def remember(self) -> str | None:
        return None
