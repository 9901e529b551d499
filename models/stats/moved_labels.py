"""Which label moved together with a change in a rate. It shows no cause."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import fsum
from statistics import fmean
from typing import NamedTuple

from .detector import FEWEST_SESSIONS

_LEAST_EXPLAINED = 0.7
_CHANCE_VARIANCES = 8
"""A split by time was chosen to fit, so a label that is the whole story may fit worse by this much."""


class Labelled(NamedTuple):
    share: float
    labels: Mapping[str, str]


class MovedLabel(NamedTuple):
    name: str
    value: str
    was: str | None
    """The value that gave way the most. None for sessions without the label."""


def moved_labels(before: Sequence[Labelled], since: Sequence[Labelled]) -> list[MovedLabel]:
    """Those that account for the change, by name. With more than one, the data cannot tell them apart."""
    if not before or not since or not (shift := _mean(since) - _mean(before)):
        return []
    noise = max(_misfit(before) / len(before), _misfit(since) / len(since))
    slack = max(_CHANCE_VARIANCES * noise, shift**2)
    misfits = dict(_candidates(before, since, shift))
    allowed = min([_misfit(before) + _misfit(since), *misfits.values()]) + slack
    return [
        MovedLabel(name, value, _replaced(name, before, since))
        for (name, value), misfit in sorted(misfits.items())
        if misfit <= allowed
    ]


def _candidates(
    before: Sequence[Labelled], since: Sequence[Labelled], shift: float
) -> Iterator[tuple[tuple[str, str], float]]:
    """The values whose spread explains most of the shift, each with the misfit of splitting by it."""
    earlier, later = (
        Counter(pair for each in side for pair in each.labels.items()) for side in (before, since)
    )
    for (name, value), count in later.items():
        spread = count / len(since) - earlier[name, value] / len(before)
        if count < FEWEST_SESSIONS or spread <= 0:
            continue
        having = [each for each in (*before, *since) if each.labels.get(name) == value]
        others = [each for each in (*before, *since) if each.labels.get(name) != value]
        if spread * (_mean(having) - _mean(others)) / shift >= _LEAST_EXPLAINED:
            yield (name, value), _misfit(having) + _misfit(others)


def _replaced(name: str, before: Sequence[Labelled], since: Sequence[Labelled]) -> str | None:
    earlier, later = (Counter(each.labels.get(name) for each in side) for side in (before, since))
    return max(earlier, key=lambda value: earlier[value] / len(before) - later[value] / len(since))


def _mean(sessions: Sequence[Labelled]) -> float:
    return fmean(each.share for each in sessions)


def _misfit(sessions: Sequence[Labelled]) -> float:
    mean = _mean(sessions)
    return fsum((each.share - mean) ** 2 for each in sessions)
