"""Which habits go with lower scores, and what else may be behind that. It shows no cause."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import fsum, sqrt
from statistics import fmean, quantiles
from typing import Generic, NamedTuple, TypeVar

from .betting import SCALE
from .differences import Difference, difference_of, shift_of
from .rates import Shares

Habit = TypeVar("Habit", bound=Hashable)

FEWEST_SESSIONS = 5
"""With a habit, and without it, for it to be compared."""
MOST_LISTED = 50
_LEAST_KEPT = 0.5
"""A gap that shrinks below this part of itself among like sessions may come from what made them unlike."""


@dataclass(frozen=True)
class ScoredSession(Generic[Habit]):
    score: float
    habits: Mapping[Habit, bool]
    """It leaves out those for which the session had no occasion."""
    calls: int
    labels: Mapping[str, str]


class Confounder(NamedTuple):
    label: str | None
    """None for the number of calls."""
    difference: float | None
    """Among sessions that are alike in it. None if no such sessions differ in the habit."""


@dataclass(frozen=True)
class Association(Generic[Habit]):
    habit: Habit
    having: Shares
    lacking: Shares
    difference: Difference
    """The mean score with the habit, minus that without."""
    confounder: Confounder | None

    @property
    def is_shown(self) -> bool:
        return self.difference.call in ("higher", "lower")


def associations(sessions: Sequence[ScoredSession[Habit]]) -> tuple[list[Association[Habit]], int]:
    """The strongest first, and how many habits were compared. Their intervals all hold together."""
    sides = _sides(sessions)
    among = len(sides)
    shown = {habit for habit, pair in sides.items() if shift_of(*pair, disjoint=True, among=among)}
    ranked = sorted(sides, key=lambda habit: (habit not in shown, -_strength(*sides[habit]), repr(habit)))
    strata = dict(_strata(sessions)) if shown else {}
    found: list[Association[Habit]] = []
    for habit in ranked[:MOST_LISTED]:
        lacking, having = sides[habit]
        gap = difference_of(lacking, having, disjoint=True, among=among)
        confounder = _confounder(sessions, habit, gap.difference or 0, strata) if habit in shown else None
        found.append(Association(habit, having, lacking, gap, confounder))
    return sorted(found, key=lambda each: (not each.is_shown, each.confounder is not None)), among


def _sides(sessions: Iterable[ScoredSession[Habit]]) -> dict[Habit, tuple[Shares, Shares]]:
    """The scores without each habit, and with it."""
    scores: defaultdict[Habit, tuple[Counter[int], Counter[int]]] = defaultdict(
        lambda: (Counter[int](), Counter[int]())
    )
    for session in sessions:
        thousandths = round(session.score * SCALE)
        for habit, has in session.habits.items():
            scores[habit][has][thousandths] += 1
    return {
        habit: (Shares(dict(lacking)), Shares(dict(having)))
        for habit, (lacking, having) in scores.items()
        if min(lacking.total(), having.total()) >= FEWEST_SESSIONS
    }


def _strength(lacking: Shares, having: Shares) -> float:
    return abs((having.mean or 0) - (lacking.mean or 0)) / sqrt(1 / having.sessions + 1 / lacking.sessions)


def _strata(sessions: Sequence[ScoredSession[Habit]]) -> Iterator[tuple[str | None, Sequence[Hashable]]]:
    """Ways to sort the sessions into like ones. A label that names each session makes no two alike."""
    for name in sorted({name for session in sessions for name in session.labels}):
        values = [session.labels.get(name) for session in sessions]
        if 1 < len(set(values)) <= len(sessions) / 2:
            yield name, values
    cuts = quantiles([session.calls for session in sessions], n=5)
    yield None, [bisect_left(cuts, session.calls) for session in sessions]


def _confounder(
    sessions: Sequence[ScoredSession[Habit]],
    habit: Habit,
    gap: float,
    strata: Mapping[str | None, Sequence[Hashable]],
) -> Confounder | None:
    def kept(each: Confounder) -> float:
        return max(0, (each.difference or 0) / gap)

    candidates = (Confounder(name, _within(sessions, habit, values)) for name, values in strata.items())
    likeliest = min(candidates, key=kept)
    return likeliest if kept(likeliest) < _LEAST_KEPT else None


def _within(
    sessions: Sequence[ScoredSession[Habit]], habit: Habit, strata: Sequence[Hashable]
) -> float | None:
    """The Mantel-Haenszel mean of the strata's differences."""
    scores: defaultdict[Hashable, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for session, stratum in zip(sessions, strata, strict=True):
        if (has := session.habits.get(habit)) is not None:
            scores[stratum][has].append(session.score)
    weighted = [
        (len(having) * len(lacking) / (len(having) + len(lacking)), fmean(having) - fmean(lacking))
        for lacking, having in scores.values()
        if having and lacking
    ]
    if not weighted:
        return None
    return round(fsum(weight * gap for weight, gap in weighted) / fsum(each[0] for each in weighted), 4) + 0.0
