"""Tools, ask readouts, reflections and experiments."""

from ...models.errors import NotFound
from ...models.text.json_object import Json
from ...models.text.times import DAY
from ...projections import reflections as reflection
from ...projections.queries import browsing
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


def reflections(view: Viewing) -> Json:
    states = [
        each
        for each in reflection.states(*view.snapshot)
        if each.schedule and view.agent in (None, each.agent)
    ]
    page = browsing.reminders(*view.snapshot, view.agent, view.filters.before)
    return {**page._asdict(), "schedules": view.page_of(states, 10)}


def experiments(view: Viewing) -> Json:
    number = view.filters.page
    rows = browsing.studies(*view.snapshot, view.agent, (number - 1) * browsing.PAGE_ROWS)
    return {"rows": rows[: browsing.PAGE_ROWS], "number": number, "more": len(rows) > browsing.PAGE_ROWS}


def study(view: Viewing) -> Json:
    name = view.filters.study or ""
    if not (steps := browsing.results(*view.snapshot, view.agent, name)):
        raise NotFound(f"there is no study {name[:80]!r}")
    results, better = [each for each in steps if each.step == "log"], {"lower": min, "higher": max}
    points, best = list[Json](), None
    for number, each in enumerate(results, 1):
        if each.kept and each.value is not None:
            best = each.value if best is None else better[each.direction](best, each.value)
        run = number if each.number is None else each.number
        points.append({"run": run, "value": each.value, "kept": bool(each.kept), "best": best})
    return {
        "off_scale": _mark_off_scale(points),
        "study": steps[0],
        "best": best,
        "first": next((each.value for each in results if each.value is not None), None),
        "kept": sum(each.kept for each in results),
        "chart": {"kind": "study", "points": points, "unit": steps[0].unit},
        "listed": view.page_of(results[::-1], browsing.PAGE_ROWS),
    }


def _mark_off_scale(points: list[Json]) -> int:
    """One wild run would flatten the line of gains, so those far from every kept value are not drawn."""
    kept = [point["value"] for point in points if point["kept"] and point["value"] is not None]
    if not kept or not (reach := 2 * (max(kept) - min(kept))):
        return 0
    low, high = min(kept) - reach, max(kept) + reach
    far = [point for point in points if point["value"] is not None and not low <= point["value"] <= high]
    for point in far:
        point["far"] = True
    return len(far)
