"""Keeps a workspace's rules file in step with the rules in the log."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from ...models.decisions import RuleChanged
from ...models.errors import ProbandaError, Refused
from ...models.hypotheses.hypothesis import Hypothesis
from ...models.rules.advice import sync_command
from ...models.rules.block import Rule, clean_rule
from ...models.rules.legacy import holds
from ...models.text.json import storable
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...projections import hypothesis_store
from ...projections.queries import facts
from ...streams.pipeline import new_id
from ...workspace.rules_file import Change, RulesFile
from ..wiring import Probanda
from .hypotheses.lookup import hypothesis_named, standing_of


def rules_file(app: Probanda, workspace: Path) -> RulesFile:
    return RulesFile(workspace, app.config.rules.file, app.config.rules.budget_bytes)


def _log(app: Probanda, rules: Sequence[Rule], change: Literal["adopted", "written", "withdrawn"]) -> None:
    if rules:
        now = app.now()
        app.pipeline.decide(
            [RuleChanged(id=new_id(), at=now, hypothesis=r.id, text=r.text, change=change) for r in rules]
        )


def described(change: Change) -> Json:
    return {
        "file": str(change.path),
        "backup": None if change.backup is None else str(change.backup),
        "added": [{"id": rule.id, "text": rule.text} for rule in change.added],
        "removed": [{"id": rule.id, "text": rule.text} for rule in change.removed],
    }


def write(app: Probanda, hypothesis: Hypothesis, text: str, workspace: Path) -> Json:
    """Writes a rule that is logged already. A failure is reported in the reply, as the verdict stands."""
    rule = Rule(hypothesis.id, text)
    try:
        file = rules_file(app, workspace)
        change = file.apply(add=[rule])
    except ProbandaError as error:
        return not_written(
            error, sync_command(hypothesis.terms.agent, hypothesis.terms.labels, str(workspace))
        )
    _log(app, [rule], "written")
    return described(change) | _reach_warning(app, file, hypothesis.terms.agent)


def not_written(error: ProbandaError, retry: str) -> Json:
    cause = str(error).rstrip(".")
    return {"ruleError": f"The verdict stands, but its rule was not written: {cause}. To try again: {retry}"}


def _reach_warning(app: Probanda, file: RulesFile, agent: str | None) -> Json:
    """For each harness that the agent has used. One that has done nothing yet may have a harness's name."""
    with app.reading() as snapshot:
        harnesses = facts.harnesses(*snapshot, agent) or {agent or ""}
    warnings = [warning for harness in sorted(harnesses) if (warning := file.reach_warning(harness))]
    return {"reachWarning": "\n".join(warnings)} if warnings else {}


def adopt(app: Probanda, name: str, text: str, workspace: Path | None) -> Json:
    """For a finding or a hypothesis with a verdict. A bad habit calls for a rule, whatever was claimed."""
    text, hypothesis = clean_rule(storable(text)), _current(app, name)
    with app.reading() as snapshot:
        status = standing_of(snapshot, hypothesis.id).status
    if status not in ("finding", "confirmed", "refuted"):
        raise Refused(f"a rule needs a finding or a verdict, and {hypothesis.id} is {status}")
    _log(app, [Rule(hypothesis.id, text)], "adopted")
    written = write(app, hypothesis, text, workspace) if workspace else {}
    return {"id": hypothesis.id, "rule": text, **written}


def withdraw(app: Probanda, name: str, workspace: Path) -> Json:
    hypothesis, file = _current(app, name), rules_file(app, workspace)
    if not hypothesis.rules:
        raise Refused(f"{hypothesis.id} has no rule")
    in_file = [rule for rule in file.rules() if rule.id == hypothesis.id]
    _log(app, [Rule(hypothesis.id, rule.text) for rule in hypothesis.standing_rules], "withdrawn")
    reply = {"id": hypothesis.id, **described(file.apply(remove=in_file))}
    if any(holds(file.old_rules() or [], rule.text) for rule in hypothesis.rules):
        reply["reachWarning"] = (
            f"The rule also stands in the DSH plugin's block of {file.path}; remove it there by hand."
        )
    return reply


def _current(app: Probanda, name: str) -> Hypothesis:
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        return hypothesis_named(snapshot, name)


def sync(app: Probanda, workspace: Path, agent: str | None, labels: Mapping[str, str]) -> Json:
    """Adds the standing rules in scope and removes the withdrawn. Rules that this store never had stay."""
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        hypotheses = [each for each in hypothesis_store.hypotheses(*snapshot) if each.rules]
        known = {each["agent"] for each in facts.agents(*snapshot)} if agent is None else {agent}
    agent = known.pop() if len(known) == 1 else None
    file = rules_file(app, workspace)
    present = file.rules()
    wanted, unwanted, unwritten, left_out = list[Rule](), list[Rule](), list[Rule](), list[str]()
    for hypothesis in hypotheses:
        standing = [Rule(hypothesis.id, rule.text) for rule in hypothesis.standing_rules]
        withdrawn = {rule.text for rule in hypothesis.rules} - {rule.text for rule in standing}
        unwanted += [r for r in present if r.id == hypothesis.id and (r.text in withdrawn or not standing)]
        terms = hypothesis.terms
        if terms.agent in (None, agent) and terms.labels.items() <= labels.items():
            wanted += standing
            unwritten += [
                Rule(hypothesis.id, r.text) for r in hypothesis.standing_rules if r.written_at is None
            ]
        elif standing:
            left_out.append(hypothesis.id)
    try:
        change = file.apply(add=wanted, remove=unwanted)
    except Refused:
        file.apply(remove=unwanted)  # The budget must not keep a withdrawn rule in force.
        raise
    _log(app, unwritten, "written")
    reach = _reach_warning(app, file, agent) if wanted else {}
    return {**described(change), "agent": agent, "outOfScope": left_out, **reach}


def rules_of(hypothesis: Hypothesis) -> list[Json]:
    return [
        {
            "id": hypothesis.id,
            "agent": hypothesis.terms.agent,
            "text": rule.text,
            "state": "withdrawn" if rule.withdrawn_at else "written" if rule.written_at else "not written",
            "writtenAt": None if rule.written_at is None else format_time(rule.written_at),
        }
        for rule in hypothesis.rules
    ]
