"""Starting and stopping a trial."""

import secrets
from collections import defaultdict
from pathlib import Path

from ....models.decisions import RuleChanged, TrialStarted, TrialStopped
from ....models.engine.judge import Judge
from ....models.errors import Refused
from ....models.hypotheses.hypothesis import Hypothesis, Revision, Terms
from ....models.rules.block import Rule, clean_rule
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.trials.changes import check_start
from ....models.trials.forecast import RECENT_MS, PastSession, forecast, forecast_in_words
from ....models.trials.trial import Ending, Stop, Trial
from ....models.trials.wording import STRENGTH
from ....projections import hypothesis_store, trials
from ....projections.queries import trial_sessions
from ....streams.backtest import backtest
from ....streams.pipeline import new_id
from ...hook.fast.trial_rules import HOOK_LABELS
from ...wiring import Probanda
from .. import rules
from ..hypotheses.lifecycle import whoever
from ..hypotheses.lookup import hypothesis_named
from .delivery import refresh_local_offers
from .loaded_rules import lines_holding, words_of
from .status import described, results_for, terms_of, trial_named


def start(
    app: Probanda,
    name: str,
    rule: str,
    *,
    workspace: Path | None = None,
    move: bool = False,
    dry_run: bool = False,
    estimate: bool = True,
    by: str | None = None,
    by_agent: str | None = None,
) -> Json:
    """With no `workspace`, only the log is searched for the rule. `by_agent` names an agent that asks."""
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        hypothesis = hypothesis_named(snapshot, name, by_agent)
        everything, earlier = hypothesis_store.hypotheses(*snapshot), trials.trials(*snapshot)
    if by_agent is not None:
        _check_agent(app, hypothesis, by_agent, move)
    now = app.now()
    trial = Trial(
        id=f"t-{secrets.token_hex(4)}",
        hypothesis=hypothesis.id,
        rule=clean_rule(storable(rule)),
        salt=secrets.token_hex(16),
        terms=hypothesis.terms.model_copy(update={"since": now, "main_session_only": True}),
        started_at=now,
        by=by_agent or by or whoever(),
    )
    check_start(earlier, trial)
    own = _own_copies(app, trial, everything, earlier, workspace)
    if own and not move:
        raise Refused(
            f"this is a rule of {own[0].id} already, and a rule that the harness loads from a file cannot "
            "be withheld. With --move it is withdrawn from the file, and goes into the trial"
        )
    expected = _estimate(app, trial.terms) if estimate else None
    reply = {**terms_of(trial), "estimate": expected, "warnings": _warnings(trial, own)}
    reply["notes"] = [STRENGTH]
    if dry_run:
        return reply | {"trial": None, "status": "not started", "startedAt": None}
    # The file first: if it cannot be written, nothing has started.
    moved = rules.described(rules.rules_file(app, workspace).apply(remove=own)) if own and workspace else {}
    started = TrialStarted(id=new_id(), at=now, trial=trial)
    withdrawn = [
        RuleChanged(id=new_id(), at=now, hypothesis=r.id, text=r.text, change="withdrawn") for r in own
    ]
    if refusal := app.pipeline.decide([*withdrawn, started]).get(started.id):
        raise Refused(refusal)
    app.pipeline.settle({}, [trial.revision.key], app.progress)
    refresh_local_offers(app)
    return reply | moved


def check_agents_may_start(app: Probanda) -> None:
    if not app.config.trials.agents_may_start:
        raise Refused(
            "only a person starts a trial, with `probanda trial start`, unless the owner sets "
            "agentsMayStart under [trials] in the configuration"
        )


def _check_agent(app: Probanda, hypothesis: Hypothesis, agent: str, move: bool) -> None:
    check_agents_may_start(app)
    if hypothesis.terms.agent != agent:
        raise Refused(f"{hypothesis.id} is about the whole fleet, and an agent tries rules only on itself")
    if move:
        raise Refused("only a person moves a rule from a file into a trial")


