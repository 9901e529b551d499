"""What a trial's sessions show: the effect on the violations, and on what else may have moved."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import ConfigDict, Field

from ..hypotheses.hypothesis import Frozen
from ..stats.randomised import Observation, Shift, interval_of, shift_of

TrialCall = Literal["helps", "harms", "undecided"]

_CALLS: dict[Shift | None, TrialCall] = {"lower": "helps", "higher": "harms", None: "undecided"}


class TrialSession(NamedTuple):
    """An assigned session that has ended, over all of its stretches."""

    with_rule: bool
    trials: int
    hits: int
    calls: int = 0
    """Those with a known outcome."""
    failures: int = 0
    tokens: int | None = None
    score: float | None = None


class Arm(Frozen):
    sessions: int
    mean: float | None


class Contrast(Frozen):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    with_rule: Arm = Field(validation_alias="with", serialization_alias="with")
    without: Arm
    difference: float | None = None
    """The mean with the rule minus the mean without."""
    low: float | None = None
    high: float | None = None
    shift: Shift | None = None


class Results(Frozen):
    violations: Contrast
    beside: dict[str, Contrast]
    """Only the figures that some session has."""
    open: int
    """Assigned sessions that have not ended."""

    @property
    def call(self) -> TrialCall:
        return _CALLS[self.violations.shift]


def _violations(sessions: Sequence[TrialSession]) -> list[Observation]:
    """A session with no chance to violate counts, with none: the rule may be why it had no chance."""
    return [Observation(each.with_rule, each.hits / max(1, each.trials)) for each in sessions]


def call_of(sessions: Sequence[TrialSession]) -> TrialCall:
    return _CALLS[shift_of(_violations(sessions))]


def results_of(sessions: Sequence[TrialSession], still_open: int = 0) -> Results:
    """`sessions` are in the order of their assignment."""
    shares = {
        "chances": [Observation(each.with_rule, float(each.trials > 0)) for each in sessions],
        "failures": [Observation(each.with_rule, each.failures / max(1, each.calls)) for each in sessions],
        "score": [Observation(each.with_rule, each.score) for each in sessions if each.score is not None],
    }
    beside = {name: _of_shares(observations) for name, observations in shares.items() if observations}
    if tokens := [(each.with_rule, each.tokens) for each in sessions if each.tokens is not None]:
        beside["tokens"] = _of_amounts(tokens)
    return Results(violations=_of_shares(_violations(sessions)), beside=beside, open=still_open)


def _of_shares(observations: Sequence[Observation]) -> Contrast:
    interval = interval_of(observations)
    return Contrast(
        with_rule=_arm(observations, True),
        without=_arm(observations, False),
        shift=shift_of(observations),
        **(interval._asdict() if interval else {}),
    )


def _of_amounts(amounts: Sequence[tuple[bool, int]]) -> Contrast:
    """With no upper limit a mean has no interval. The bet is on each amount's rank among those before it."""
    earlier, ranks = list[int](), list[Observation]()
    for with_rule, amount in amounts:
        place = (bisect_left(earlier, amount) + bisect_right(earlier, amount)) / 2
        ranks.append(Observation(with_rule, (place + 0.5) / (len(earlier) + 1)))
        insort(earlier, amount)
    given, others = _arm(amounts, True), _arm(amounts, False)
    difference = None if given.mean is None or others.mean is None else round(given.mean - others.mean, 4)
    return Contrast(with_rule=given, without=others, difference=difference, shift=shift_of(ranks))


def _arm(observations: Sequence[tuple[bool, float]], with_rule: bool) -> Arm:
    values = [value for treated, value in observations if treated == with_rule]
    return Arm(sessions=len(values), mean=round(fmean(values), 4) if values else None)
