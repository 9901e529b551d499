"""Causes of failure, as discovery tells them apart, and the calls that failed with one."""

from collections import defaultdict
from collections.abc import Sequence

from ...models.discovery.causes import even_families, shared_lines
from ...models.text.json_object import Json
from ...models.text.times import DAY
from ...projections.queries import browsing, facts
from ...projections.queries import causes as queries
from ...projections.queries.pages import AnyRow
from .periods import FIRST_REAL_TIME, Period, days_shown
from .view import Viewing

NO_MESSAGE = "(none)"
"""In an address, the cause of calls that failed without a word."""
MOST_CAUSES = 2000


def ranked_causes(view: Viewing, period: Period) -> list[Json]:
    """The commonest first. Those that differ in one word, such as a customer's name, share a row."""
    by_tool: defaultdict[str, dict[str, AnyRow]] = defaultdict(dict)
    for row in queries.commonest(*view.snapshot, _asked(view, period), MOST_CAUSES):
        by_tool[row.tool][row.cause] = row
    ranked: list[Json] = []
    for tool, causes in by_tool.items():
        families = even_families({cause: row.failures for cause, row in causes.items()})
        for shared, variants in sorted(families.items(), key=lambda each: (-len(each[1]), each[0])):
            if causes.keys() >= set(variants):  # A cause is in one row only.
                rows = [causes.pop(cause) for cause in (shared, *variants) if cause in causes]
                ranked.append(_row(tool, shared, rows))
        ranked += [_row(tool, cause, [row]) for cause, row in causes.items()]
    return sorted(ranked, key=lambda row: (-row["failures"], row["tool"], row["cause"]))


def _row(tool: str, cause: str, rows: Sequence[AnyRow]) -> Json:
    return {
        "tool": tool,
        "cause": cause,
        "name": cause or NO_MESSAGE,
        "variants": len(rows),
        "failures": sum(row.failures for row in rows),
        "last_day": max(row.last_day for row in rows),
    }


def _asked(view: Viewing, period: Period) -> queries.Asked:
    return queries.Asked(view.agent, view.filters.tool, *period)


def failures(view: Viewing) -> Json:
    """One cause's calls, or with none named, all causes."""
    filters, (period, shown) = view.filters, days_shown(view)
    if filters.cause is None:
        days = browsing.days_in(*view.snapshot, view.agent, filters.tool, period)
        causes = view.page_of(ranked_causes(view, period), browsing.PAGE_ROWS)
        return {"period": shown, "cause": None, "causes": causes, "total": sum(day.failures for day in days)}
    asked, cause = _asked(view, period), "" if filters.cause == NO_MESSAGE else filters.cause
    wanted = [cause]
    if filters.alike:
        found = {row.cause for row in queries.commonest(*view.snapshot, asked, MOST_CAUSES)}
        wanted += sorted(each for each in found if cause in shared_lines(each))
    days = queries.daily(*view.snapshot, asked, wanted)
    total = sum(count for _, count in days)
    return {
        "period": shown,
        "cause": cause,
        "total": total,
        "days": [{"day": day, "failures": count} for day, count in days if day >= FIRST_REAL_TIME],
        "listed": _calls(view, asked, wanted, days, total),
    }


def _calls(
    view: Viewing, asked: queries.Asked, causes: list[str], days: Sequence[tuple[int, int]], total: int
) -> Json:
    """The newest first. The days' counts say where a page lies, so a late one costs what the first does."""
    size = browsing.PAGE_ROWS
    pages = max(1, -(-total // size))
    number = min(view.filters.page, pages)
    skip, passed, spanned = (number - 1) * size, 0, list[int]()
    for day, count in reversed(days):
        if not spanned and count <= skip:
            skip -= count
        elif passed < skip + size:
            spanned.append(day)
            passed += count
    rows: Sequence[AnyRow] = []
    if spanned:
        within = asked._replace(since=spanned[-1], until=spanned[0] + DAY)
        rows = queries.calls(*view.snapshot, within, causes, skip, size)
    events = facts.events(*view.snapshot, [(row.agent, row.event) for row in rows])
    calls = [{"at": row.at, "event": event} for row in rows if (event := events.get((row.agent, row.event)))]
    expired = min(size, total - (number - 1) * size) - len(calls)
    return {"rows": calls, "number": number, "pages": pages, "expired": expired}
