"""The difference between two groups' mean session shares, with an interval that holds at every look."""

from bisect import bisect_left
from functools import cache
from math import fsum, log
from typing import Literal

from pydantic import BaseModel, ConfigDict

from .betting import LOG_DECISIVE, SCALE, Bettor, log_mean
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


def difference_of(before: Shares, after: Shares, *, disjoint: bool = False, among: int = 1) -> Difference:
    """How `after` differs from `before`.

    Pass `disjoint` only when no session is in both groups. It gives a narrower interval.
    `among` so many differences, the intervals are widened until all hold together.
    """
    first, second = before.mean, after.mean
    if first is None or second is None:
        return Difference(difference=None, low=-1, high=1, call="not-enough")
    rise, fall = _Gap(after, before, disjoint, among), _Gap(before, after, disjoint, among)
    low, high = rise.floor() / SCALE, -fall.floor() / SCALE
    return Difference(
        difference=round(second - first, 4) + 0.0,  # Adding zero turns -0.0 into 0.0.
        low=low,
        high=high,
        call=_call(low, high, margin=min(max(first / 2, NARROWEST_MARGIN), WIDEST_MARGIN)),
    )


def shift_of(
    before: Shares, after: Shares, *, disjoint: bool = False, among: int = 1
) -> Literal["higher", "lower"] | None:
    """The call of `difference_of` if it is one of these two, without the search for the interval's ends."""
    first, second = before.mean, after.mean
    if first is None or second is None:
        return None
    if second > first:
        return "higher" if _Gap(after, before, disjoint, among).rules_out(1) else None
    return "lower" if _Gap(before, after, disjoint, among).rules_out(1) else None


def _call(low: float, high: float, margin: float) -> DifferenceCall:
    if low > 0:
        return "higher"
    if high < 0:
        return "lower"
    return "none" if -margin < low and high < margin else "not-enough"


class _Gap:
    """Bets that one group's true mean exceeds another's by more than a given number of thousandths."""

    def __init__(self, upper: Shares, lower: Shares, disjoint: bool, among: int) -> None:
        on_hits, on_misses = Bettor.on_hits(upper.histogram), Bettor.on_misses(lower.histogram)
        self._hits_wealth, self._misses_wealth = cache(on_hits.log_wealth), cache(on_misses.log_wealth)
        self._decisive = LOG_DECISIVE + log(among)
        self._lead = on_hits.mean - on_misses.mean
        # One purse can ride on both groups in turn only if no session settles two bets at once.
        # Otherwise each group gets half of it, which is fair whatever ties them.
        self._combine = fsum if disjoint else log_mean

    def floor(self) -> int:
        """The highest gap that is ruled out, or -SCALE."""
        return bisect_left(range(1 - SCALE, SCALE), True, key=lambda gap: not self.rules_out(gap)) - SCALE

    def rules_out(self, gap: int) -> bool:
        """Whether the bets beat every pair of true means with at most this gap."""
        total = SCALE + gap + 1  # The extra 1 covers the pairs between whole thousandths.
        first, last = max(1, total - SCALE), min(SCALE, total - 1)

        def wealth(level: int) -> float:
            return self._combine((self._hits_wealth(level), self._misses_wealth(total - level)))

        # The pair that is equally far from both observed means usually stands if any does.
        if wealth(min(max((total + self._lead) // 2, first), last)) < self._decisive:
            return False
        # Wealth is convex in the level, so it is least where it stops falling.
        steps = bisect_left(range(first, last), True, key=lambda level: wealth(level + 1) >= wealth(level))
        return wealth(first + steps) >= self._decisive
