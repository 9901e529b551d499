"""Rules: how often each is broken, what has changed since it was written, and what its trial shows."""

from collections.abc import Sequence
from ntpath import basename  # It splits at either kind of slash.
from pathlib import Path

from ...models import limits
from ...models.hypotheses.hypothesis import Hypothesis
from ...models.hypotheses.reviews import draft_rule
from ...models.hypotheses.standing import Standing
from ...models.report import plain_rate_words, quotes_logs
from ...models.text.json_object import Json
from ...models.trials.trial import Trial
from ...models.trials.wording import what_else_moved
from ...projections import hypothesis_store, trials
from ...projections.queries import browsing, standings, violations
from ..http.access import Caller
from ..http.slow_work import Job, Worked
from ..services import analysis
from ..services.audit import wording
from ..services.audit.results import audit_of_latest
from ..services.audit.rulebook import read_rulebook
from ..services.rules import rules_of
from ..services.trials import lifecycle, status
from ..wiring import Probanda
from .attention import assessed
from .slow import FILES_SECONDS, PATIENCE_SECONDS, worked, workspace_of
from .view import Viewing

_LISTED, _EXAMPLES = 10, 20


def rules(view: Viewing, caller: Caller) -> Json:
    workspace = workspace_of(caller)
    audit = worked(view, caller, Job(_audit, (workspace, view.agent), FILES_SECONDS)) if workspace else None
    audited = {row["id"] for row in audit.value["checks"]} if audit and audit.value else set[str]()
    visible = [each for each in hypothesis_store.hypotheses(*view.snapshot) if view.covers(each.terms)]
    tried = {each.hypothesis: each for each in _trials(view)}  # The latest of each.

    def urgency(each: Hypothesis) -> tuple[bool, bool, int]:
        trial = tried.get(each.id)
        times = [*(rule.adopted_at for rule in each.rules), trial.started_at if trial else 0]
        return not (trial and trial.stop is None), not each.standing_rules, -max(times)

    kept = {each.id for each in visible if each.rule_line and each.stage != "archived"}
    listed = [each for each in visible if each.rules or each.id in tried or each.id in kept - audited]
    page = view.page_of(sorted(listed, key=urgency), _LISTED)
    rows = [_row(view, caller, each, [tried[each.id]] if each.id in tried else []) for each in page["rows"]]
    return {
        "listed": page | {"rows": rows},
        "awaited": [each for row in rows for each in (row["record"], *row["trials"]) if each],
        "audit": audit,
        "kept": kept,
        "any_events": bool(browsing.agents(*view.snapshot, view.agent)),
    }


def rule(view: Viewing, caller: Caller, name: str) -> Json:
    hypothesis = view.hypothesis(name)
    own = [each for each in reversed(_trials(view)) if each.hypothesis == name][:_LISTED]
    row = _row(view, caller, hypothesis, own, PATIENCE_SECONDS)
    totals = standings.sums_of(*view.snapshot, [hypothesis.current.key])[hypothesis.current.key]
    standing = Standing(hypothesis.current, totals, hypothesis)
    running = next((each for each in own if each.stop is None), None)
    may_try = may_start_trials(caller)
    is_open = "review" in caller.scopes and not (running or hypothesis.rule_line)
    estimate = worked(view, caller, Job(lifecycle.estimate_for, (name,)), 0) if is_open and may_try else None
    return {
        "r": row,
        "awaited": [each for each in (row["record"], *row["trials"]) if each],
        "measure": " that ".join(plain_rate_words(standing)),
        "running": running,
        "estimate": estimate,
        "may_try": may_try,
        "may_adopt": quotes_logs(name) or standing.status in ("finding", "confirmed", "refuted"),
        "form": {"rule": _draft(view, caller, hypothesis) if is_open else ""},
    }


def may_start_trials(caller: Caller) -> bool:
    return caller.agent is None or caller.app.config.trials.agents_may_start


