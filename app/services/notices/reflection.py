"""The daily reflection: each agent's settings, and its reminders.

A reminder is a notice of the kind `reflection` in the agent's inbox. Only agents that were enrolled, set or
imported get one, so whatever connects an agent live calls `enrol` for it.
"""

from datetime import date, datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ....models.errors import BadInput, NotFound, Refused, describe
from ....models.events import Name
from ....models.reflection import reminders as rules
from ....models.reflection.schedule import Schedule
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....projections import reflections as stored
from ....projections.queries.recent_events import is_known
from ....streams import reminders
from ....streams.pipeline import new_id
from ....streams.reminders import zone_named
from ...wiring import Probanda
from ..hypotheses.descriptions import time_or_null

_NAME = TypeAdapter[str](Name)


def tick(app: Probanda) -> list[Json]:
    """Logs the reminders that are due, and is cheap when none is. Settle new events first, for the talk."""
    return [
        {"agent": each.agent, "outcome": each.outcome, "reason": each.reason, "notice": each.notice}
        for each in reminders.tick(app.pipeline, app.config.reflection)
    ]


def enrol(app: Probanda, agent: str) -> None:
    """Gives the agent the default schedule unless it has one. One look-up, so it suits every contact."""
    state = _state(app, agent)
    if state.schedule is None:
        app.pipeline.decide([rules.installed(state.agent, _schedule(app, state), app.now())])


def get(app: Probanda, agent: str) -> Json:
    state = _state(app, agent)
    schedule, switched_on = _schedule(app, state), app.config.reflection.enabled
    next_at = rules.next_at(state, app.now(), zone_named(schedule.time_zone)) if switched_on else None
    return {
        "agent": state.agent,
        "enabled": schedule.enabled and switched_on,
        "hour": schedule.hour,
        "minute": schedule.minute,
        "timeZone": schedule.time_zone,
        "installed": state.schedule is not None,
        "lastDate": state.last_day and state.last_day.isoformat(),
        "count": state.count,
        "nextAt": time_or_null(next_at),
        "deferredAt": time_or_null(state.deferred_at),
    }


def set_(
    app: Probanda,
    agent: str,
    *,
    enabled: bool | None = None,
    hour: int | None = None,
    minute: int | None = None,
    time_zone: str | None = None,
) -> Json:
    """What is left out stays. It allows another reminder today, at once if the time has passed."""
    state = _state(app, agent)
    schedule = _schedule(app, state, enabled=enabled, hour=hour, minute=minute, time_zone=time_zone)
    zone = zone_named(schedule.time_zone)
    app.pipeline.decide([rules.rescheduled(state.agent, schedule, app.now(), zone, new_id())])
    return get(app, agent)


def trigger(app: Probanda, agent: str) -> Json:
    """Sends one now, whatever the time, the daily limit and the talk. It counts as today's."""
    app.pipeline.settle(progress=app.progress)
    state, now, config = _state(app, agent), app.now(), app.config.reflection
    schedule = _schedule(app, state)
    with app.reading() as snapshot:
        if state.schedule is None and not is_known(*snapshot, state.agent):
            raise NotFound(f"there is no agent {state.agent!r}: no event has come from it")
        if not config.enabled:
            raise Refused("the daily reflection is disabled under [reflection] in the configuration")
        if not schedule.enabled:
            raise Refused(f"the daily reflection is disabled for {state.agent}; set enabled to true first")
        record = rules.triggered(state.agent, now, zone_named(schedule.time_zone), new_id())
        [notice] = reminders.Reminders(app.pipeline, config, snapshot.connection, now).notices([record])
    app.pipeline.decide([notice, record])
    return {**get(app, agent), "notice": notice.id, "text": notice.text}


def import_state(app: Probanda, agent: str, *, last_date: date | None, count: int, **settings: Any) -> Json:
    """Carries on from another program's reminders, once for each agent. `settings` are those of `set_`."""
    state = _state(app, agent)
    schedule = _schedule(app, state, **settings)
    zone = zone_named(schedule.time_zone)
    if last_date and last_date.year < 1971:
        raise BadInput(f"the last date, {last_date}, is before 1971")
    try:
        decision = rules.imported(state.agent, schedule, app.now(), zone, last_date, count)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    app.pipeline.decide([decision])
    return get(app, agent)


def _state(app: Probanda, agent: str) -> rules.Reflection:
    try:
        agent = _NAME.validate_python(storable(agent))
    except ValidationError as error:
        raise BadInput(f"agent: {describe(error)}") from None
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        return stored.state_of(*snapshot, agent)


def _schedule(app: Probanda, state: rules.Reflection, **changes: Any) -> Schedule:
    config = app.config.reflection
    defaults = {"enabled": True, "hour": config.hour, "minute": config.minute, "time_zone": config.time_zone}
    fields = state.schedule.model_dump() if state.schedule else defaults
    fields |= {name: value for name, value in changes.items() if value is not None}
    try:
        return Schedule.model_validate({**fields, "time_zone": fields["time_zone"] or _local_zone()})
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        zone_named(name := get_localzone_name() or "UTC")
    except (LookupError, ValueError, OSError, BadInput):  # A machine may have an offset and no name for it.
        return f"UTC{datetime.now().astimezone():%z}"
    return name
