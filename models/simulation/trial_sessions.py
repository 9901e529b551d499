"""Synthetic sessions under running trials. Their agent obeys one of the rules, and ignores the others."""

from collections.abc import Iterator
from random import Random

from ..events import Event, event_from
from ..text.json_object import Json
from ..trials import coin
from .fleet import Fleet
from .session import SimulatedSession

AGENT = "sim-1"


def trial_sessions(fleet: Fleet, offers: list[Json], obeyed: str) -> Iterator[list[Event]]:
    """Each session's events. With the rule `obeyed`, its failure rate is multiplied by `change_factor`."""
    random, labels = Random(fleet.seed), {"harness": "dsh", "synthetic": "true"}
    better = fleet.model_copy(update={"failure_rate": fleet.failure_rate * fleet.change_factor})
    for number in range(fleet.sessions):
        name, start = f"session-{fleet.seed}-{number + 1}", fleet.start + number * fleet.session_ms
        who = {"agent": AGENT, "session": name, "at": start, "labels": labels}
        own = better if obeyed in coin.rules_for(offers, AGENT, name) else fleet
        session = SimulatedSession(
            own, random, agent=AGENT, session=name, depth=0, labels=labels, start=start
        )
        yield [*(event_from(coin.assignment(each, AGENT, name) | who) for each in offers), *session.events()]
