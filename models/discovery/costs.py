"""What some calls cost, by a modest method: the calls themselves, and nothing of the recovery."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.times import MINUTE
from .history import Call

_CHARS_PER_TOKEN = 4
_LONGEST_CALL_MS = 10 * MINUTE  # A longer one was most likely waiting for a person.
_NEIGHBOURS = 50


class Request(NamedTuple):
    """One request to a model."""

    tokens: int
    cached: int
    """Those of its tokens that were read from the cache."""
    usd: float | None


Requests = Mapping[tuple[str, str], Request]
"""By agent and batch."""


@dataclass(frozen=True)
class Cost:
    """None is not measured."""

    tokens: int | None = None
    cached: int | None = None
    ms: int | None = None
    usd: float | None = None


def cost_of(calls: Sequence[Call], requests: Requests) -> Cost:
    """Each call's share of the request that chose it, and the time that it ran."""
    shares = [
        (request, 1 / _chosen_together(call))
        for call in calls
        if call.batch and (request := requests.get((call.agent, call.batch)))
    ]
    priced = [request.usd * part for request, part in shares if request.usd is not None]
    times = [call.duration_ms for call in calls if call.duration_ms is not None and call.ok is not None]
    return Cost(
        tokens=round(sum(request.tokens * part for request, part in shares)) if shares else None,
        cached=round(sum(request.cached * part for request, part in shares)) if shares else None,
        ms=round(sum(min(each, _LONGEST_CALL_MS) for each in times)) if times else None,
        usd=round(sum(priced), 4) if priced else None,
    )


def cost_of_results(calls: Sequence[Call]) -> Cost:
    """The results' size, once, although every later request reads them again."""
    return Cost(tokens=sum(call.result_chars for call in calls) // _CHARS_PER_TOKEN, cached=0)


def _chosen_together(call: Call) -> int:
    near = call.context[max(0, call.index - _NEIGHBOURS) : call.index + _NEIGHBOURS]
    return sum(each.batch == call.batch for each in near)
