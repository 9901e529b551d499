"""Tools by failure rate, and one tool's causes of failure."""

from ...models.text.json_object import Json
from ...models.text.times import DAY
from ...projections.queries import browsing, session_lists
from .causes import ranked_causes
from .periods import FIRST_REAL_TIME, NO_END, Period, days_shown
from .view import Viewing

FEW_CALLS = 20  # A rate from fewer known outcomes says little, and is ranked after the rest.
_TOP_CAUSES = 5


def ranked_tools(view: Viewing, period: Period | None = None) -> list[Json]:
    rows: list[Json] = [
        {"tool": tool, "calls": calls, "failures": failures, "unknown": unknown, "few": known < FEW_CALLS}
        | {"rate": failures / known if known else None}
        for tool, calls, failures, unknown in browsing.tools_in(*view.snapshot, view.agent, period)
        for known in [calls - unknown]
    ]
    return sorted(rows, key=lambda row: (row["few"], -(row["rate"] or 0), -row["calls"], row["tool"]))


def tools(view: Viewing) -> Json:
    tool, (period, shown) = view.filters.tool, days_shown(view)
    days = [
        {"day": day, "calls": calls, "failures": failures, "unknown": unknown}
        for day, calls, failures, unknown in browsing.days_in(*view.snapshot, view.agent, tool, period)
    ]
    causes = ranked_causes(view, period)
    return {
        "period": shown,
        "totals": {name: sum(day[name] for day in days) for name in ("calls", "failures", "unknown")},
        "days": [day for day in days if day["day"] >= FIRST_REAL_TIME],
        "undated": sum(day["calls"] for day in days if day["day"] < FIRST_REAL_TIME),
        "untimed": session_lists.count_untimed(*view.snapshot, view.agent, period),
        "listed": None if tool else view.page_of(ranked_tools(view, period), browsing.PAGE_ROWS),
        "causes": view.page_of(causes, browsing.PAGE_ROWS) if tool else {"rows": causes[:_TOP_CAUSES]},
        "more_causes": not tool and len(causes) > _TOP_CAUSES,
        "neighbours": _neighbours(view, period) if shown["is_a_day"] else None,
        "any_events": bool(browsing.agents(*view.snapshot, view.agent)),
        "few_calls": FEW_CALLS,
    }


def _neighbours(view: Viewing, day: Period) -> list[int | None]:
    """The nearest days with calls."""
    return [
        browsing.day_with_calls(*view.snapshot, view.agent, FIRST_REAL_TIME, day.since, latest=True),
        browsing.day_with_calls(*view.snapshot, view.agent, day.since + DAY, NO_END, latest=False),
    ]
