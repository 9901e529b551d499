"""The stretch of time that a page's tables and chart all cover."""

import re
from typing import NamedTuple

from ...models.errors import BadInput
from ...models.text.json_object import Json
from ...models.text.times import DAY, format_time, parse_moment
from ...projections.queries import browsing
from .view import Viewing

FIRST_REAL_TIME = 365 * DAY  # Logs that record no time count from the start of 1970.
NO_END = 2**62
_MOST_DAYS = 365


class Period(NamedTuple):
    since: int = 0
    until: int = NO_END
    """The first moment after it."""


def date_of(at: int) -> str:
    return format_time(at)[:10]


def asked_period(view: Viewing) -> Period:
    """From `since` and `until`. A date stands for the whole of its day."""
    since, until = view.filters.since, view.filters.until
    start, stop = _moment(view, "since", since) or 0, _moment(view, "until", until)
    if stop is not None and re.fullmatch(r"\s*\d{4}-\d\d-\d\d\s*", until or ""):
        stop += DAY
    if stop is not None and stop <= start:
        raise BadInput(f"until: {until} is not after the start of the period")
    return Period(start, NO_END if stop is None else stop)


def _moment(view: Viewing, name: str, text: str | None) -> int | None:
    try:
        return parse_moment(text, view.now) if text else None
    except ValueError:
        raise BadInput(f"{name}: expected a date such as 2026-03-02, or a time with its zone") from None


def last_days(view: Viewing, agent: str | None) -> Period:
    """`days` count back from the newest event, so that imported history is not an empty page."""
    if not view.filters.days:
        return Period()
    latest = max((each.last_at for each in browsing.agents(*view.snapshot, agent)), default=view.now)
    return Period(max(0, latest - latest % DAY - (view.filters.days - 1) * DAY))


def days_shown(view: Viewing) -> tuple[Period, Json]:
    """Whole days, by default all that have calls up to a year of them, and what a page says of them."""
    filters = view.filters
    first, last = (
        browsing.day_with_calls(*view.snapshot, view.agent, FIRST_REAL_TIME, NO_END, latest=latest)
        for latest in (False, True)
    )
    is_cut = False
    if filters.since or filters.until:
        since, until = asked_period(view)
        period = Period(since - since % DAY, min(NO_END, until + -until % DAY))
    elif filters.days:
        period = last_days(view, view.agent)
    else:
        is_cut = first is not None and last is not None and last - first >= _MOST_DAYS * DAY
        period = Period((last or 0) - (_MOST_DAYS - 1) * DAY if is_cut else 0)
    start = (
        period.since if filters.since and period.since >= FIRST_REAL_TIME else max(period.since, first or 0)
    )
    stop = period.until - DAY if filters.until and period.until < NO_END else max(start, last or 0)
    shown: Json = {"first": min(start, stop), "last": stop, "is_cut": is_cut, "earliest": first}
    return period, shown | {
        "is_dated": stop >= FIRST_REAL_TIME,
        "is_a_day": period.until - period.since == DAY,
    }
