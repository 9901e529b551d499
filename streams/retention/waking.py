"""Gives back the expired states of a session that goes on, by stepping its events again with no output."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import orjson

from ...models.engine.judge import Judge
from ...models.engine.meter import RATES, Meter
from ...models.engine.observer import observe
from ...models.engine.segments import segments_of
from ...models.engine.states import StateKey, States
from ...models.events import stored_event
from ...models.roles.classify import Roles
from ...projections.expiry import dormant
from ...projections.queries import history
from ...projections.queries.history import StoredEvent
from ...projections.states import Owner
from .past import Past

_PAGE = 5000


def cannot_be_stepped_again(judges: Mapping[str, Judge], key: StateKey, state: bytes) -> bool:
    """Where a probe's state spans the agent, a session's trials depend on all the agent's other sessions."""
    if not key.revision:
        return False
    if (judge := judges.get(key.revision)) is None:
        return True
    return judge.probe.per != "session" and key.machine == RATES and bool(orjson.loads(state)["groups"])


def woken(
    past: Past,
    part: int,
    roles: Roles,
    judges: Mapping[str, Judge],
    missing: Collection[StateKey],
    kept: Mapping[Owner, Mapping[StateKey, bytes]],
    reached: Callable[[str], int],
) -> dict[StateKey, Any]:
    """`missing` are of the sessions in `kept`. A revision's stored states have `reached` some offset."""
    found: dict[StateKey, Any] = {}
    by_offset: defaultdict[int, list[StateKey]] = defaultdict(list)
    for key in missing:
        judge = judges.get(key.revision)
        if (state := kept[key[2:]].get(key)) is not None and judge and judge.probe.per != "session":
            found[key] = States({key: state}).get(key, Meter)
        elif judge is None or judge.probe.per == "session":
            by_offset[reached(key.revision)].append(key)
    for stop, keys in by_offset.items():
        own = [judges[revision] for revision in {key.revision for key in keys} if revision]
        states = _stepped(past, part, roles, own, keys, stop)
        found |= {key: state for key in keys if (state := states.touched.get(key)) is not None}
    return found


def _stepped(
    past: Past, part: int, roles: Roles, judges: list[Judge], keys: list[StateKey], stop: int
) -> States:
    sessions, states = {key[2:] for key in keys}, States({})
    if any(judge.probe.follows_subagents for judge in judges):
        sessions = dormant.family(past.connection, past.generation, sessions)
    observes = any(not key.revision for key in keys)
    since = 0 if observes else min(judge.revision.terms.since or 0 for judge in judges)
    start = past.first_position_since(part, since, stop) if since else 0
    for page in _pages(past, part, sessions, start, stop):
        if observes:
            observe(
                [stored_event(row.body) for row in page], roles, states, [row.appended_at for row in page]
            )
        segments = segments_of(history.as_seen(page, roles))
        for judge in judges:
            judge.run(segments, states)
    return states


def _pages(past: Past, part: int, sessions: set[Owner], start: int, stop: int) -> Iterator[list[StoredEvent]]:
    agents = {agent for agent, _ in sessions}
    for span in dormant.spans(past.connection, past.generation, sessions):
        end = min(span.stop, stop)
        for at in range(max(span.start, start), end, _PAGE):
            yield list(past.page(part, at, min(at + _PAGE, end), agents, sessions))
