"""reflection-state.json: how far dsh-agent-reflection had come."""

from collections.abc import Iterable
from datetime import date
from typing import Annotated, ClassVar

from pydantic import Field, TypeAdapter, ValidationError

from ...models.errors import BadInput
from ...models.text.times import format_time
from ..fields import as_text
from ..reader import Found, Record, time_in
from .base import Belonging, PluginReader, ReflectionState

_COUNT = TypeAdapter[int](Annotated[int, Field(ge=0, le=1_000_000)])


class ReflectionStateReader(PluginReader):
    format: ClassVar[str] = "dsh-reflection-state"

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return record.keys() >= {"lastTriggerDate", "triggerCount"}

    def read(self, record: Record) -> Iterable[Found]:
        try:
            count = _COUNT.validate_python(record.get("triggerCount"))
        except ValidationError:
            raise BadInput("triggerCount: expected a whole number from 0 to 1,000,000") from None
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
