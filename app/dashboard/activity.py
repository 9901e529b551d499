"""Ask readouts and reflections."""

from ...models.text.json_object import Json
from ...projections import reflections as reflection
from ...projections.queries import browsing
from ..http.access import Caller
from .view import Viewing


def asks(view: Viewing) -> Json:
    agents = browsing.agents(*view.snapshot, view.agent)
    total, blind = sum(each.asks for each in agents), sum(each.blind_asks for each in agents)
    if view.filters.blind and not blind:
        return {"rows": [], "older": None, "total": total, "blind": 0}
    page = browsing.asks(*view.snapshot, view.agent, view.filters.blind, view.filters.before)
    return {**page._asdict(), "total": total, "blind": blind}


def reflections(view: Viewing, caller: Caller) -> Json:
    states = [
        each
        for each in reflection.states(*view.snapshot)
        if each.schedule and view.agent in (None, each.agent)
    ]
    page = browsing.reminders(*view.snapshot, view.agent, view.filters.before)
    return {
        **page._asdict(),
        "schedules": view.page_of(states, 10),
        "switched_on": caller.app.config.reflection.enabled,
    }
