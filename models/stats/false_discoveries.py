"""Which of many calls still stand when all are made together: Benjamini-Hochberg for e-values (e-BH)."""

from collections.abc import Sequence
from math import log

from .betting import LOG_DECISIVE
from .rates import Call, Shares, call_of, log_wealth_behind


def joint_calls(rates: Sequence[tuple[Shares, float]]) -> list[Call]:
    """For sessions and their bounds. On average at most 5% of these calls are false, however they are tied.

    The k calls with the most wealth stand if each has `count / k` times what a call on its own needs.
    """
    calls: list[Call] = [call_of(*each) for each in rates]
    wealth = {n: log_wealth_behind(call, *rates[n]) for n, call in enumerate(calls) if call != "undecided"}
    count = sum(bool(shares.sessions) for shares, _ in rates)
    ranked = sorted(wealth, key=wealth.__getitem__, reverse=True)
    while ranked and wealth[ranked[-1]] < LOG_DECISIVE + log(count / len(ranked)):
        calls[ranked.pop()] = "undecided"
    return calls
