"""Files of OpenTelemetry traces and logs in JSON."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from ...models import limits
from ...models.errors import BadInput
from ..reader import Found, Rank, Record
from .envelopes import is_telemetry
from .harvest import Harvest, in_one_line


class OtelReader:
    format: ClassVar[str] = "otel"
    names_agents: ClassVar[bool] = True
    max_record_bytes: ClassVar[int] = limits.MAX_LINE_BYTES
    max_nesting: ClassVar[int] = limits.MAX_LINE_NESTING

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        self._harvest = Harvest(agent, now)

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return is_telemetry(record)

    def read(self, record: Record) -> Iterator[Found]:
        faults = self._harvest.add(record)
        if len(self._harvest) >= limits.MAX_QUEUED_EVENTS:
            yield from self.pause(None)
        if faults:
            raise BadInput(in_one_line(faults))

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        return [(call, Rank.FIRST_HAND) for call in self._harvest.take()]

    @property
    def waiting(self) -> int:
        return 0

    def remember(self) -> str | None:
        return None
