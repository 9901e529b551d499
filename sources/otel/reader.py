"""Files of OpenTelemetry traces and logs in JSON."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from ...models import limits
from ...models.errors import BadInput
from ...models.text.times import HOUR
from ..outcomes import JudgesOutput
from ..reader import Found, Rank, Record
from .envelopes import is_exported_live, is_telemetry
from .harvest import Harvest, Waiting, in_one_line

_PARENTS_MAY_COME_FOR_MS = HOUR


class OtelReader(JudgesOutput):
    """An SDK writes a span when it ends, so a recent call waits for the spans above it."""

    format: ClassVar[str] = "otel"
    names_agents: ClassVar[bool] = True
    max_record_bytes: ClassVar[int] = limits.MAX_LINE_BYTES
    max_nesting: ClassVar[int] = limits.MAX_LINE_NESTING

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        self._harvest = Harvest(agent, now, self.outcomes)
        self._recent = now - _PARENTS_MAY_COME_FOR_MS
        self._may_grow = True
        if memory:
            self._harvest.resume(Waiting.model_validate_json(memory))

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return is_telemetry(record)

    def read(self, record: Record) -> Iterator[Found]:
        faults, self._may_grow = self._harvest.add(record), is_exported_live(record)
        if self.waiting >= limits.MAX_QUEUED_EVENTS:
            yield from self._release(waiting_since=0)  # Those at the edge may have their parents further on.
            if self.waiting >= limits.MAX_QUEUED_EVENTS // 2:
                yield from self._release(waiting_since=None)
        if faults:
            raise BadInput(in_one_line(faults))

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        self._may_grow &= idle_since is None
        return self._release(self._recent if self._may_grow else None)

    def _release(self, waiting_since: int | None) -> list[Found]:
        return [(call, Rank.FIRST_HAND) for call in self._harvest.take(waiting_since)]

    @property
    def waiting(self) -> int:
        return len(self._harvest.calls)

    def remember(self) -> str | None:
        waiting = self._harvest.waiting(self._recent)
        return waiting.model_dump_json() if waiting.links and self._may_grow else None
