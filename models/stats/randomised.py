"""The effect of a treatment that a fair coin gives to each session, by betting on the coin.

docs/statistics.md explains the method.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from math import fsum, log1p
from statistics import fmean
from typing import Literal, NamedTuple

from .betting import LOG_DECISIVE, SCALE, log_mean

Shift = Literal["higher", "lower"]

EFFECTS = (0.03, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6)
"""The purse is split between them, and each part stakes what is best for an effect of its size."""
MOST_AT_RISK = 0.95
MEMORY = 30
"""The centre and the spread follow about this many of the latest sessions, and so keep up with a drift."""


class Observation(NamedTuple):
    treated: bool
    value: float
    """From 0 to 1."""


class Interval(NamedTuple):
    """Of the treated sessions' mean minus the others'."""

    difference: float
    low: float
    high: float


class _Round(NamedTuple):
    payoff: float
    """Its expected value is the effect, whatever the centre and whatever the session's own level."""
    reach: float
    """No payoff could have been further from zero."""
    spread: float


def _rounds(observations: Iterable[Observation], sign: int) -> Iterator[_Round]:
    """A round's terms depend only on the sessions before it. With a sign of -1 the effect is a fall."""
    centre = spread = 0.5
    for count, (treated, value) in enumerate(observations, 2):
        payoff = (2 if treated else -2) * sign * (value - centre)
        yield _Round(payoff, 2 * max(centre, 1 - centre), spread)
        weight = 1 / min(count, MEMORY)
        centre += weight * (value - centre)
        spread = max(spread + weight * (payoff**2 - spread), 1 / SCALE)


def _log_gain(bet: _Round, effect: float, level: float) -> float:
    stake = min(effect / bet.spread, MOST_AT_RISK / (bet.reach + level))
    return log1p(stake * (bet.payoff - level))


def _rules_out(rounds: Sequence[_Round], thousandths: int) -> bool:
    """Whether "the effect is at most this" is ruled out. Wealth falls as the level rises."""
    level = thousandths / SCALE
    return log_mean([fsum(_log_gain(bet, each, level) for bet in rounds) for each in EFFECTS]) >= LOG_DECISIVE


def _floor(observations: Sequence[Observation], sign: int, seen: float) -> float:
    """The highest level that is ruled out. It is never above the effect that was seen."""
    rounds, levels = list(_rounds(observations, sign)), range(1 - SCALE, SCALE)
    ruled_out = bisect_left(
        levels, True, key=lambda level: level / SCALE > seen or not _rules_out(rounds, level)
    )
    return (ruled_out - SCALE) / SCALE


def _difference(observations: Sequence[Observation]) -> float | None:
    treated, others = ([each.value for each in observations if each.treated == arm] for arm in (True, False))
    return round(fmean(treated) - fmean(others), 4) + 0.0 if treated and others else None


def interval_of(observations: Sequence[Observation]) -> Interval | None:
    """In the order of their coins. None until both arms have a session."""
    if (seen := _difference(observations)) is None:
        return None
    return Interval(seen, _floor(observations, 1, seen), 0.0 - _floor(observations, -1, -seen))


def shift_of(observations: Sequence[Observation]) -> Shift | None:
    """The side of zero on which `interval_of` wholly lies, without the search for its ends."""
    seen = _difference(observations) or 0
    if abs(seen) < 1 / SCALE or not _rules_out(list(_rounds(observations, 1 if seen > 0 else -1)), 1):
        return None
    return "higher" if seen > 0 else "lower"


def sessions_until(shift: Shift, observations: Iterable[Observation]) -> int | None:
    """After how many sessions the bets first rule out "no effect" on this side. For simulations."""
    purses = [0.0] * len(EFFECTS)
    for count, bet in enumerate(_rounds(observations, 1 if shift == "higher" else -1), 1):
        purses = [own + _log_gain(bet, each, 1 / SCALE) for own, each in zip(purses, EFFECTS, strict=True)]
        if max(purses) >= LOG_DECISIVE and log_mean(purses) >= LOG_DECISIVE:
            return count
    return None
