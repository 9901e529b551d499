"""Betting against a mean, once per session (Waudby-Smith and Ramdas, arXiv 2010.09686).

Shares and means are whole thousandths. docs/statistics.md explains the method.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import exp, fsum, log
from operator import mul
from typing import Self

SCALE = 1000
ALPHA = 0.05
STAKES = (0.05, 0.15, 0.35, 0.6, 0.9, 0.99, 0.999)
LOG_DECISIVE = log(2 / ALPHA)  # Half of alpha for each side.


def log_mean(logs: Sequence[float]) -> float:
    """The logarithm of the mean of numbers that are too large to hold except as logarithms."""
    top = max(logs)
    return top + log(fsum(exp(value - top) for value in logs) / len(logs))


class Bettor:
    """Bets that the true mean share is higher than a given level."""

    def __init__(self, histogram: Mapping[int, int]) -> None:
        self._shares = list(map(float, histogram))
        self._counts = list(histogram.values())
        self._sessions = sum(self._counts)
        weighted = list(map(mul, histogram, self._counts))
        squared = list(map(mul, histogram, weighted))
        self._total, self._squares, self._cubes = (
            sum(weighted),
            sum(squared),
            sum(map(mul, histogram, squared)),
        )

    @classmethod
    def on_hits(cls, histogram: Mapping[int, int]) -> Self:
        """Finds lower limits."""
        return cls(histogram)

    @classmethod
    def on_misses(cls, histogram: Mapping[int, int]) -> Self:
        """Finds upper limits, counted down from SCALE."""
        return cls({SCALE - share: count for share, count in histogram.items()})

    @property
    def mean(self) -> int:
        """The observed mean share, rounded down."""
        return self._total // max(1, self._sessions)

    def log_wealth(self, level: int) -> float:
        """What a purse of 1 has become, for a level from 1 to SCALE. It falls, convexly, with the level."""
        return log_mean([self._log_wealth(level, stake) for stake in STAKES])

    def rules_out(self, level: int) -> bool:
        """Whether "the mean is at most `level`" is ruled out."""
        if level * self._sessions >= self._total:
            return False  # No bet gains at or above the observed mean.
        least, most = self._bracket(level)
        return least >= LOG_DECISIVE or (most >= LOG_DECISIVE and self.log_wealth(level) >= LOG_DECISIVE)

    def floor(self) -> int:
        """The highest level that is ruled out, or 0."""
        return bisect_left(range(1, self.mean + 1), True, key=lambda level: not self.rules_out(level))

    def _bracket(self, level: int) -> tuple[float, float]:
        """Limits on `log_wealth` that need no pass over the histogram, and settle most levels.

        For y >= -c, log(1 + y) lies from y + (log(1 - c) + c)(y/c)^2 to y - y^2/2 + y^3/3.
        """
        sessions, total, squares = self._sessions, self._total, self._squares
        # The sums over sessions of (share - level) / level, of its square and of its cube.
        first = (total - level * sessions) / level
        second = (squares - 2 * level * total + level**2 * sessions) / level**2
        third = (self._cubes - 3 * level * squares + 3 * level**2 * total - level**3 * sessions) / level**3
        least = [c * first + (log(1 - c) + c) * second for c in STAKES]
        most = [c * first - c**2 * second / 2 + c**3 * third / 3 for c in STAKES]
        return log_mean(least), log_mean(most)

    def _log_wealth(self, level: int, stake: float) -> float:
        # 1 + (stake / level)(share - level), factored so that the loop over shares runs in C.
        shift = level * (1 - stake) / stake
        gains = map(log, map(shift.__add__, self._shares))
        # fsum is exact, so the order of the histogram cannot change the result.
        return self._sessions * log(stake / level) + fsum(map(mul, self._counts, gains))
