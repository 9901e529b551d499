"""Hypotheses, evidence and readouts as the JSON that every front gives out."""

from collections import Counter
from collections.abc import Sequence

import orjson
from pydantic_core import to_jsonable_python

from ....models.errors import NotFound
from ....models.events import ToolCall
from ....models.hypotheses.hypothesis import Revision
from ....models.hypotheses.standing import Reading, Standing
from ....models.hypotheses.wording import check_of, figures_in_words
from ....models.probes.registry import KINDS
from ....models.stats.detector import Change, Sums
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....projections.queries import facts, standings
from ...wiring import Snapshot
from ..rules import rules_of
from ..store import retention
from .caveats import notes_on, roles_if_needed, why_no_evidence
from .joint_calls import joint_calls_of
from .lookup import standing_of


def time_or_null(at: int | None) -> str | None:
    return None if at is None else format_time(at)


def parameter_defaults(kind: str) -> Json:
    """By the names that users write. A required parameter has `...`."""
    return {
        field.alias or name: ...
        if field.is_required()
        else to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in KINDS[kind].model_fields.items()
    }


def change_json(change: Change) -> Json:
    def side(sums: Sums) -> Json:
        return {
            "sessions": sums.sessions,
            "trials": sums.trials,
            "hits": sums.hits,
            "mean": round(sums.mean, 4),
        }

    return {
        "direction": "worse" if change.rises else "better",
        "ongoing": change.ongoing,
        "at": format_time(change.first.at),
        "noticedAt": format_time(change.noticed_at),
        "before": side(change.before),
        "since": side(change.since),
    }


def reading_json(reading: Reading) -> Json:
    revision, terms = reading.revision, reading.revision.terms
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
        "rateInWords": figures_in_words(reading),
        "check": check_of(terms),
    }


def listing(
    snapshot: Snapshot, found: Sequence[Standing], *, evidence: bool = False, evidence_from: str | None = None
) -> list[Json]:
    """With `evidence_from`, the evidence is that agent's alone. The totals stay whole."""
    roles = roles_if_needed(snapshot, [each.revision.terms for each in found])
    together, expired = joint_calls_of(snapshot, found), retention.stamp(snapshot)
    return [
        {
            "id": each.hypothesis.id,
            "status": each.status,
            **reading_json(each),
            "jointCall": together[each.hypothesis.id],
            "change": each.change and change_json(each.change),
            "source": each.hypothesis.source,
            "confirmedAgainstEvidence": each.confirmed_against_evidence,
            "rules": rules_of(each.hypothesis),
            "ruleLine": each.hypothesis.rule_line and each.hypothesis.rule_line.model_dump(),
            "notes": notes_on(each, roles) + (_on_expiry(each, expired) if evidence else []),
            **expired,
            **imported_json(each),
            **({"evidence": _evidence(snapshot, each.revision, None, evidence_from)} if evidence else {}),
        }
        for each in found
    ]


def _on_expiry(reading: Reading, expired: Json) -> list[str]:
    before = expired[retention.KEY]
    reaches_back = before and format_time(reading.revision.terms.since or 0) < before
    return [*filter(None, [reaches_back and retention.in_words(before)])]


def imported_json(standing: Standing) -> Json:
    counts, imported = standing.imported_counts, standing.hypothesis.imported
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


def _evidence(
    snapshot: Snapshot,
    revision: Revision,
    last: int | None,
    agent: str | None,
    *,
    violations_first: bool = False,
) -> list[Json]:
    return [
        {
            "event": row.event,
            "at": format_time(row.at),
            "verdict": row.verdict,
            "detail": orjson.loads(row.detail),
            "agent": row.agent,
            "session": row.session,
            "supports": row.verdict == revision.terms.supporting_verdict,
            "hindsight": bool(row.hindsight),
        }
        for row in facts.evidence(*snapshot, revision.key, last, agent, violations_first=violations_first)
    ]


def _skips(snapshot: Snapshot, revision: Revision, agent: str | None) -> list[Json]:
    counts = Counter[str]()
    for detail, count in facts.skips(*snapshot, revision.key, agent):
        fields = orjson.loads(detail)
        counts["imported, and outside this revision" if fields.get("imported") else fields["summary"]] += (
            count
        )
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [{"reason": reason, "count": count} for reason, count in ranked]


def shown(
    snapshot: Snapshot,
    name: str,
    revision: int | None = None,
    last: int | None = None,
    *,
    evidence_from: str | None = None,
    violations_first: bool = False,
) -> Json:
    """One hypothesis with its history, and one revision's evidence traced to its calls."""
    standing = standing_of(snapshot, name)
    hypothesis = standing.hypothesis
    totals = standings.totals_of(*snapshot, [each.key for each in hypothesis.revisions])
    readings = {each.number: Reading(each, totals[each.key]) for each in hypothesis.revisions}
    if (reading := readings.get(standing.revision.number if revision is None else revision)) is None:
        raise NotFound(f"{hypothesis.id} has the revisions 1 to {len(readings)}")
    evidence = _evidence(snapshot, reading.revision, last, evidence_from, violations_first=violations_first)
    events = facts.events(*snapshot, [(piece["agent"], piece["event"]) for piece in evidence])
    for piece in evidence:
        if (
            event := events.get((piece["agent"], piece["event"]))
        ) is None:  # It was imported, or has expired.
            piece["call"] = None
            continue
        fields = (
            {"tool", "ok", "args", "cwd", "error"} if isinstance(event, ToolCall) else {"subject", "text"}
        )
        piece["call"] = event.model_dump(include={"type", *fields})
    [listed] = listing(snapshot, [standing])
    return {
        **listed,
        **reading_json(reading),
        "notes": listed["notes"] + _on_expiry(reading, listed),
        "evidence": evidence,
        "skippedBecause": _skips(snapshot, reading.revision, evidence_from),
        "whyNoEvidence": None if reading.support + reading.refute else why_no_evidence(snapshot, reading),
        "revisions": [reading_json(each) for each in readings.values()],
        "reviews": [{**each.model_dump(), "at": format_time(each.at)} for each in hypothesis.reviews],
    }


def asks(snapshot: Snapshot, agent: str | None) -> list[Json]:
    plain = "agent", "session", "event", "evidence_calls", "calls_since_last", "since_user_message", "line"
    return [
        {
            **{name: getattr(row, name) for name in plain},
            "tools": orjson.loads(row.tools),
            "at": format_time(row.at),
        }
        for row in facts.asks(*snapshot, agent)
    ]


def set_aside(snapshot: Snapshot, agent: str | None) -> list[Json]:
    return [
        {"place": row.place, "reason": row.reason, "agent": row.agent, "at": format_time(row.at)}
        for row in facts.set_aside(*snapshot, agent)
    ]


def notices(snapshot: Snapshot, agent: str | None) -> list[Json]:
    return [
        {
            **{name: getattr(row, name) for name in ("id", "kind", "agent", "hypothesis", "text")},
            "at": format_time(row.at),
            "deliveredAt": time_or_null(row.delivered_at),
        }
        for row in facts.notices(*snapshot, agent)
    ]
