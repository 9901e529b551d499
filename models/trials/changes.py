"""How decisions change trials, and the notice that a call raises."""

import json
from collections.abc import Sequence

from ..decisions import NoticeRaised, TrialDecision, TrialStarted
from ..errors import Refused
from ..limits import MAX_RUNNING_TRIALS, MAX_TRIAL_RULES_CHARS
from .results import Results
from .trial import Trial
from .wording import call_in_words, cautions

NOTICE = "trial"


def evolve(trials: Sequence[Trial], decision: TrialDecision) -> Trial:
    """The trial that the decision makes or changes. Raises Refused for one that lost a race."""
    if isinstance(decision, TrialStarted):
        check_start(trials, decision.trial)
        return decision.trial
    trial = next((each for each in trials if each.id == decision.trial), None)
    if trial is None:
        raise Refused(f"there is no trial {decision.trial}")
    if trial.stop is None:
        return trial.model_copy(update={"stop": decision.stop})
    if (trial.stop.ending, decision.stop.ending) != ("dropped", "adopted"):
        raise Refused(f"the trial of {trial.hypothesis} has stopped, and its rule was {trial.stop.ending}")
    return trial.model_copy(update={"stop": trial.stop.model_copy(update={"ending": "adopted"})})


def check_start(trials: Sequence[Trial], new: Trial) -> None:
    if any(each.id == new.id for each in trials):
        raise Refused(f"{new.id} exists already")
    beside = [each for each in trials if each.stop is None and each.concerns(new.terms.agent)]
    if any(each.stop is None and each.hypothesis == new.hypothesis for each in trials):
        raise Refused(
            f"{new.hypothesis} has a running trial; end it first: probanda trial stop {new.hypothesis}"
        )
    if len(beside) >= MAX_RUNNING_TRIALS:
        raise Refused(f"{MAX_RUNNING_TRIALS} trials run for these agents already, which is the limit")
    if (length := sum(len(each.rule) for each in (*beside, new))) > MAX_TRIAL_RULES_CHARS:
        raise Refused(
            f"the running trials' rules would have {length:,} characters, and the limit is "
            f"{MAX_TRIAL_RULES_CHARS:,}"
        )


def notice_id(trial: Trial) -> str:
    return f"{NOTICE}:{trial.id}"


def decided_notice(trial: Trial, results: Results, now: int) -> NoticeRaised:
    """For reviewers only: told to the agent, it would bring the rule to sessions that are to go without."""
    name = trial.hypothesis
    findings = " ".join([call_in_words(trial.terms, results), *cautions(trial.terms, results)])
    return NoticeRaised(
        id=notice_id(trial),
        at=now,
        kind=NOTICE,
        hypothesis=name,
        text=f"The trial of {name} ({json.dumps(trial.rule, ensure_ascii=False)}) has a call. "
        f"{findings} It goes on until you adopt or drop the rule: "
        f"probanda trial stop {name} --{'adopt' if results.call == 'helps' else 'drop'}",
    )
