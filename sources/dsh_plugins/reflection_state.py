"""reflection-state.json: how far dsh-agent-reflection had come."""

from collections.abc import Iterable
from datetime import date
from typing import ClassVar

from ...models.errors import BadInput
from ...models.times import format_time
from ..fields import as_text, whole_number
from ..reader import Found, Record, time_in
from .base import Belonging, PluginReader, ReflectionState


class ReflectionStateReader(PluginReader):
    format: ClassVar[str] = "dsh-reflection-state"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.keys() >= {"lastTriggerDate", "triggerCount"}

    def read(self, record: Record) -> Iterable[Found]:
        count = whole_number(record.get("triggerCount"))
        if count is None or not 0 <= count <= 1_000_000:
            raise BadInput("triggerCount: expected a whole number from 0 to 1,000,000")
        day = record.get("lastTriggerDate")
        if day is None and record.get("lastTriggerAt") is not None:  # Changing the time cleared the date.
            day = format_time(time_in(record, "lastTriggerAt", self.now))[:10]
        self.belongings.append(
            Belonging(self.agent, ReflectionState(None if day is None else _date(day), count))
        )
        return ()


def _date(value: object) -> date:
    try:
        if (day := date.fromisoformat(as_text(value).strip())).year > 1970:
            return day
    except ValueError:
        pass
    raise BadInput("lastTriggerDate: expected a date such as 2026-03-02")
