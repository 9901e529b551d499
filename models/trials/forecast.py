"""How long a trial will take, from trials that are simulated on the sessions of the past."""

from collections.abc import Iterator, Sequence
from math import ceil
from random import Random
from statistics import fmean, median_high
from typing import NamedTuple

from ..stats.randomised import Observation, sessions_until
from ..stats.rates import percent
from ..text.times import DAY
from ..text.wording import counted

RECENT_MS = 30 * DAY
LONGEST = 2000
_RUNS = 31
_FEWEST = 5


class PastSession(NamedTuple):
    started_at: int
    trials: int
    hits: int


class Forecast(NamedTuple):
    past: int
    """The sessions that it rests on."""
    mean: float | None = None
    per_day: float | None = None
    if_halved: int | None = None
    if_ended: int | None = None
    """The median sessions to a call, for a rule that ends all violations. None past LONGEST."""

    def days(self, sessions: int | None) -> int | None:
        return ceil(sessions / self.per_day) if sessions and self.per_day else None


def forecast(history: Sequence[PastSession]) -> Forecast:
    """From the 30 days that end with the latest session."""
    latest = max((each.started_at for each in history), default=0)
    past = sorted(each for each in history if each.started_at >= latest - RECENT_MS)
    if len(past) < _FEWEST:
        return Forecast(len(past))
    mean = fmean(each.hits / max(1, each.trials) for each in past)
    per_day = len(past) / max(1, (latest - past[0].started_at) / DAY)
    needed = [_median_sessions(past, remaining) if mean else None for remaining in (0.5, 0)]
    return Forecast(len(past), mean, per_day, *needed)


def _median_sessions(past: Sequence[PastSession], remaining: float) -> int | None:
    runs = (sessions_until("lower", _drawn(past, remaining, Random(seed))) for seed in range(_RUNS))
    median = median_high(sessions or LONGEST + 1 for sessions in runs)
    return median if median <= LONGEST else None


def _drawn(past: Sequence[PastSession], remaining: float, random: Random) -> Iterator[Observation]:
    """With the rule, each violation remains by this chance. Past 100 of them, chance hardly matters."""
    for _, trials, hits in random.choices(past, k=LONGEST):
        share, with_rule, draws = hits / max(1, trials), random.random() < 0.5, min(hits, 100)
        if with_rule and hits:
            share *= sum(random.random() < remaining for _ in range(draws)) / draws
        yield Observation(with_rule, share)


def forecast_in_words(expected: Forecast) -> str:
    if expected.mean is None or expected.per_day is None:
        return (
            f"No estimate of its length: that takes {_FEWEST} past sessions in scope, and the store has "
            f"{expected.past}. As a guide, 30% against 15% at 20 chances a session takes about 55 sessions."
        )
    basis = f"In {counted(expected.past, 'recent session')}, {expected.per_day:,.1f} a day,"
    if not expected.mean:
        return f"{basis} there was no violation, so a trial cannot show that the rule helps."

    def length(sessions: int | None) -> str:
        if sessions is None:
            return f"more than {LONGEST:,} sessions"
        return f"about {sessions:,} sessions ({counted(expected.days(sessions) or 0, 'day')})"

    return (
        f"{basis} the mean share of violations was {percent(expected.mean)}. Expect a call after "
        f"{length(expected.if_halved)} if the rule halves them, and after {length(expected.if_ended)} if it "
        "ends them."
    )
