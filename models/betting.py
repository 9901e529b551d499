"""Betting against a mean, once per session (Waudby-Smith and Ramdas, arXiv 2010.09686).

Shares and means are whole thousandths. docs/statistics.md explains the method.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from math import exp, fsum, log
from operator import mul

SCALE = 1000
ALPHA = 0.05
STAKES = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
LOG_DECISIVE = log(2 / ALPHA)  # Half of alpha for each side.


def log_mean(logs: Sequence[float]) -> float:
    """The logarithm of the mean of numbers that are too large to hold except as logarithms."""
    top = max(logs)
    return top + log(fsum(exp(value - top) for value in logs) / len(logs))


class Bettor:
    """Bets that the true mean share is higher than a given level."""

    def __init__(self, histogram: Mapping[int, int]) -> None:
        self._shares = [float(share) for share in histogram]
        self._counts = list(histogram.values())
        self._sessions = sum(self._counts)
        self._total = sum(share * count for share, count in histogram.items())

    def log_wealth(self, level: int) -> float:
        """What a purse of 1 has become, for a level from 1 to SCALE. It falls, convexly, with the level."""
        return log_mean([self._log_wealth(level, stake) for stake in STAKES])

    def rules_out(self, level: int) -> bool:
        """Whether "the mean is at most `level`" is ruled out."""
        # No bet gains at or above the observed mean.
        return level * self._sessions < self._total and self.log_wealth(level) >= LOG_DECISIVE

    def floor(self) -> int:
        """The highest level that is ruled out, or 0."""
        levels = range(1, self._total // max(1, self._sessions) + 1)
        return bisect_left(levels, True, key=lambda level: not self.rules_out(level))

    def _log_wealth(self, level: int, stake: float) -> float:
        # 1 + (stake / level)(share - level), factored so that the loop over shares runs in C.
        shift = level * (1 - stake) / stake
        gains: Iterable[float] = map(log, map(shift.__add__, self._shares))
        # fsum is exact, so the order of the histogram cannot change the result.
        return self._sessions * log(stake / level) + fsum(map(mul, self._counts, gains))


def bettors(histogram: Mapping[int, int]) -> tuple[Bettor, Bettor]:
    """One on the shares of hits, for a lower limit, and one on the shares of misses, for an upper limit."""
    return Bettor(histogram), Bettor({SCALE - share: count for share, count in histogram.items()})
