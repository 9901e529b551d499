"""One session as a timeline, and the places that one can jump to in it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import orjson

from ...models.discovery.causes import cause_of
from ...models.errors import NotFound
from ...models.events import Event, ToolCall
from ...models.hypotheses.hypothesis import Revision
from ...models.probes.burst import PlanBeforeAction
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import facts, timelines
from ...projections.queries.pages import AnyRow
from .causes import NO_MESSAGE
from .periods import NO_END, asked_period
from .sessions import with_visible_totals
from .subagents import MOST_SUBAGENTS, parent_of, subagents_of
from .view import Viewing

PAGE_EVENTS = 150
_LEAD_IN = 50  # Events shown before the one that a link points to.
_BURST_GAP_MS = PlanBeforeAction().burst_gap_ms


@dataclass
class _Timeline:
    view: Viewing
    session: Json
    spans: Sequence[AnyRow]

    def read(self, position: int, most: int, *, backwards: bool = False) -> list[AnyRow]:
        connection = self.view.snapshot.connection
        return timelines.events_from(connection, self.spans, position, most, backwards=backwards)

    def failure(self, position: int, *, backwards: bool = False) -> str | None:
        if not self.session["failures"]:
            return None
        connection = self.view.snapshot.connection
        rows = timelines.events_from(connection, self.spans, position, 1, backwards=backwards, failed=True)
        return rows[0].id if rows else None

    def violation(self, position: int, at: int) -> str | None:
        """The first from this place on, of the hypothesis that is asked for or of any."""
        wanted = self.view.filters.hypothesis
        keys = [key for key, (each, _) in self.revisions.items() if wanted in (None, each.hypothesis)]
        if not self.session["violations"] or not keys:
            return None
        agent, name, last_at = (self.session[each] for each in ("agent", "session", "last_at"))
        events = timelines.violating_events(*self.view.snapshot, agent, name, keys, (at, last_at))
        places = timelines.places_of(*self.view.snapshot, agent, events)
        later = [(place.position, event) for event, place in places.items() if place.position >= position]
        return min(later)[1] if later else None

    @cached_property
    def revisions(self) -> dict[str, tuple[Revision, bool]]:
        """Those that the reader may see, and whether each is the current one."""
        view = self.view
        return {
            revision.key: (revision, revision == hypothesis.current)
            for hypothesis in hypothesis_store.hypotheses(*view.snapshot)
            for revision in hypothesis.revisions
            if view.covers(revision.terms) and (not view.bound or view.covers(hypothesis.terms))
        }

    def place_of(self, event: str | None) -> timelines.Place | None:
        found = timelines.places_of(*self.view.snapshot, self.session["agent"], [event] if event else [])
        return next((place for place in found.values() if place.session == self.session["session"]), None)

    def wanted(self) -> str | None:
        """The event that the address points to. `to` leads on from `event`, or from the start."""
        filters = self.view.filters
        if filters.to in (None, "end"):
            return filters.event
        start = self.place_of(filters.event)
        position = start.position if start else 0
        if filters.to == "violation":
            since = start.at if start else max(self.session["first_at"], asked_period(self.view).since)
            return self.violation(position, since) or filters.event
        return self.failure(position, backwards=filters.to == "previous-failure") or filters.event

    def window(self, position: int | None) -> list[AnyRow]:
        filters = self.view.filters
        if filters.end is not None or filters.to == "end":
            return self.read(filters.end or NO_END, PAGE_EVENTS, backwards=True)[::-1]
        if position is None:
            return self.read(filters.start or 0, PAGE_EVENTS)
        before = self.read(position, PAGE_EVENTS, backwards=True)
        after = self.read(position, PAGE_EVENTS - min(len(before), _LEAD_IN))
        return [*reversed(before[: PAGE_EVENTS - len(after)]), *after]

    def evidence(self, rows: Sequence[AnyRow]) -> dict[str, list[Json]]:
        """By event. What was found when the session ended stands at the event before."""
        snapshot, agent, shown = self.view.snapshot, self.session["agent"], {row.id for row in rows}
        found = timelines.evidence_at(*snapshot, agent, self.session["session"], list(self.revisions), rows)
        others = timelines.places_of(*snapshot, agent, {row.event for row in found} - shown)
        ends = {event: _at_or_before(rows, place.position) for event, place in others.items() if place.is_end}
        pieces: defaultdict[str, list[Json]] = defaultdict(list)
        for row in found:
            revision, is_current = self.revisions[row.revision]
            pieces[end.id if (end := ends.get(row.event)) else row.event].append(
                {
                    "revision": revision,
                    "is_current": is_current,
                    "supports": row.verdict == revision.terms.supporting_verdict,
                    "violated": row.verdict == "violated",
                    "summary": orjson.loads(row.detail).get("summary", ""),
                }
            )
        return pieces


def _at_or_before(rows: Sequence[AnyRow], position: int) -> AnyRow | None:
    return next((row for row in reversed(rows) if row.position <= position), None)


def session(view: Viewing) -> Json:
    agent, name = view.agent or "", view.filters.session or ""
    if not (found := timelines.described(*view.snapshot, [(agent, name)])):
        raise NotFound(f"there is no session {name[:80]!r} of the agent {agent[:80]!r}")
    own = with_visible_totals(view, found[agent, name])
    timeline = _Timeline(view, own, timelines.stretches(*view.snapshot, agent, name))
    wanted = timeline.wanted()
    position = place.position if (place := timeline.place_of(wanted)) else None
    rows = timeline.window(position)
    chosen = _at_or_before(rows, NO_END if view.filters.to == "end" else -1 if position is None else position)
    evidence, subagents = timeline.evidence(rows), subagents_of(view, agent, name)
    events = facts.events(*view.snapshot, [(agent, row.id) for row in rows])
    started = {each["delegation"].call.id: each for each in subagents if each["delegation"]}
    steps: list[Json] = [
        {"id": row.id, "at": row.at, "role": row.role, "event": events[agent, row.id], "number": number}
        | {"cause": _cause(events[agent, row.id])}
        | {"evidence": evidence.get(row.id, []), "subagent": started.get(row.id), "chosen": row is chosen}
        for number, row in enumerate(rows)
    ]
    return {
        "session": own,
        "parent": parent_of(view, agent, name),
        "subagents": subagents,
        "most_subagents": MOST_SUBAGENTS,
        "steps": steps,
        "bursts": _bursts(steps),
        "gap": _BURST_GAP_MS,
        "event_is_missing": wanted is not None and position is None,
        "place": _place(timeline, rows, chosen, position) if rows else None,
    }


def _cause(event: Event) -> str | None:
    """As an address spells it."""
    if isinstance(event, ToolCall) and event.ok is False:
        return cause_of(event.error or "") or NO_MESSAGE
    return None


def _place(timeline: _Timeline, rows: Sequence[AnyRow], chosen: AnyRow | None, position: int | None) -> Json:
    """Where these events lie in the session, and what comes next from the chosen one or the first."""
    first, total, here = rows[0], timeline.session["events"], chosen or rows[0]
    onward = max(here.position, position or 0) + (chosen is not None)
    earlier = bool(timeline.read(first.position, 1, backwards=True))
    later = bool(timeline.read(rows[-1].position + 1, 1))
    left, is_exact = len(rows), True
    if later:
        left, is_exact = timelines.count_from(
            timeline.view.snapshot.connection, timeline.spans, first.position, total
        )
    before = max(0, total - max(left, len(rows)))
    return {
        "before": before,
        "is_exact": is_exact,
        "expired": 0 if earlier or not is_exact else before,
        "earlier": first.position if earlier else None,
        "later": rows[-1].position + 1 if later else None,
        "previous_failure": timeline.failure(here.position, backwards=True),
        "next_failure": timeline.failure(onward),
        "next_violation": timeline.violation(onward, here.at),
    }


def _bursts(steps: Sequence[Json]) -> list[Json]:
    """Runs of events with no long pause. A run holds one burst of calls, or none."""
    runs: list[Json] = []
    for previous, step in zip([None, *steps], steps, strict=False):
        is_call = isinstance(step["event"], ToolCall)
        pause = step["at"] - previous["at"] if previous else None
        calls: list[Json] = runs[-1]["calls"] if runs else []
        if pause is None or (step["at"] - calls[-1]["at"] if is_call and calls else pause) > _BURST_GAP_MS:
            stands_in = step["event"].untimed or (previous and previous["event"].untimed)
            runs.append({"steps": [], "calls": [], "failures": 0, "untimed": False})
            runs[-1]["pause"] = None if stands_in else pause
        runs[-1]["steps"].append(step)
        if is_call:
            runs[-1]["calls"].append(step)
            runs[-1]["untimed"] |= bool(step["event"].untimed)
            runs[-1]["failures"] += step["event"].ok is False
    return runs
