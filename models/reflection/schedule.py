"""When a daily reflection is wanted, and the local days and times that this comes to."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import Field

from ..events import Name
from ..hypotheses.hypothesis import Frozen
from ..probes.base import Duration, Parameters
from ..text.times import MINUTE, SECOND

Hour = Annotated[int, Field(ge=0, le=23)]
Minute = Annotated[int, Field(ge=0, le=59)]

_ONE_DAY = timedelta(days=1)


class Schedule(Frozen):
    enabled: bool
    hour: Hour
    minute: Minute
    time_zone: Name


class ReflectionConfig(Parameters):
    """The `[reflection]` table of the configuration."""

    enabled: bool = True
    """False stops every agent's reminder, whatever its own settings."""
    tag: Name = "[Daily reflection]"
    quiet_ms: Duration = 5 * MINUTE
    """The talk has stopped once the user has been silent for this long."""
    hour: Hour = 0
    minute: Minute = 0
    time_zone: Name | None = None
    """None: this machine's. With `hour` and `minute`, what an agent starts with."""


def local_day(at: int, zone: tzinfo) -> date:
    return datetime.fromtimestamp(at // SECOND, zone).date()


def _instant(day: date, clock: time, zone: tzinfo) -> int:
    """A time that occurs twice means the first. One that the clocks skip moves on by the gap."""
    return int(datetime.combine(day, clock, zone).timestamp()) * SECOND


def start_of(day: date, zone: tzinfo) -> int:
    return _instant(day, time(), zone)


def end_of(day: date, zone: tzinfo) -> int:
    return start_of(day + _ONE_DAY, zone) - 1


def next_slot(schedule: Schedule, after: int, zone: tzinfo) -> int:
    """The first time of the reminder that is later than `after`."""
    day, clock = local_day(after, zone) - _ONE_DAY, time(schedule.hour, schedule.minute)
    while (slot := _instant(day, clock, zone)) <= after:
        day += _ONE_DAY
    return slot
