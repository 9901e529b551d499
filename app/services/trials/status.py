"""Trials as the JSON that every front gives out."""

from ....models.errors import NotFound
from ....models.limits import MAX_TRIAL_SESSIONS
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....models.trials.results import Results, results_of
from ....models.trials.trial import Trial
from ....models.trials.wording import STRENGTH, call_in_words, cautions, rate_words
from ....projections import trials
from ....projections.queries import trial_sessions
from ...wiring import Probanda, Snapshot
from ..hypotheses.lookup import hypothesis_named


def trial_named(snapshot: Snapshot, name: str, agent: str | None = None) -> Trial:
    """By its own id, or a hypothesis's latest. To an `agent`, other agents' do not exist."""
    known = [each for each in reversed(trials.trials(*snapshot)) if each.concerns(agent)]
    if trial := next((each for each in known if each.id == name), None):
        return trial
    hypothesis = hypothesis_named(snapshot, name, agent).id
    if trial := next((each for each in known if each.hypothesis == hypothesis), None):
        return trial
    raise NotFound(f"{hypothesis} has no trial; start one: probanda trial start {hypothesis} --rule TEXT")


def results_for(snapshot: Snapshot, trial: Trial) -> Results:
    if trial.stop:
        return trial.stop.results
    found = trial_sessions.assigned(*snapshot, trial)
    return results_of(trial_sessions.with_details(*snapshot, trial, found), found.open)


def status(app: Probanda, name: str, agent: str | None = None) -> Json:
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        return described(snapshot, trial_named(snapshot, name, agent))


def listing(app: Probanda, agent: str | None = None) -> list[Json]:
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        return [described(snapshot, each) for each in trials.trials(*snapshot) if each.concerns(agent)]


def terms_of(trial: Trial) -> Json:
    return {
        "id": trial.hypothesis,
        "trial": trial.id,
        "rule": trial.rule,
        "status": trial.status,
        "agent": trial.terms.agent,
        "labels": trial.terms.labels,
        "startedAt": format_time(trial.started_at),
        "stoppedAt": trial.stop and format_time(trial.stop.at),
    }


def described(snapshot: Snapshot, trial: Trial) -> Json:
    results, (unit, hit) = results_for(snapshot, trial), rate_words(trial.terms)
    return {
        **terms_of(trial),
        **results.violations.model_dump(exclude={"shift"}),
        "call": results.call,
        "open": results.open,
        "unit": unit,
        "hit": hit,
        "summary": call_in_words(trial.terms, results),
        "beside": {name: contrast.model_dump() for name, contrast in results.beside.items()},
        "warnings": cautions(trial.terms, results) + _delays(snapshot, trial, results),
        "notes": [STRENGTH],
    }


def _delays(snapshot: Snapshot, trial: Trial, results: Results) -> list[str]:
    if trial.stop:
        return []
    assigned = results.violations.with_rule.sessions + results.violations.without.sessions + results.open
    if not assigned:
        return [
            "No session has been assigned yet. Only new sessions are, and only through a hook "
            "(`probanda install`), the client's `trial_rules` or POST /v1/trials/assignments."
        ]
    if trial_sessions.is_behind(*snapshot, trial):
        return ["Its events are still being judged, so these figures lack some."]
    return [f"Only the first {MAX_TRIAL_SESSIONS:,} sessions count."] * (assigned >= MAX_TRIAL_SESSIONS)