def _draft(view: Viewing, caller: Caller, hypothesis: Hypothesis) -> str:
    if hypothesis.standing_rules:
        return ""
    if not quotes_logs(hypothesis.id):
        return draft_rule(hypothesis.terms)
    found, name = assessed(view, caller).value, hypothesis.id.partition(".")[0]
    listed: list[Json] = found.discovered.discoveries if found else []
    return next((each["rule"] or "" for each in listed if each["id"] == name), "")


def _trials(view: Viewing) -> list[Trial]:
    return [each for each in trials.trials(*view.snapshot) if view.covers(each.terms)]


def _row(
    view: Viewing, caller: Caller, hypothesis: Hypothesis, tried: Sequence[Trial], patience: float = 0
) -> Json:
    terms, line, standing = hypothesis.terms, hypothesis.rule_line, hypothesis.standing_rules
    record: Worked[Json] | None = None
    if standing or line:
        # A new rule or revision has a record of its own, and never shows that of the one before.
        only = hypothesis.model_copy(update={"rules": tuple(standing)})
        job = Job(_record, (only.model_dump_json(), None if terms.agent else view.agent))
        record = worked(view, caller, job, patience)
    return {
        "id": hypothesis.id,
        "statement": terms.statement,
        "agent": terms.agent,
        "labels": terms.labels,
        "until": hypothesis.current.until,
        "rules": rules_of(hypothesis),
        "line": line
        and {"text": line.text or terms.statement, "place": f"{basename(line.file)}:{line.line}"},
        "record": record,
        "trials": [_trial(view, caller, each, patience) for each in tried],
        "tried": tried,
    }


def _trial(view: Viewing, caller: Caller, trial: Trial, patience: float) -> Worked[Json]:
    if trial.stop:  # Its results were kept when it stopped.
        return Worked(_with_rows(status.described(view.snapshot, trial)), at=view.now)
    return worked(view, caller, Job(_running_trial, (trial.id,)), patience)


def _running_trial(app: Probanda, name: str) -> Json:
    with app.reading() as snapshot:
        return _with_rows(status.described(snapshot, status.trial_named(snapshot, name)))


def _with_rows(trial: Json) -> Json:
    has_both = trial["with"]["sessions"] and trial["without"]["sessions"]
    return {**trial, "moved": what_else_moved(trial) if has_both else []}


def _record(app: Probanda, stored: str, agent: str | None) -> Json:
    """How often its rule was broken, and its effect. `agent` narrows a rule for the fleet."""
    hypothesis = Hypothesis.model_validate_json(stored)
    with app.reading() as snapshot:
        broken = violations.broken_rules(*snapshot, [hypothesis], 0, app.now() + limits.MAX_FUTURE_MS)
    standing = hypothesis.standing_rules
    since = standing[-1].adopted_at if standing else hypothesis.terms.since
    has_effect = hypothesis.rule_written_at is not None if standing else since is not None
    return {
        "broken": sum(times for name, own in broken.items() if agent in (None, name) for _, times in own),
        "since": since,
        "effect": analysis.effect(app, hypothesis.id, None if standing else since, agent=agent)
        if has_effect
        else None,
    }


def _audit(app: Probanda, workspace: Path, agent: str | None) -> Json:
    book = read_rulebook(workspace)
    if not book.files:
        return {"root": book.root.name, "files": 0, "checks": []}
    audit = audit_of_latest(app, book, limits.MAX_DISCOVERY_CALLS, agent)
    rows, notes = audit.rows_with(_EXAMPLES), wording.notes(audit)
    if audit.sessions.is_cut:
        notes.append("Only the latest sessions were judged. `probanda audit` reads them all.")
    return {
        "files": len(book.files),
        "scope": wording.scope_in_words(audit),
        "totals": wording.totals_in_words(rows),
        "checks": [
            {**row, "outcome": wording.outcome_in_words(row), "when": wording.since_in_words(row)}
            for row in wording.checked_rows(rows)
        ],
        "unchecked": [row for row in rows if row["probe"] is None],
        "notes": notes,
    }
