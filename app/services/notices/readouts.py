"""What a session has looked at so far, for an agent that is asking a person now."""

import time
from dataclasses import asdict

from ....models.engine.observer import ASKS, observe
from ....models.engine.states import StateKey, States
from ....models.probes.asks import Looking
from ....models.text.json_object import Json
from ....projections import states as stored_states
from ....projections.db import checkpoints, generations
from ....projections.queries import history
from ...wiring import Probanda

_POLL_SECONDS = 0.03
_UNMEASURED = dict.fromkeys(("evidence_calls", "calls_since_last", "since_user_message"))


def live_readout(app: Probanda, agent: str, session: str, wait_seconds: float = 1.5) -> Json:
    """Counts every event published so far, or else says why not. Only `measured` figures can be zero."""
    log, key = app.pipeline.backend.events, StateKey(ASKS, "", agent, session)
    part = log.partition_of(agent)
    end, deadline = log.ends().get(part, 0), time.monotonic() + wait_seconds
    while True:
        app.pipeline.settle_leftovers()
        position, looking = _state(app, part, key)
        if position >= end or time.monotonic() >= deadline:
            break
        time.sleep(_POLL_SECONDS)
    about = {"agent": agent, "session": session, "behind": position < end}
    if position < end or looking is None:
        why = "Probanda is behind" if position < end else "Probanda has no event of this session"
        return {**about, **_UNMEASURED, "tools": [], "measured": False, "line": not_measured(why)}
    readout = looking.readout()
    return {**about, **asdict(readout), "measured": True, "line": readout.line}


def not_measured(why: str) -> str:
    return f"This session's looking calls are not measured: {why}."


def _state(app: Probanda, part: int, key: StateKey) -> tuple[int, Looking | None]:
    """The partition's position and the session's counter, from one snapshot."""
    with app.reading(partial=True) as (connection, generation):
        body = stored_states.read(connection, generation, [key[2:]]).get(key)
        checkpoint, roles = (
            checkpoints.read_all(connection, generation)[part],
            generations.live(connection).roles,
        )
        unsaved = history.unsaved(connection, generation, checkpoint, (key.agent, key.session))
    states = States({key: body} if body else {})
    is_known = observe([event for event, _ in unsaved], roles, states).sessions or body
    return checkpoint.position, states.get(key, Looking) if is_known else None
