"""How often a trial makes a call on synthetic sessions, with a look after every session.

Every call is made by the product's own code. Array copies of the bets only pick the looks that are worth
asking it about, and for the first runs it is also asked at every look. The runs are seeded. Exits with 1 if
a promised figure is missed.
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from math import inf
from statistics import fmean, median_high
from typing import NamedTuple

import numpy as np

from probanda.models.stats import differences
from probanda.models.stats.betting import SCALE, STAKES
from probanda.models.stats.randomised import (
    EFFECTS,
    MEMORY,
    MOST_AT_RISK,
    Observation,
    interval_of,
    sessions_until,
    shift_of,
)
from probanda.models.stats.rates import Shares, share_of

SESSIONS = 400
HALF = SESSIONS // 2
CHECKED_RUNS = 10
WORTH_ASKING = 38  # A call takes a wealth of 40.


class World(NamedTuple):
    name: str
    rate: Callable[[int], float]
    """Without the rule, by the session's number."""
    factor: float = 1
    """What the rule multiplies it by."""
    chances: int = 20
    correlation: float = 0.1


IDLE = (
    World("Steady at 30%", lambda _: 0.3),
    World("Drifting from 40% to 16%", lambda n: 0.4 - 0.24 * n / SESSIONS),
    World("30%, and 95% in sessions 220 to 279", lambda n: 0.95 if 220 <= n < 280 else 0.3),
    World("Steady at 30%, one chance a session", lambda _: 0.3, chances=1, correlation=0),
)
WORKING = (
    World("30% against 15%", lambda _: 0.3, 0.5),
    World("30% against 15%, no correlation", lambda _: 0.3, 0.5, correlation=0),
    World("30% against 15%, correlation 0.3", lambda _: 0.3, 0.5, correlation=0.3),
    World("30% against 0%", lambda _: 0.3, 0),
    World("70% against 30%, one chance a session", lambda _: 0.7, 3 / 7, chances=1, correlation=0),
    World("30% against 15%, one chance a session", lambda _: 0.3, 0.5, chances=1, correlation=0),
)


