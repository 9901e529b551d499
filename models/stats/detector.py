"""Finds the moments at which a rate changed, by betting on each session against those before it.

It is a CUSUM of conformal e-values. docs/statistics.md explains the method and its bound on false alarms.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from .betting import SCALE
from .rates import share_of

SESSIONS_PER_FALSE_ALARM = 1000
STAKES = (0.05, 0.15, 0.35, 0.6, 0.9)
FEWEST_SESSIONS = 3
"""That an alarm rests on."""

_BETS = 2 * len(STAKES)  # Each stake on a rise, and then each on a fall.
_KINDS_OF_SERIES = 2  # Tools and hypotheses.
_FEWEST_SERIES = 8


def threshold_for(series: int) -> int:
    """The wealth that raises an alarm among so many series of one kind. It moves in powers of two."""
    room = 1 << (max(series, _FEWEST_SERIES) - 1).bit_length()
    return SESSIONS_PER_FALSE_ALARM * _KINDS_OF_SERIES * room * _BETS


class Point(NamedTuple):
    """One stretch of a session in a series. Points sort in the order in which they are bet on."""

    at: int
    agent: str
    session: str
    stretch: int
    trials: int
    hits: int


class Sums(NamedTuple):
    sessions: int = 0
    shares: int = 0
    """In thousandths."""
    trials: int = 0
    hits: int = 0

    @property
    def mean(self) -> float:
        return self.shares / (SCALE * max(1, self.sessions))

    def less(self, earlier: "Sums") -> "Sums":
        return Sums(*(own - other for own, other in zip(self, earlier, strict=True)))


class Start(NamedTuple):
    point: Point
    earlier: Sums
    """All of the series before that point."""


class Alarm(NamedTuple):
    rises: bool
    start: Start
    noticed_at: int
    seen: Sums
    """All of the series up to the alarm."""


class Change(NamedTuple):
    rises: bool
    first: Point
    """The first session at the new rate, as far as the bets can tell."""
    noticed_at: int
    noticed_after: int
    """How many sessions the alarm took."""
    before: Sums
    since: Sums
    """From the last alarm, and up to the next change. If it is over, `since` reaches only to its alarm."""
    is_over: bool
    """The rate went back with no alarm of its own."""
    ongoing: bool
    """It is the latest change, and not over."""
    previous_noticed_at: int | None


@dataclass
class Detector:
    threshold: int
    seen: Sums = field(default_factory=Sums)
    alarms: tuple[Alarm, ...] = ()
    wealth: tuple[float, ...] = (0.0,) * _BETS
    starts: tuple[Start | None, ...] = (None,) * _BETS

    def after(self, points: Iterable[Point]) -> Self:
        """The same whether the points come at once or in parts."""
        seen, alarms, wealth, starts = self.seen, list(self.alarms), list(self.wealth), list(self.starts)
        baseline = alarms[-1].seen if alarms else Sums()
        for point in points:
            share, here = share_of(point.hits, point.trials), Start(point, seen)
            seen = Sums(
                seen.sessions + 1, seen.shares + share, seen.trials + point.trials, seen.hits + point.hits
            )
            # The mean includes this session, which is what makes the bet fair with no known rate.
            mean = (seen.shares - baseline.shares) / (seen.sessions - baseline.sessions)
            for bet, gain in enumerate(_gains(share, mean)):
                if wealth[bet] > 1:
                    wealth[bet] *= gain
                else:
                    wealth[bet], starts[bet] = gain, here
            if (most := max(wealth)) < self.threshold or not (start := starts[wealth.index(most)]):
                continue
            if seen.sessions - start.earlier.sessions >= FEWEST_SESSIONS:
                alarms.append(Alarm(wealth.index(most) < len(STAKES), start, point.at, seen))
                # The sessions behind an alarm were picked for being unusual, so they are no baseline.
                baseline, wealth = seen, [0.0] * _BETS
        return replace(self, seen=seen, alarms=tuple(alarms), wealth=tuple(wealth), starts=tuple(starts))

    def changes(self) -> list[Change]:
        """Oldest first."""
        openings = [Sums(), *(alarm.seen for alarm in self.alarms)]
        closings = [*(alarm.start.earlier for alarm in self.alarms), self.seen][1:]
        found: list[Change] = []
        for alarm, opening, closing in zip(self.alarms, openings, closings, strict=False):
            turn = alarm.start.earlier
            before, run = turn.less(opening), alarm.seen.less(turn)
            is_over = _is_over(before, run, closing.less(alarm.seen))
            found.append(
                Change(
                    rises=alarm.rises,
                    first=alarm.start.point,
                    noticed_at=alarm.noticed_at,
                    noticed_after=run.sessions,
                    before=before,
                    since=run if is_over else closing.less(turn),
                    is_over=is_over,
                    ongoing=alarm is self.alarms[-1] and not is_over,
                    previous_noticed_at=found[-1].noticed_at if found else None,
                )
            )
        return found


def _gains(share: int, mean: float) -> list[float]:
    rise = (share - mean) / mean if mean else 0.0
    fall = (mean - share) / (SCALE - mean) if mean < SCALE else 0.0
    return [1 + stake * edge for edge in (rise, fall) for stake in STAKES]


def _is_over(before: Sums, run: Sums, later: Sums) -> bool:
    """Whether the sessions after the alarm are back near the old rate.

    A short outage is too small a baseline for its own end to raise an alarm soon.
    """
    if later.sessions < max(10, run.sessions):
        return False
    jump = run.mean - before.mean
    return (later.mean - before.mean) * jump < jump**2 / 4
