"""Rules: how often each is broken, what has changed since it was written, and what its trial shows."""

from collections import Counter
from collections.abc import Sequence
from ntpath import basename  # It splits at either kind of slash.
from pathlib import Path
from typing import Any

from ...models import limits
from ...models.hypotheses.hypothesis import Hypothesis
from ...models.hypotheses.reviews import draft_rule
from ...models.hypotheses.standing import Standing
from ...models.report import quotes_logs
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
from ..services.hypotheses.lookup import hypothesis_named
from ..services.rules import rules_of
from ..services.trials import lifecycle, status
from ..wiring import Probanda
from .attention import assessed
from .overview import short_rate_words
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
    broken = _broken(view, caller, page["rows"], 0)
    rows = [
        _row(view, caller, each, broken, [tried[each.id]] if each.id in tried else [])
        for each in page["rows"]
    ]
    return {
        "listed": page | {"rows": rows},
        "awaited": _awaited(rows),
        "audit": audit,
        "kept": kept,
        "any_events": bool(browsing.agents(*view.snapshot, view.agent)),
    }


def rule(view: Viewing, caller: Caller, name: str) -> Json:
    hypothesis = view.hypothesis(name)
    own = [each for each in reversed(_trials(view)) if each.hypothesis == name][:_LISTED]
    row = _row(view, caller, hypothesis, _broken(view, caller, [hypothesis], PATIENCE_SECONDS), own)
    totals = standings.sums_of(*view.snapshot, [hypothesis.current.key])[hypothesis.current.key]
    standing = Standing(hypothesis.current, totals, hypothesis)
    running = next((each for each in own if each.stop is None), None)
    may_try = may_start_trials(caller)
    is_open = "review" in caller.scopes and not (running or hypothesis.rule_line)
    estimate = worked(view, caller, Job(lifecycle.estimate_for, (name,)), 0) if is_open and may_try else None
    return {
        "r": row,
        "awaited": _awaited([row]),
        "measure": " that ".join(short_rate_words(standing)),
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


def _awaited(rows: Sequence[Json]) -> list[Worked[Any]]:
    return [each for row in rows for each in (row["broken"], row["effect"], *row["trials"]) if each]


def _in_force(hypothesis: Hypothesis) -> bool:
    return bool(hypothesis.standing_rules or hypothesis.rule_line)


def _broken(
    view: Viewing, caller: Caller, hypotheses: Sequence[Hypothesis], patience: float
) -> Worked[Counter[str]] | None:
    """The job holds them whole, so a new rule or revision never shows the count of the one before."""
    stored = tuple(each.model_dump_json() for each in hypotheses if _in_force(each))
    return worked(view, caller, Job(_times_broken, (stored, view.agent)), patience) if stored else None


def _row(
    view: Viewing,
    caller: Caller,
    hypothesis: Hypothesis,
    broken: Worked[Counter[str]] | None,
    tried: Sequence[Trial],
) -> Json:
    terms, line, standing = hypothesis.terms, hypothesis.rule_line, hypothesis.standing_rules
    written = standing[-1].written_at if standing else terms.since if line else None
    effect = Job(_effect, (hypothesis.id, hypothesis.current.number, written, view.agent))
    return {
        "id": hypothesis.id,
        "statement": terms.statement,
        "agent": terms.agent,
        "labels": terms.labels,
        "violations": "for" if terms.supporting_verdict == "violated" else "against",
        "until": hypothesis.current.until,
        "rules": rules_of(hypothesis),
        "line": line
        and {"text": line.text or terms.statement, "place": f"{basename(line.file)}:{line.line}"},
        "since": standing[-1].adopted_at if standing else terms.since,
        "broken": broken if _in_force(hypothesis) else None,
        "effect": None if written is None else worked(view, caller, effect, 0),
        "trials": [_trial(view, caller, each) for each in tried],
        "tried": tried,
    }


def _trial(view: Viewing, caller: Caller, trial: Trial) -> Worked[Json]:
    if trial.stop:  # Its results were kept when it stopped.
        return Worked(_with_rows(status.described(view.snapshot, trial)), at=view.now)
    return worked(view, caller, Job(_running_trial, (trial.id,)), 0)


def _running_trial(app: Probanda, name: str) -> Json:
    with app.reading() as snapshot:
        return _with_rows(status.described(snapshot, status.trial_named(snapshot, name)))


def _with_rows(trial: Json) -> Json:
    has_both = trial["with"]["sessions"] and trial["without"]["sessions"]
    return {**trial, "moved": what_else_moved(trial) if has_both else []}


def _times_broken(app: Probanda, stored: Sequence[str], agent: str | None) -> Counter[str]:
    counts, until = Counter[str](), app.now() + limits.MAX_FUTURE_MS
    with app.reading() as snapshot:
        for hypothesis in map(Hypothesis.model_validate_json, stored):
            for name, own in violations.broken_rules(*snapshot, [hypothesis], 0, until).items():
                counts[hypothesis.id] += sum(times for _, times in own if agent in (None, name))
    return counts


def _effect(app: Probanda, name: str, _revision: int, written: int, agent: str | None) -> Json:
    """Only for a rule that Probanda wrote do sessions record whether it was in force."""
    with app.reading() as snapshot:
        is_ours = hypothesis_named(snapshot, name).rule_written_at == written
    return analysis.effect(app, name, None if is_ours else written, agent=agent)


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
