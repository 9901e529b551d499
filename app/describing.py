"""Hypotheses, evidence and readouts as the JSON that every front gives out."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from ..models.errors import BadInput, NotFound
from ..models.events import ToolCall
from ..models.hypotheses import ImportedCounts, Revision, Terms
from ..models.probes.registry import KINDS, build_probe
from ..models.rates import rate_in_words
from ..models.standing import Reading, Standing
from ..models.times import format_time
from ..projections import queries, standings
from .instance import Snapshot
from .lookup import standing_of
from .rules import rules_of

Json = dict[str, Any]


def time_or_null(at: int | None) -> str | None:
    return None if at is None else format_time(at)


def reading_json(reading: Reading) -> Json:
    revision, terms = reading.revision, reading.revision.terms
    kind = KINDS.get(terms.kind)
    return {
        "statement": terms.statement,
        "prediction": terms.prediction,
        "agent": terms.agent,
        "labels": terms.labels,
        "mainSessionOnly": terms.main_session_only,
        "probe": {"kind": terms.kind, "polarity": terms.polarity, **terms.parameters},
        "threshold": terms.threshold,
        "decide": terms.decide,
        "revision": revision.number,
        "since": time_or_null(terms.since),
        "until": time_or_null(revision.until),
        "support": reading.support,
        "refute": reading.refute,
        "skipped": reading.totals.skipped,
        "hindsight": reading.totals.hindsight,
        "direction": reading.direction,
        "lean": reading.lean,
        "suggestion": reading.suggestion,
        "rate": reading.rate.model_dump(),
        "rateInWords": rate_in_words(
            reading.rate, *((kind.unit, kind.hit) if kind else ("trials", "were hits"))
        ),
    }


def listing(snapshot: Snapshot, found: Sequence[Standing], *, evidence: bool = False) -> list[Json]:
    roles = roles_if_needed(snapshot, [each.revision.terms for each in found])
    return [
        {
            "id": each.hypothesis.id,
            "status": each.status,
            **reading_json(each),
            "source": each.hypothesis.source,
            "confirmedAgainstEvidence": each.confirmed_against_evidence,
            "rules": rules_of(each.hypothesis),
            "notes": notes_on(each, roles),
            **imported_json(each),
            **({"evidence": evidence_of(snapshot, each.revision)} if evidence else {}),
        }
        for each in found
    ]


def imported_counts(standing: Standing) -> ImportedCounts:
    imported = standing.hypothesis.imported
    return imported.counts if imported and imported.revision == standing.revision.number else ImportedCounts()


def imported_json(standing: Standing) -> Json:
    counts, imported = imported_counts(standing), standing.hypothesis.imported
    return {
        "assumed": counts.assumed,
        "imported": imported
        and {
            **imported.origin.model_dump(include={"id", "status", "note", "resolution"}),
            "createdAt": time_or_null(imported.origin.created_at or None),
            "updatedAt": time_or_null(imported.origin.updated_at or None),
            "unusedParameters": imported.origin.unused_parameters,
            "evidence": counts.model_dump(),
        },
    }


def _notes_on_import(counts: ImportedCounts) -> list[str]:
    remarks = (
        (counts.assumed, "assumed to be violated, as no verdict was recorded"),
        (counts.unknown, "not counted, as no verdict was recorded or can be assumed"),
        (counts.late, "not counted, as Probanda judges that time itself"),
    )
    return [f"Imported evidence: {count:,} {remark}." for count, remark in remarks if count]


def roles_if_needed(snapshot: Snapshot, terms: Sequence[Terms]) -> Mapping[str, Mapping[str, int]]:
    return (
        queries.calls_by_role(*snapshot) if any(each.kind == "plan-before-action" for each in terms) else {}
    )


def notes_on(reading: Reading, calls_by_role: Mapping[str, Mapping[str, int]]) -> list[str]:
    """What a reader must know in order not to misread the figures."""
    terms, notes = reading.revision.terms, list[str]()
    if terms.kind not in KINDS:
        notes.append(f"The probe {terms.kind} is not installed here.")
    if reading.totals.catching_up:
        notes.append("It is still catching up with history, so its figures may change.")
    if terms.kind == "plan-before-action":
        agents = [agent for agent in calls_by_role if terms.agent in (None, agent)]
        if never := sorted(agent for agent in agents if "planning" not in calls_by_role[agent]):
            names = ", ".join(never[:3]) + (f" and {len(never) - 3} more" if len(never) > 3 else "")
            notes.append(
                f"No planning tool was ever seen for {names}. The harness may offer none, "
                "so an unplanned burst may say nothing about the agent."
            )
    if isinstance(reading, Standing) and reading.confirmed_against_evidence:
        notes.append("It was confirmed while its evidence pointed the other way.")
    if isinstance(reading, Standing):
        notes += _notes_on_import(imported_counts(reading))
    return notes


def evidence_of(snapshot: Snapshot, revision: Revision, last: int | None = None) -> list[Json]:
    supporting = "violated" if revision.terms.polarity == "violation-supports" else "survived"
    return [
        {
            "event": row.event,
            "at": format_time(row.at),
            "verdict": row.verdict,
            "detail": orjson.loads(row.detail),
            "agent": row.agent,
            "session": row.session,
            "supports": row.verdict == supporting,
            "hindsight": bool(row.hindsight),
        }
        for row in queries.evidence(*snapshot, revision.key, last)
    ]


def shown(snapshot: Snapshot, name: str, revision: int | None = None, last: int | None = None) -> Json:
    """One hypothesis with its history, and one revision's evidence traced to its calls."""
    standing = standing_of(snapshot, name)
    hypothesis = standing.hypothesis
    totals = standings.totals_of(*snapshot, [each.key for each in hypothesis.revisions])
    readings = {each.number: Reading(each, totals[each.key]) for each in hypothesis.revisions}
    if (reading := readings.get(standing.revision.number if revision is None else revision)) is None:
        raise NotFound(f"{hypothesis.id} has the revisions 1 to {len(readings)}")
    evidence = evidence_of(snapshot, reading.revision, last)
    events = queries.events(*snapshot, [(piece["agent"], piece["event"]) for piece in evidence])
    for piece in evidence:
        if (event := events.get((piece["agent"], piece["event"]))) is None:  # It was imported.
            piece["call"] = None
            continue
        fields = (
            {"tool", "ok", "args", "cwd", "error"} if isinstance(event, ToolCall) else {"subject", "text"}
        )
        piece["call"] = event.model_dump(include={"type", *fields})
    return {
        **listing(snapshot, [standing])[0],
        **reading_json(reading),
        "evidence": evidence,
        "whyNoEvidence": None if reading.support + reading.refute else why_no_evidence(snapshot, reading),
        "revisions": [reading_json(each) for each in readings.values()],
        "reviews": [{**each.model_dump(), "at": format_time(each.at)} for each in hypothesis.reviews],
    }


