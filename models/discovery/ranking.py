"""All the troubles in a history, worst first."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from ..text.times import DAY, MINUTE
from .costs import Cost, Requests, cost_of, cost_of_results
from .failures import find_fixed_failures, find_other_failures
from .habits import find_bypasses, find_hidden_failures, find_huge_results, find_refusals
from .history import History, sessions_of
from .lint import find_lint_rules
from .missing_paths import find_guessed_paths, find_missing_paths
from .retries import find_retries
from .troubles import Search, Trouble

# The more particular come first, as a call belongs to the first trouble that takes it.
_FINDERS = (
    *(find_bypasses, find_missing_paths, find_lint_rules, find_fixed_failures, find_guessed_paths),
    *(find_other_failures, find_retries, find_refusals, find_hidden_failures, find_huge_results),
)
_WITH_A_RULE = 4
_MISSED_WHEN_STOPPED = 5  # Had it gone on, so long a gap would come less than once in a hundred times.
_HALF_LIFE = 30 * DAY


@dataclass(frozen=True)
class Discovery:
    trouble: Trouble
    cost: Cost
    stopped: bool
    score: float


def troubles_in(history: History) -> list[Trouble]:
    search = Search(history)
    for find in _FINDERS:
        find(search)
    return search.found


def ranked(troubles: Sequence[Trouble], history: History, requests: Requests) -> list[Discovery]:
    """Age is measured from the newest call, so the same history always ranks the same."""
    starts: dict[tuple[str, str], tuple[int, str | None]] = {}
    timed = [call for call in history.calls if not call.untimed]
    for call in timed:
        known = starts.get((call.agent, call.session))
        if known is None or call.at < known[0]:
            starts[call.agent, call.session] = call.at, call.project
    newest = max((call.at for call in timed), default=0)
    found: list[Discovery] = []
    for trouble in troubles:
        projects = {call.project for call in trouble.calls}
        missed = age = 0
        if not any(call.untimed for call in trouble.calls):  # One with no time may be the latest.
            missed = _missed(trouble, sorted(at for at, project in starts.values() if project in projects))
            age = newest - trouble.calls[-1].at
        cost, stopped = _cost(trouble, requests), missed >= _MISSED_WHEN_STOPPED
        freshness = (0.1 if stopped else 1) * 0.5 ** (age / _HALF_LIFE)
        found.append(Discovery(trouble, cost, stopped, _harm(trouble, cost) * freshness))
    return sorted(found, key=lambda each: (each.stopped, -each.score, each.trouble.id))


def _cost(trouble: Trouble, requests: Requests) -> Cost:
    if trouble.kind in ("bypass", "hidden-failure"):
        return Cost()  # These calls were not wasted. What they let through cannot be measured.
    if trouble.kind == "huge-result":
        return cost_of_results(sum(call.result_chars for call in trouble.calls))
    return cost_of([call.charge for call in trouble.calls], requests)


def _harm(trouble: Trouble, cost: Cost) -> float:
    """Ten calls, ten minutes or a million tokens count as one more session."""
    size = len(sessions_of(trouble.calls)) + len(trouble.calls) / 10
    size += (cost.ms or 0) / (10 * MINUTE) + (cost.tokens or 0) / 1_000_000
    return sqrt(size) * trouble.weight * (_WITH_A_RULE if trouble.rule else 1)


def _missed(trouble: Trouble, starts: Sequence[int]) -> float:
    """How many of the sessions since its last call it would have reached at its former rate."""
    last = bisect_right(starts, trouble.calls[-1].at)
    rate = (len(sessions_of(trouble.calls)) - 1) / max(last, 1)  # From the start, as trouble is bursty.
    return min(rate, 1) * (len(starts) - last)
