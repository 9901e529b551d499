"""The list of sessions, and one session as a timeline."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import orjson

from ...models.errors import NotFound
from ...models.events import ToolCall, stored_event
from ...models.probes.burst import PlanBeforeAction
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import browsing
from ...projections.queries import timelines as browsing_sessions
from ...projections.queries.pages import AnyRow
from .view import Viewing

PAGE_EVENTS = 150
_LEAD_IN = 50  # Events shown before the one that a link points to.
_BURST_GAP_MS = PlanBeforeAction().burst_gap_ms


def sessions(view: Viewing) -> Json:
    if view.filters.q:
        agents = [each.agent for each in browsing.agents(*view.snapshot, view.agent)]
        return {
            "rows": browsing_sessions.named(*view.snapshot, agents, view.filters.q.strip()),
            "older": None,
        }
    return browsing_sessions.newest(*view.snapshot, view.agent, view.filters.before)._asdict()


def session(view: Viewing) -> Json:
    agent, name = view.agent or "", view.filters.session or ""
    if not (found := browsing_sessions.named(*view.snapshot, [agent], name)):
        raise NotFound(f"there is no session {name[:80]!r} of the agent {agent[:80]!r}")
    spans = browsing_sessions.stretches(*view.snapshot, agent, name)
    rows = _window(view, agent, spans)
    evidence = _evidence(view, agent, rows)
    steps: list[Json] = [
        {"id": row.id, "at": row.at, "role": row.role, "event": stored_event(row.body)}
        | {"number": number, "evidence": evidence.get(row.id, [])}
        for number, row in enumerate(rows)
    ]
    return {
        "session": found[0],
        "labels": next((orjson.loads(span.labels) for span in spans if span.labels), dict[str, str]()),
        "steps": steps,
        "bursts": _bursts(steps),
        "gap": _BURST_GAP_MS,
        "earlier": rows[0].position if rows and rows[0].position > spans[0].position else None,
        "later": rows[-1].position + 1 if rows and rows[-1].position < spans[-1].last_position else None,
    }


def _window(view: Viewing, agent: str, spans: Sequence[AnyRow]) -> list[AnyRow]:
    filters, read = view.filters, partial(browsing_sessions.events_from, view.snapshot.connection, spans)
    if filters.end is not None:
        return read(filters.end, PAGE_EVENTS, backwards=True)[::-1]
    if not filters.event:
        return read(filters.start or 0, PAGE_EVENTS)
    position = browsing_sessions.position_of(*view.snapshot, agent, filters.event) or 0
    before = read(position, PAGE_EVENTS, backwards=True)
    after = read(position, PAGE_EVENTS - min(len(before), _LEAD_IN))
    return [*reversed(before[: PAGE_EVENTS - len(after)]), *after]


def _evidence(view: Viewing, agent: str, rows: Sequence[AnyRow]) -> dict[str, list[Json]]:
    revisions = {
        revision.key: (revision, revision == hypothesis.current)
        for hypothesis in hypothesis_store.hypotheses(*view.snapshot)
        for revision in hypothesis.revisions
        if view.covers(revision.terms) and (not view.bound or view.covers(hypothesis.terms))
    }
    pieces: defaultdict[str, list[Json]] = defaultdict(list)
    for row in browsing_sessions.evidence_at(*view.snapshot, agent, list(revisions), rows):
        revision, is_current = revisions[row.revision]
        pieces[row.event].append(
            {
                "revision": revision,
                "is_current": is_current,
                "supports": row.verdict == revision.terms.supporting_verdict,
                "summary": orjson.loads(row.detail).get("summary", ""),
            }
        )
    return pieces


def _bursts(steps: Sequence[Json]) -> list[Json]:
    """Runs of events with no long pause. A run holds one burst of calls, or none."""
    runs: list[Json] = []
    for previous, step in zip([None, *steps], steps, strict=False):
        is_call = isinstance(step["event"], ToolCall)
        pause = step["at"] - previous["at"] if previous else None
        calls: list[Json] = runs[-1]["calls"] if runs else []
        if pause is None or (step["at"] - calls[-1]["at"] if is_call and calls else pause) > _BURST_GAP_MS:
            runs.append({"steps": [], "calls": [], "failures": 0, "pause": pause})
        runs[-1]["steps"].append(step)
        if is_call:
            runs[-1]["calls"].append(step)
            runs[-1]["failures"] += step["event"].ok is False
    return runs