def _own_copies(
    app: Probanda, trial: Trial, hypotheses: list[Hypothesis], earlier: list[Trial], workspace: Path | None
) -> list[Rule]:
    """Where the rule is one of Probanda's. Raises Refused if it also reaches sessions in another way."""
    wanted, agent = words_of(trial.rule), trial.terms.agent
    for other in earlier:
        if other.stop is None and other.concerns(agent) and words_of(other.rule) == wanted:
            raise Refused(f"the trial of {other.hypothesis} gives this rule already")
    standing = [
        Rule(each.id, rule.text)
        for each in hypotheses
        for rule in each.standing_rules
        if agent is None or each.terms.agent in (None, agent)
    ]
    in_block: list[Rule] = []
    if workspace is not None:
        file = rules.rules_file(app, workspace)
        in_block = [each for each in file.rules() if words_of(each.text) == wanted]
        places = list(lines_holding(trial.rule, workspace, file.path))
        in_file = [place for place in places if place[0] == file.path.resolve()]
        ours = in_file if len(in_file) <= len({each.text for each in in_block}) else []
        if theirs := [f"{path}, line {line}" for path, line in places if (path, line) not in ours]:
            raise Refused(
                f"the rule stands in {'; '.join(theirs[:3])}. A harness loads that into every session, so "
                "the rule cannot be withheld, and Probanda never takes out a line of yours. To try it, "
                "remove the line yourself first"
            )
    return list(dict.fromkeys([*(each for each in standing if words_of(each.text) == wanted), *in_block]))


def _warnings(trial: Trial, moved: list[Rule]) -> list[str]:
    warnings: list[str] = []
    if moved:
        warnings.append(
            "Other checkouts keep the rule until their next `probanda rules sync`, and hooks leave their "
            "sessions out of the trial until then."
        )
    if unknown := sorted(trial.terms.labels.keys() - HOOK_LABELS):
        warnings.append(
            f"A hook does not know the label {', '.join(unknown)}, so only sessions that come through the "
            "client or HTTP will take part."
        )
    return warnings


def estimate_for(app: Probanda, name: str) -> Json:
    """How long a trial on this hypothesis would take, whatever its rule."""
    with app.reading() as snapshot:
        terms = hypothesis_named(snapshot, name).terms
    return _estimate(app, terms.model_copy(update={"main_session_only": True}))


def _estimate(app: Probanda, terms: Terms) -> Json:
    """A session is in scope if it has a call there, whether or not it had a chance to violate."""
    with app.reading() as snapshot:
        latest = min(trial_sessions.latest_activity(*snapshot, terms.agent), app.now())
    own = terms.model_copy(update={"since": max(0, latest - RECENT_MS)})
    calls = own.model_copy(update={"kind": "tool-failure-rate", "parameters": {}})
    judges = [Judge(Revision(hypothesis="forecast", number=1, terms=t, created_at=0)) for t in (own, calls)]
    measured, active = backtest(app.pipeline.backend, judges, app.progress)
    starts: dict[tuple[str, str], int] = {}
    counts: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
    for (agent, session, *_), sample in (*active.samples.items(), *measured.samples.items()):
        starts.setdefault((agent, session), sample.started_at)
    for (agent, session, *_), sample in measured.samples.items():
        counts[agent, session][0] += sample.trials
        counts[agent, session][1] += sample.hits
    expected = forecast([PastSession(at, *counts[key]) for key, at in starts.items()])
    return {
        "pastSessions": expected.past,
        "mean": expected.mean and round(expected.mean, 4),
        "sessionsPerDay": expected.per_day and round(expected.per_day, 2),
        "ifHalved": {"sessions": expected.if_halved, "days": expected.days(expected.if_halved)},
        "ifEnded": {"sessions": expected.if_ended, "days": expected.days(expected.if_ended)},
        "summary": forecast_in_words(expected),
    }


def stop(
    app: Probanda, name: str, ending: Ending, *, workspace: Path | None = None, by: str | None = None
) -> Json:
    """With no `workspace`, an adopted rule is logged and left for `rules sync` to write."""
    app.pipeline.settle(progress=app.progress)
    with app.reading() as snapshot:
        trial = trial_named(snapshot, name)
        hypothesis, results = hypothesis_named(snapshot, trial.hypothesis), results_for(snapshot, trial)
    now = app.now()
    stopped = Stop(ending=ending, at=now, by=by or whoever(), results=results)
    if refusals := app.pipeline.decide([TrialStopped(id=new_id(), at=now, trial=trial.id, stop=stopped)]):
        raise Refused("; ".join(refusals.values()))
    refresh_local_offers(app)
    written: Json = {}
    if ending == "adopted":
        adopted = RuleChanged(
            id=new_id(), at=now, hypothesis=hypothesis.id, text=trial.rule, change="adopted"
        )
        app.pipeline.decide([adopted])
        written = rules.write(app, hypothesis, trial.rule, workspace) if workspace else {}
    app.pipeline.settle({}, [trial.revision.key], app.progress)
    with app.reading() as snapshot:
        reply = described(snapshot, trial_named(snapshot, trial.id))
    if ending == "adopted" and results.call != "helps":
        reply["warnings"].append("The trial has not shown that this rule helps.")
    return reply | written
