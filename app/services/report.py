"""A first look: read logs, then say what needs attention, what is fine, and what to do next."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

import orjson

from ...models.errors import BadInput
from ...models.hypotheses.standing import Standing
from ...models.report import (
    HABITS,
    Concern,
    change_concerns,
    claim_concern,
    discovery_concern,
    failing_tools,
    figure_of,
    hypothesis_concern,
    is_declared_claim,
    news_of,
    rules_concern,
    worst_first,
)
from ...models.text.json_object import Json
from ...projections.queries import facts, standings
from ...sources.files.pipe import STANDARD_INPUT
from ...workspace.harness_homes import transcript_folders
from ..wiring import Probanda, Snapshot
from . import analysis
from .audit.results import broken_rules
from .changes import still_worse
from .discovery.listing import discover
from .events.ingest import ingest, stored_notes
from .hypotheses.applying import apply_declared_claims
from .hypotheses.descriptions import listing
from .hypotheses.lifecycle import add_starters
from .hypotheses.lookup import standings_of
from .outcomes import pointer_to_outcomes

SHOWN = 5


def report(app: Probanda, paths: Sequence[Path], agent: str | None = None, workspace: Path = Path()) -> Json:
    for path in paths:
        if path != STANDARD_INPUT and not os.path.lexists(path):
            raise BadInput(f"{path}: no such file or folder")
    add_starters(app)  # First, so that the events are judged as they come and not read a second time.
    apply_declared_claims(app)
    imported = ingest(app, paths, agent)
    reply: Json = {"ingest": imported, "notes": stored_notes(app) or imported["notes"]}
    with app.reading() as snapshot:
        found = standings_of(snapshot)
        offered = standings.fitting(*snapshot, found)
        reply |= _totals(snapshot) | {"hypotheses": listing(snapshot, found)}
        reply["notes"] = [*reply["notes"], *pointer_to_outcomes(snapshot)]
    reply["failingTools"] = failing_tools(reply["tools"])
    reply["notApplicable"] = [each.hypothesis.id for each in found if each not in offered]
    reply |= _assessment(app, offered, workspace, reply["notes"])
    steps = [{"what": each["what"], "command": each["command"]} for each in reply["attention"][:SHOWN]]
    return reply | {"next": steps or [_other_step(reply["calls"])]}


def _totals(snapshot: Snapshot) -> Json:
    agents, by_role = facts.agents(*snapshot), facts.calls_by_role(*snapshot).values()
    calls = sum(sum(each.values()) for each in by_role)
    unknown = sum(each.get("unknown", 0) for each in by_role)
    asks = [row.evidence_calls for row in facts.asks(*snapshot)]
    return {
        "agents": len(agents),
        "sessions": sum(each["sessions"] for each in agents),
        "openSessions": sum(each["open_sessions"] for each in agents),
        "subagentSessions": facts.subagent_sessions(*snapshot),
        "calls": calls,
        "unknownRoleShare": round(unknown / calls, 4) if calls else None,
        "unknownRoleTools": facts.tools_with_no_role(*snapshot)[:10],
        "tools": facts.tools(*snapshot),
        "asks": {"total": len(asks), "withoutLooking": asks.count(0)},
    }


def _assessment(app: Probanda, found: Sequence[Standing], workspace: Path, notes: list[str]) -> Json:
    """Adds to `notes` what could not be looked at."""
    discovered, broken = discover(app), list[Json]()
    notes += filter(None, [discovered.note])
    try:
        broken = broken_rules(app, workspace)
    except BadInput as error:
        notes.append(f"Your rules were not checked: {error}")
    current = [each for each in discovered.discoveries if not each["stopped"] and not each["adopted"]]
    with_rule = [each for each in found if each.hypothesis.standing_rules]
    # An audit speaks for the checks that were kept from it, and a refuted hypothesis collects no more.
    covered = {row["id"] for row in broken} | {each.hypothesis.id for each in with_rule}
    judged = [each for each in found if each.hypothesis.id not in covered and each.status != "refuted"]
    bad = [each for each in judged if news_of(each) == "bad"]
    harmless = _not_worth_a_rule(app, bad, discovered.since)
    own = [hypothesis_concern(each) for each in bad if each not in harmless and not is_declared_claim(each)]
    with app.reading() as snapshot:
        unbacked = [_claim_concern(snapshot, each) for each in bad if is_declared_claim(each)]
        worse = still_worse(snapshot, found)
    concerns: list[Concern] = worst_first(
        sorted(unbacked, key=lambda concern: -concern.reach),
        change_concerns(worse),
        [rules_concern(broken)] if broken else [],
        [discovery_concern(each) for each in current],
        sorted(own, key=lambda concern: -concern.reach),
    )
    early = [each.hypothesis.id for each in judged if news_of(each) == "early"]
    return {
        "attention": [concern._asdict() for concern in concerns],
        "fine": [figure_of(each) for each in judged if news_of(each) == "good" and not each.is_outdated],
        "notAdvised": [HABITS[each.revision.terms.kind] for each in harmless],
        "tooEarly": [name for name in early if all(name != each.hypothesis for each in worse)],
        "notMeasured": [each.hypothesis.id for each in judged if news_of(each) == "unmeasured"],
        "rulesAdopted": [each.hypothesis.id for each in with_rule],
    }


def _claim_concern(snapshot: Snapshot, standing: Standing) -> Concern:
    for latest in facts.evidence(*snapshot, standing.revision.key, 1, violations_first=True):
        called = [each["tool"] for each in facts.tools(*snapshot)]
        return claim_concern(standing, latest.session, orjson.loads(latest.detail)["summary"], called)
    return hypothesis_concern(standing)


def _not_worth_a_rule(app: Probanda, bad: Sequence[Standing], since: int | None) -> list[Standing]:
    habits = [
        each for each in bad if each.revision.terms.kind in HABITS and each.hypothesis.source == "starter"
    ]
    compared = analysis.comparisons(app, [each.hypothesis.id for each in habits], since)
    return [
        each for each, found in zip(habits, compared, strict=True) if found["difference"]["call"] != "lower"
    ]


def _other_step(calls: int) -> Json:
    if calls:
        return {"what": "State a claim of your own", "command": "probanda add --help"}
    if not (folders := transcript_folders()):
        return {"what": "Name a folder of transcripts or a file of events", "command": "probanda report PATH"}
    return {
        "what": f"Read the transcripts of {' and '.join(folders)} on this machine",
        "command": shlex.join(["probanda", "report", *map(str, folders.values())]),
    }
