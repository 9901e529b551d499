"""A first look: read logs, then say what needs attention, what is fine, and what to do next."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...models.errors import BadInput
from ...models.report import (
    failing_tools,
)
from ...models.text.json_object import Json
from ...projections.queries import facts, standings
from ...sources.files.pipe import STANDARD_INPUT
from ...workspace.harness_homes import transcript_folders
from ..wiring import Probanda, Snapshot
from .attention import assess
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
    assessed = assess(app, offered, workspace)
    reply["notes"] += assessed.notes
    reply |= {
        "attention": [concern._asdict() for concern in assessed.concerns],
        "fine": assessed.fine,
        "notAdvised": assessed.not_advised,
        "tooEarly": assessed.too_early,
        "notMeasured": assessed.not_measured,
        "rulesAdopted": assessed.rules_adopted,
    }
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


def _other_step(calls: int) -> Json:
    if calls:
        return {"what": "State a claim of your own", "command": "probanda add --help"}
    if not (folders := transcript_folders()):
        return {"what": "Name a folder of transcripts or a file of events", "command": "probanda report PATH"}
    return {
        "what": f"Read the transcripts of {' and '.join(folders)} on this machine",
        "command": shlex.join(["probanda", "report", *map(str, folders.values())]),
    }
