"""What some calls cost, by a modest method: the calls themselves, and nothing of the recovery."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.times import MINUTE

_CHARS_PER_TOKEN = 4
_LONGEST_CALL_MS = 10 * MINUTE  # A longer one was most likely waiting for a person.


class Charge(NamedTuple):
    """What is needed of a call to cost it."""

    agent: str
    batch: str | None
    together: int
    """How many calls its batch has."""
    ms: float | None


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


def cost_of(charges: Sequence[Charge], requests: Requests) -> Cost:
    """Each call's share of the request that chose it, and the time that it ran."""
    shares = [
        (request, 1 / each.together)
        for each in charges
        if each.batch and (request := requests.get((each.agent, each.batch)))
    ]
    priced = [request.usd * part for request, part in shares if request.usd is not None]
    times = [min(each.ms, _LONGEST_CALL_MS) for each in charges if each.ms is not None]
    return Cost(
        tokens=round(sum(request.tokens * part for request, part in shares)) if shares else None,
        cached=round(sum(request.cached * part for request, part in shares)) if shares else None,
        ms=round(sum(times)) if times else None,
        usd=round(sum(priced), 4) if priced else None,
    )


def cost_of_results(chars: int) -> Cost:
    """The results' size, once, although every later request reads them again."""
    return Cost(tokens=chars // _CHARS_PER_TOKEN, cached=0)
