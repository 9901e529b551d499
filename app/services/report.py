"""A first look: import, add the starter hypotheses, and say where each stands and what to do next."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...models.errors import BadInput
from ...models.hypotheses.reviews import draft_rule
from ...models.hypotheses.standing import Standing
from ...projections.queries import facts
from ...sources.files.pipe import STANDARD_INPUT
from ..wiring import Probanda, Snapshot
from .events.ingest import ingest, stored_notes
from .hypotheses.descriptions import Json, listing
from .hypotheses.lifecycle import add_starters
from .hypotheses.lookup import standings_of


def report(app: Probanda, paths: Sequence[Path], agent: str | None = None) -> Json:
    for path in paths:
        if path != STANDARD_INPUT and not os.path.lexists(path):
            raise BadInput(f"{path}: no such file or folder")
    add_starters(app)  # First, so that the events are judged as they come and not read a second time.
    imported = ingest(app, paths, agent)
    notes = stored_notes(app) or imported["notes"]
    with app.reading() as snapshot:
        return {"ingest": imported, "notes": notes, **overview(snapshot)}


def overview(snapshot: Snapshot) -> Json:
    found, agents = standings_of(snapshot), facts.agents(*snapshot)
    by_role = facts.calls_by_role(*snapshot).values()
    calls, unplaced = (
        sum(sum(each.values()) for each in by_role),
        sum(each.get("unknown", 0) for each in by_role),
    )
    asks = [row.evidence_calls for row in facts.asks(*snapshot)]
    return {
        "agents": len(agents),
        "sessions": sum(each["sessions"] for each in agents),
        "openSessions": sum(each["open_sessions"] for each in agents),
        "calls": calls,
        "unknownRoleShare": round(unplaced / calls, 4) if calls else None,
        "unknownRoleTools": facts.tools_with_no_role(*snapshot)[:10],
        "hypotheses": listing(snapshot, found),
        "tools": facts.tools(*snapshot),
        "asks": {"total": len(asks), "withoutLooking": asks.count(0)},
        "next": _next_steps(found, calls),
    }


def _next_steps(found: Sequence[Standing], calls: int) -> list[Json]:
    if not calls:
        return [
            _step(
                "No tool call has been read yet. Point it at some logs", "probanda report ~/.claude/projects"
            )
        ]
    # A habit that is too frequent is what a rule can mend, so those come first.
    findings = sorted(
        (each for each in found if each.status == "finding"), key=lambda each: each.call != "above"
    )
    steps = [
        step for finding in findings[:3] for step in _review_steps(finding, first=finding is findings[0])
    ]
    steps += [
        _step(
            f"See whether the rule for {each.hypothesis.id} was followed by a change",
            f"probanda effect {each.hypothesis.id}",
        )
        for each in found
        if each.hypothesis.rule_written_at and each.hypothesis.standing_rules
    ][:2]
    if not findings:
        steps.append(
            _step(
                "No finding awaits review. Run this again when there are more sessions",
                "probanda report PATH",
            )
        )
    return [*steps, _step("State a hypothesis of your own", "probanda add --help")]


def _review_steps(finding: Standing, first: bool) -> list[Json]:
    name, verdict = finding.hypothesis.id, finding.suggestion or "refine"
    rule, command = shlex.quote(draft_rule(finding.revision.terms)), f"probanda review {name} {verdict}"
    steps = [_step(f"Look at the evidence for {name}", f"probanda show {name}")] if first else []
    if finding.call != "above" or verdict == "refine":
        return [*steps, _step(f"If you agree, {verdict} {name}", command)]
    command += f" --rule {rule}" if verdict == "confirm" else f" && probanda rules add {name} {rule}"
    return [*steps, _step(f"If you agree, {verdict} {name} and write a rule", command)]


def _step(what: str, command: str) -> Json:
    return {"what": what, "command": command}
