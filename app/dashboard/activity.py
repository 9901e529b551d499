"""Tools, ask readouts and reflections."""

from ...models.text.json_object import Json
from ...models.text.times import DAY
from ...projections import reflections as reflection
from ...projections.queries import browsing
from ..http.access import Caller
from .view import Viewing

CHART_DAYS = 14
FEW_CALLS = 20  # A rate from fewer known outcomes says little, and is ranked after the rest.


def ranked_tools(view: Viewing, day: int | None = None) -> list[Json]:
    rows: list[Json] = [
        {"tool": tool, "calls": calls, "failures": failures, "unknown": unknown, "few": known < FEW_CALLS}
        | {"rate": failures / known if known else None}
        for tool, calls, failures, unknown in browsing.tools_since(*view.snapshot, view.agent, day)
        for known in [calls - unknown]
    ]
    return sorted(rows, key=lambda row: (row["few"], -(row["rate"] or 0), -row["calls"], row["tool"]))


def tools(view: Viewing) -> Json:
    """Days count back from the newest event, so that imported history is not an empty chart."""
    agents = browsing.agents(*view.snapshot, view.agent)
    latest = max((each.last_at for each in agents), default=view.now)
    days = view.filters.days or CHART_DAYS
    first_day = latest - latest % DAY - (days - 1) * DAY
    daily = browsing.days_since(*view.snapshot, view.agent, view.filters.tool, first_day)
    points = [row._asdict() for row in daily]  # pyright: ignore[reportPrivateUsage]
    return {
        "listed": view.page_of(
            ranked_tools(view, first_day if view.filters.recent else None), browsing.PAGE_ROWS
        ),
        "chart": {"kind": "days", "points": points, "from": first_day, "days": days},
        "latest": latest,
        "any_events": bool(agents),
        "few_calls": FEW_CALLS,
    }


def asks(view: Viewing) -> Json:
    agents = browsing.agents(*view.snapshot, view.agent)
    total, blind = sum(each.asks for each in agents), sum(each.blind_asks for each in agents)
    if view.filters.blind and not blind:
        return {"rows": [], "older": None, "total": total, "blind": 0}
    page = browsing.asks(*view.snapshot, view.agent, view.filters.blind, view.filters.before)
    return {**page._asdict(), "total": total, "blind": blind}


def reflections(view: Viewing, caller: Caller) -> Json:
    states = [
        each
        for each in reflection.states(*view.snapshot)
        if each.schedule and view.agent in (None, each.agent)
    ]
    page = browsing.reminders(*view.snapshot, view.agent, view.filters.before)
    return {
        **page._asdict(),
        "schedules": view.page_of(states, 10),
        "switched_on": caller.app.config.reflection.enabled,
    }
