"""A synthetic fleet with known true rates. The same `Fleet` always gives the same events."""

from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from random import Random

from ..events import Event
from ..text.digests import fingerprint
from .fleet import Fleet, change_moment, duration_ms
from .session import SimulatedSession

__all__ = ["Fleet", "agent_names", "change_moment", "duration_ms", "events"]

_MODELS = ("synthetic-large", "synthetic-small")
_TEAMS = ("platform", "payments", "search")


def agent_names(fleet: Fleet) -> list[str]:
    width = len(str(fleet.agents))
    return [f"{fleet.prefix}-{number:0{width}}" for number in range(1, fleet.agents + 1)]


def events(fleet: Fleet) -> Iterator[Event]:
    """In time order, with the agents interleaved. Memory holds one burst per agent."""
    # In the ids, so that another fleet's events are not dropped as repeats of these.
    run = fingerprint(fleet.model_dump_json(), 4)
    agents = (_agent_events(fleet, run, index, name) for index, name in enumerate(agent_names(fleet)))
    return merge(*agents, key=attrgetter("at"))


def _agent_events(fleet: Fleet, run: str, index: int, agent: str) -> Iterator[Event]:
    random = Random(f"{fleet.seed}/{index}")
    labels = {
        "harness": "dsh",
        "model": _MODELS[index % len(_MODELS)],
        "team": _TEAMS[index % len(_TEAMS)],
        "synthetic": "true",
    }
    for number in range(1, fleet.sessions + 1):
        is_subagent = fleet.subagent_every > 0 and number % fleet.subagent_every == 0
        yield from SimulatedSession(
            fleet,
            random,
            agent=agent,
            session=f"{run}-{index + 1}-{number}",
            depth=int(is_subagent),
            labels=labels,
            start=fleet.start + (number - 1) * fleet.session_ms,
        ).events()