class Runs:
    """Arrays have a row for each run, and a column for each session."""

    def __init__(self, world: World, count: int) -> None:
        random = np.random.default_rng(list(world.name.encode()))
        self.with_rule = random.random((count, SESSIONS)) < 0.5
        chance = np.array([world.rate(n) for n in range(SESSIONS)]) * np.where(
            self.with_rule, world.factor, 1
        )
        if world.correlation:
            weight = (1 - world.correlation) / world.correlation
            chance = random.beta(np.maximum(chance, 1e-9) * weight, (1 - chance) * weight)
        self.chances, self.hits = world.chances, random.binomial(world.chances, chance)
        self.shares = self.hits / world.chances

    def seen(self, run: int, count: int = SESSIONS) -> list[Observation]:
        return list(map(Observation, self.with_rule[run, :count].tolist(), self.shares[run, :count].tolist()))

    def trial_calls(self, shift: str) -> list[float]:
        """For each run, the sessions after which `trial status` first makes this call, or infinity."""
        found = []
        for run, wealth in enumerate(self._trial_wealth(1 if shift == "higher" else -1)):
            if run < CHECKED_RUNS:
                first = next((n for n, each in enumerate(wealth, 1) if each >= 40), None)
                assert first == sessions_until(shift, self.seen(run))
            looks = (np.flatnonzero(wealth >= WORTH_ASKING) + 1).tolist()
            found.append(next((n for n in looks if shift_of(self.seen(run, n)) == shift), inf))
        return found

    def _trial_wealth(self, sign: int) -> np.ndarray:
        centre = spread = np.full(len(self.shares), 0.5)
        purses, wealth = np.ones((len(EFFECTS), len(centre))), []
        for count, (coin, share) in enumerate(zip(self.with_rule.T, self.shares.T, strict=True), 2):
            payoff = np.where(coin, 2, -2) * sign * (share - centre)
            cap = MOST_AT_RISK / (2 * np.maximum(centre, 1 - centre) + 1 / SCALE)
            purses *= 1 + np.minimum(np.array(EFFECTS)[:, None] / spread, cap) * (payoff - 1 / SCALE)
            wealth.append(purses.mean(axis=0))
            centre = centre + (share - centre) / min(count, MEMORY)
            spread = np.maximum(spread + (payoff**2 - spread) / min(count, MEMORY), 1 / SCALE)
        return np.array(wealth).T

    def is_called_by_effect(self, run: int) -> bool:
        """Had the rule been written half way through. It does nothing, so the sessions are the same."""
        called = self._effect_calls_at(run, self._effect_looks(run))
        assert run >= CHECKED_RUNS or called == self._effect_calls_at(run, range(1, HALF + 1))
        return called

    def _effect_calls_at(self, run: int, looks: Iterable[int]) -> bool:
        before = self._shares_of(self.hits[run, :HALF])
        periods = (self._shares_of(self.hits[run, HALF : HALF + look]) for look in looks)
        return any(differences.shift_of(before, since, disjoint=True) for since in periods)

    def _shares_of(self, hits: np.ndarray) -> Shares:
        tallies, trials = enumerate(np.bincount(hits).tolist()), self.chances
        return Shares.from_rows((share_of(each, trials), n, n * trials, n * each) for each, n in tallies)

    def _effect_looks(self, run: int) -> list[int]:
        """The likeliest first. A call beats every mean that both periods could share, so also this one."""
        values = np.arange(self.chances + 1) / self.chances
        tallies = np.cumsum(self.hits[run][:, None] == np.arange(self.chances + 1), axis=0)
        before, since = tallies[HALF - 1], tallies[HALF:] - tallies[HALF - 1]
        level = np.round(tallies[HALF:] @ values / np.arange(HALF + 1, SESSIONS + 1), 2)
        levels, which = np.unique(level, return_inverse=True)
        stakes, levels = np.array(STAKES)[:, None], levels[:, None, None]
        up = np.log1p(stakes / levels * (values - levels))[which]
        down = np.log1p(stakes / (1 - levels) * (levels - values))[which]
        wealth = [
            np.exp(first @ before).mean(axis=1) * np.exp(second @ since[:, :, None]).mean(axis=(1, 2))
            for first, second in ((up, down), (down, up))
        ]
        most = np.maximum(*wealth)
        return [look + 1 for look in np.argsort(-most).tolist() if most[look] >= WORTH_ASKING]

    def share_called(self) -> float:
        return fmean(
            min(each) < inf for each in zip(*map(self.trial_calls, ("lower", "higher")), strict=True)
        )


def report_idle(count: int) -> Iterator[bool]:
    print("| A rule that does nothing | Called by a trial | Called by `effect` |")
    for world in IDLE:
        runs = Runs(world, count)
        by_trial, by_effect = runs.share_called(), fmean(map(runs.is_called_by_effect, range(count)))
        print(f"| {world.name} | {by_trial:.1%} | {by_effect:.1%} |", flush=True)
        yield by_trial <= 0.05


def report_working(count: int) -> Iterator[bool]:
    print(f"| A rule that works | Median sessions to `helps` | Called within {SESSIONS} |")
    for world in WORKING:
        needed = Runs(world, count).trial_calls("lower")
        print(f"| {world.name} | {median_high(needed)} | {fmean(n < inf for n in needed):.1%} |", flush=True)
        yield world is not WORKING[0] or median_high(needed) <= 60


def report_widths(count: int) -> Iterator[bool]:
    print("| Sessions | Median width of the interval, at 30% against 15% |")
    runs = Runs(WORKING[0], count)
    for sessions in (60, SESSIONS):
        intervals = (interval_of(runs.seen(run, sessions)) for run in range(min(count, 21)))
        width = median_high(each.high - each.low for each in intervals if each)
        print(f"| {sessions} | {100 * width:.1f} points |", flush=True)
        yield True


def main() -> None:
    reports = {"idle": report_idle, "working": report_working, "widths": report_widths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", choices=reports)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    chosen = [name for name in reports if options.only in (None, name)]
    if missed := [name for name in chosen if not all([*reports[name](options.runs)])]:
        sys.exit(f"A promised figure was missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