def why_no_evidence(snapshot: Snapshot, reading: Reading) -> str:
    terms = reading.revision.terms
    sessions = queries.sessions_in_scope(*snapshot, terms)
    who = "any agent" if terms.agent is None else f"the agent {terms.agent}"
    if not sessions["all"]:
        known = [each["agent"] for each in queries.agents(*snapshot)]
        return f"No event has come from {who}." + (
            f" Known agents: {', '.join(known[:10])}." if known else ""
        )
    if not sessions["since"]:
        return (
            f"It starts at {time_or_null(terms.since)}, and no event from {who} is that recent. "
            f"To judge the past too: probanda review {reading.revision.hypothesis} refine --since all"
        )
    if not sessions["main"]:
        return "All events since its start came from subagents, and it counts main sessions only."
    try:
        needs = build_probe(terms.kind, terms.parameters).needs()
    except BadInput as error:
        return f"Its probe cannot run here: {error}."
    if isinstance(tool := terms.parameters.get("tool"), str):
        called = [each["tool"] for each in queries.tools(*snapshot, terms.agent)]
        if tool not in called:
            close = difflib.get_close_matches(tool, called, n=3)
            return f"No tool named {tool} has been called." + (
                f" Similar: {', '.join(close)}." if close else ""
            )
    labels = ", ".join(f"{name}={value}" for name, value in terms.labels.items())
    limits = [
        *([f" Only events labelled {labels} count."] if labels else []),
        *([f" It stopped collecting at {format_time(until)}."] if (until := reading.revision.until) else []),
        *([f" {reading.totals.skipped:,} events could not be judged."] if reading.totals.skipped else []),
    ]
    return (
        f"Evidence needs {needs}. That has not happened in {sessions['main']:,} session(s).{''.join(limits)}"
    )


def asks(snapshot: Snapshot, agent: str | None) -> list[Json]:
    plain = "agent", "session", "event", "evidence_calls", "calls_since_last", "since_user_message", "line"
    return [
        {
            **{name: getattr(row, name) for name in plain},
            "tools": orjson.loads(row.tools),
            "at": format_time(row.at),
        }
        for row in queries.asks(*snapshot, agent)
    ]


def set_aside(snapshot: Snapshot, agent: str | None) -> list[Json]:
    return [
        {"place": row.place, "reason": row.reason, "agent": row.agent, "at": format_time(row.at)}
        for row in queries.set_aside(*snapshot, agent)
    ]


def notices(snapshot: Snapshot, agent: str | None) -> list[Json]:
    return [
        {
            **{name: getattr(row, name) for name in ("id", "kind", "agent", "hypothesis", "text")},
            "at": format_time(row.at),
            "deliveredAt": time_or_null(row.delivered_at),
        }
        for row in queries.notices(*snapshot, agent)
    ]
