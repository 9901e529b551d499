"""The list of sessions, and one session as a timeline."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from ...models.errors import NotFound
from ...models.events import ToolCall, stored_event
from ...models.probes.bursts import PlanBeforeAction
from ...projections import browsing, browsing_sessions, ledger
from ...projections.browsing_pages import AnyRow
from ..describing import Json
from .hypothesis import supporting_verdict
from .viewing import Viewing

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
    filters, connection = view.filters, view.snapshot.connection
    position, lead = (filters.end, PAGE_EVENTS) if filters.end is not None else (filters.start or 0, 0)
    if filters.event:
        position, lead = browsing_sessions.position_of(*view.snapshot, agent, filters.event) or 0, PAGE_EVENTS
    before = browsing_sessions.events_from(connection, spans, position, lead, backwards=True)
    room = PAGE_EVENTS - (min(len(before), _LEAD_IN) if filters.event else len(before))
    after = browsing_sessions.events_from(connection, spans, position, room)
    return [*reversed(before[: PAGE_EVENTS - len(after)]), *after]


def _evidence(view: Viewing, agent: str, rows: Sequence[AnyRow]) -> dict[str, list[Json]]:
    revisions = {
        revision.key: revision
        for hypothesis in ledger.hypotheses(*view.snapshot)
        for revision in hypothesis.revisions
        if view.covers(revision.terms) and (not view.bound or view.covers(hypothesis.terms))
    }
    pieces: defaultdict[str, list[Json]] = defaultdict(list)
    for row in browsing_sessions.evidence_at(*view.snapshot, agent, list(revisions), rows):
        revision = revisions[row.revision]
        pieces[row.event].append(
            {
                "revision": revision,
                "supports": row.verdict == supporting_verdict(revision.terms),
                "summary": orjson.loads(row.detail).get("summary", ""),
            }
        )
    return pieces


def _bursts(steps: Sequence[Json]) -> list[Json]:
    """Runs of calls. What is not a call stays with the run before it, or else with the first."""
    bursts: list[Json] = []
    last_call_at = None
    for step in steps:
        event, pause = step["event"], None if last_call_at is None else step["at"] - last_call_at
        is_call = isinstance(event, ToolCall)
        if not bursts or (is_call and pause is not None and pause > _BURST_GAP_MS):
            bursts.append({"steps": [], "calls": 0, "failures": 0, "pause": pause})
        bursts[-1]["steps"].append(step)
        if is_call:
            last_call_at = step["at"]
            bursts[-1]["calls"] += 1
            bursts[-1]["failures"] += event.ok is False
    return bursts
