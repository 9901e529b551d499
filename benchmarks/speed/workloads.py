"""The synthetic streams that the benchmarks publish."""

import uuid
from collections import defaultdict
from functools import cache
from random import Random
from typing import NamedTuple

from probanda.app.wiring import wall_clock
from probanda.models.events import Usage, encode_event
from probanda.models.simulation import Fleet, events


class Keyed(NamedTuple):
    agent: str
    id: str
    value: bytes


def keyed(stream):
    return (Keyed(event.agent, event.id, encode_event(event)) for event in stream)


def fleet_of(count, agents=200, calls=60):
    """About `count` events, with usage: a session has 1.47 for each call."""
    return Fleet(
        agents=agents,
        sessions=max(1, round(count / agents / calls / 1.47)),
        calls=calls,
        start="2000-01-01T00:00:00Z",
    )


def with_usage(stream):
    """One usage event for each reply. They are cheap, so more of them would flatter a cost per event."""
    for event in stream:
        yield event
        if event.type == "message" and event.role == "assistant":
            place = event.model_dump(include={"agent", "session", "at", "depth", "labels"})
            yield Usage(
                id=f"{event.id}-u", request=event.id, input=900, output=300, cache_read=20_000, **place
            )


def without_usage(records):
    """For the release that does not know that type."""
    return [record for record in records if b'"type":"usage"' not in record.value]


@cache
def standard(size):
    return list(keyed(with_usage(events(fleet_of(size)))))


def varied(stream):
    """The simulator's ids are in order, and it has few commands and paths. Real ones defeat the caches.

    The stream is moved to end now, or the worker would end every session as idle.
    """
    random, shift = Random(1), wall_clock() - max(event.at for event in stream)
    for event in stream:
        changed = {"id": uuid.UUID(int=random.getrandbits(128)).hex, "at": event.at + shift}
        if event.type == "tool_call":
            changed["cwd"] = f"/srv/{event.session}"
            if command := event.args.get("command"):
                changed["args"] = {"command": f"cd {changed['cwd']} && {command} x{random.random()} 2>&1"}
        yield event.model_copy(update=changed)


def wide(agents, live_count):
    """A past that leaves each agent at some point of a session, and then an event of each agent in turn."""
    turns = -(-live_count // agents)
    # 19 calls are the longest single burst, so no session pauses for long enough to look idle.
    fleet = Fleet(agents=agents, sessions=1 + turns // 20, calls=19)
    by_agent = defaultdict(list)
    for event in with_usage(events(fleet)):
        by_agent[event.agent].append(event)
    past, futures = [], []
    for number, own in enumerate(by_agent.values()):
        cut = 1 + number % (len(own) - turns)
        past += own[:cut]
        futures.append(own[cut : cut + turns])
    past.sort(key=lambda event: event.at)
    live = [event for turn in zip(*futures, strict=True) for event in turn][:live_count]
    records = list(keyed(varied(past + live)))
    return records[: len(past)], records[len(past) :]


def endless(agents):
    """An event of each agent in turn, stamped as it is taken. Sessions end at different times."""
    fleets = (
        Fleet(agents=1, sessions=1000, calls=30 + number % 60, seed=number, prefix=f"sim{number}")
        for number in range(agents)
    )
    for turn in zip(*map(events, fleets), strict=False):
        yield from keyed(event.model_copy(update={"at": wall_clock()}) for event in turn)
