"""Lists of sessions: all of them, and those behind a rate."""

from collections.abc import Sequence

import orjson

from ...models.errors import BadInput, NotFound
from ...models.hypotheses.wording import rate_words_of
from ...models.text.json_object import Json
from ...projections.queries import browsing, session_lists, timelines
from ...projections.queries.browsing import PAGE_ROWS
from ...projections.queries.pages import AnyRow
from .periods import asked_period
from .view import Viewing

_SUGGESTED_FROM, _MOST_SUGGESTED = 1000, 200


def violations_column(view: Viewing) -> str:
    """A bound reader sees no hypothesis about the fleet, so none of those counts."""
    return "own_violations" if view.bound else "violations"


def sessions(view: Viewing) -> Json:
    filters, violations = view.filters, violations_column(view)
    name, has_value, value = (part.strip() for part in (filters.label or "").partition("="))
    if filters.label and not name:
        raise BadInput("label: expected NAME=VALUE, or NAME for any value")
    labels: list[tuple[str, str | None]] = [(name, value if has_value else None)] if name else []
    labels += [("project", filters.project)] if filters.project else []
    least = {"failures": filters.failures, violations: filters.violations, "tokens": filters.tokens}
    asked = session_lists.Asked(
        view.agent,
        asked_period(view),
        (filters.q or "").strip().partition("…")[0],  # As a list shortens it.
        labels,
        {column: count for column, count in least.items() if count},
    )
    shown_label = name if name not in ("", "project") else "model"
    older, more = None, False
    if filters.sort is None:
        rows, older = session_lists.newest(*view.snapshot, asked, filters.before)
    else:
        columns = {"violations": violations, "project": "label:project", "label": f"label:{shown_label}"}
        by, skip = columns.get(filters.sort, filters.sort), (filters.page - 1) * PAGE_ROWS
        rows = session_lists.in_order(*view.snapshot, asked, by, skip)
        more = len(rows) > PAGE_ROWS
    return {
        "rows": described(view, rows[:PAGE_ROWS]),
        "older": older,
        "more": more,
        "shown_label": shown_label,
        "any_events": bool(rows or browsing.agents(*view.snapshot, view.agent)),
        **_suggestions(view),
    }


def described(view: Viewing, rows: Sequence[AnyRow]) -> list[Json]:
    """The sessions that these rows name, in their order."""
    found = timelines.described(*view.snapshot, [(row.agent, row.session) for row in rows])
    return [with_visible_totals(view, found[row.agent, row.session]) for row in rows]


def with_visible_totals(view: Viewing, session: Json) -> Json:
    labels = orjson.loads(session["labels"] or "{}")
    return session | {"labels": labels, "violations": session[violations_column(view)]}


def _suggestions(view: Viewing) -> Json:
    recent = session_lists.recent_labels(*view.snapshot, view.agent, _SUGGESTED_FROM)
    pairs = sorted({pair for labels in recent for pair in orjson.loads(labels).items()})
    return {
        "projects": [value for name, value in pairs if name == "project"][:_MOST_SUGGESTED],
        "labels": [f"{name}={value}" for name, value in pairs if name != "project"][:_MOST_SUGGESTED],
    }


def measured(view: Viewing) -> Json:
    """The sessions that make up a rate, or one point of its chart."""
    filters, period = view.filters, asked_period(view)
    hypothesis = view.hypothesis(filters.hypothesis or "")
    number = filters.revision or hypothesis.current.number
    revision = next((each for each in hypothesis.revisions if each.number == number), None)
    if revision is None or (view.bound and not view.covers(revision.terms)):
        raise NotFound(f"{hypothesis.id} has no revision {number}")
    agent, skip = revision.terms.agent or view.agent, (filters.page - 1) * PAGE_ROWS
    rows = session_lists.measured(*view.snapshot, revision.key, agent, period, skip)
    shown = rows[:PAGE_ROWS]
    unit, hit = rate_words_of(revision.terms)
    return {
        "revision": revision,
        "unit": unit,
        "hit": hit,
        "period": period,
        "rows": [
            session | {"started_at": row.started_at, "trials": row.trials, "hits": row.hits}
            for row, session in zip(shown, described(view, shown), strict=True)
        ],
        "more": len(rows) > PAGE_ROWS,
    }
