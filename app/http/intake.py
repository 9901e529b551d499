"""The one way in for events that come over HTTP: masked, checked against the caller, and made durable."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager

from ...models.engine.admission import Logged, SetAside, drop_repeats, too_early
from ...models.events import Event, Unreadable
from ...models.limits import MAX_PUBLISHERS
from ...models.masking import redact
from ...models.text.json_object import Json
from ...projections.queries import history
from ...sources.claiming import declaring
from ..services.events.publish import Publication, Receipt
from .access import Caller
from .errors import Busy
from .service import Service


@contextmanager
def turn_to_publish(service: Service) -> Generator[None]:
    """Bounds the batches in memory. Enter it on the event loop, before reading the body."""
    if service.publishers >= MAX_PUBLISHERS:
        raise Busy(f"the server is working on {MAX_PUBLISHERS} batches already; send this one again")
    service.publishers += 1
    try:
        with declaring(service.app.config.claims):
            yield
    finally:
        service.publishers -= 1


def check_room(caller: Caller, events: Iterable[Event]) -> None:
    """Raises unless this caller may publish these now."""
    service = caller.service
    for agent in {event.agent for event in events}:
        caller.narrow(agent)
    app = service.writable()
    if (backlog := service.backlog) >= app.config.server.max_backlog:
        raise Busy(f"{backlog:,} events wait to be processed; send these again later")


def publish(caller: Caller, events: Sequence[Event], *, wait: bool = True) -> Json:
    """Blocks until they are durable and, with `wait`, visible. A refusal stores none of them."""
    check_room(caller, events)
    masked = [redact(event) for event in events]
    if not wait:
        return {**_append(caller.service, masked).json(), "visible": False}
    publication = Publication(caller.app)
    publication.send(masked)
    return {**publication.finish(end_idle_sessions=False).json(), "visible": True}


def _append(service: Service, events: Sequence[Event]) -> Receipt:
    """The receipt is a forecast: a repeat of an event that is not yet processed still looks new."""
    app, aside, timely = service.app, list[SetAside](), list[Logged]()
    now, early = app.now(), dict[int, tuple[str, str]]()
    for index, event in enumerate(events):
        if reason := too_early(event, now):
            early[index] = f"event {event.id}", reason
        else:
            timely.append(Logged(index, now, event))
    with app.reading() as snapshot:
        stored = history.firsts(*snapshot, events)
    fresh = drop_repeats(timely, stored, aside)
    problems = early | {each.offset: (each.place, each.reason) for each in aside}
    worth_logging = sorted({*problems, *(each.offset for each in fresh)})
    places = app.pipeline.publish([events[index] for index in worth_logging])
    service.settle_later(len(places))
    problems |= {i: (e.place, e.reason) for i, e in enumerate(events) if isinstance(e, Unreadable)}
    accepted = [each.event for each in fresh if each.offset not in problems]
    return Receipt(
        accepted=len(accepted),
        duplicates=len(events) - len(accepted) - len(problems),
        calls=sum(event.type == "tool_call" for event in accepted),
        problems=[problems[index] for index in sorted(problems)],
    )
