"""The difference between two groups' mean session shares, with an interval that holds at every look."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from math import fsum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from .betting import LOG_DECISIVE, SCALE, Bettor, bettors, log_mean
from .rates import Shares

DifferenceCall = Literal["higher", "lower", "none", "not-enough"]

# "none" needs an interval that rules out a change by half of the first group's mean, within these limits.
NARROWEST_MARGIN = 0.05
WIDEST_MARGIN = 0.15


class Difference(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    difference: float | None
    """The second group's mean minus the first's. Null when either has no sessions."""
    low: float
    high: float
    call: DifferenceCall
    """`higher` or `lower` when the interval leaves out zero. Otherwise `none` if it is narrow."""


def difference_of(before: Shares, after: Shares, *, disjoint: bool = False) -> Difference:
    """How `after` differs from `before`.

    Pass `disjoint` only when no session is in both groups. It gives a narrower interval.
    """
    first, second = before.mean, after.mean
    if first is None or second is None:
        return Difference(difference=None, low=-1, high=1, call="not-enough")
    # One purse can ride on both groups in turn only if no session settles two bets at once.
    # Otherwise each group gets half of it, which is fair whatever ties them.
    combine = fsum if disjoint else log_mean
    before_hits, before_misses = bettors(before.histogram)
    after_hits, after_misses = bettors(after.histogram)
    low = _floor(after_hits, before_misses, combine) / SCALE
    high = -_floor(before_hits, after_misses, combine) / SCALE
    return Difference(
        difference=round(second - first, 4) + 0.0,  # Adding zero turns -0.0 into 0.0.
        low=low,
        high=high,
        call=_call(low, high, margin=min(max(first / 2, NARROWEST_MARGIN), WIDEST_MARGIN)),
    )


def _call(low: float, high: float, margin: float) -> DifferenceCall:
    if low > 0:
        return "higher"
    if high < 0:
        return "lower"
    return "none" if -margin < low and high < margin else "not-enough"


def _floor(on_hits: Bettor, on_misses: Bettor, combine: Callable[[Sequence[float]], float]) -> int:
    """The highest gap for which "one group's mean exceeds the other's by at most this" is ruled out."""
    hits_wealth, misses_wealth = cache(on_hits.log_wealth), cache(on_misses.log_wealth)

    def stands(gap: int) -> bool:
        # Every pair of means with this gap must lose. The extra 1 covers pairs between the thousandths.
        total = SCALE + gap + 1

        def wealth(level: int) -> float:
            return combine((hits_wealth(level), misses_wealth(total - level)))

        # Wealth is convex in the level, so it is least where it stops falling.
        levels = range(max(1, total - SCALE), min(SCALE, total - 1) + 1)
        least = bisect_left(levels[:-1], True, key=lambda level: wealth(level + 1) >= wealth(level))
        return wealth(levels[least]) < LOG_DECISIVE

    return bisect_left(range(1 - SCALE, SCALE), True, key=stands) - SCALE
