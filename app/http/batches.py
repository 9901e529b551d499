"""The events in a body: a JSON list, JSON Lines or one object. A bad one becomes an Unreadable."""

import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, cast

from ...models import limits
from ...models.engine.admission import admit
from ...models.errors import BadInput
from ...models.events import Event, Unreadable
from ...models.text.digests import fingerprint
from ...models.text.json import parse_values, storable
from ...sources.claiming import with_claims
from ...sources.fields import as_record
from ...sources.files.logfile import NO_AGENT
from .bodies import as_utf8
from .errors import TooLarge

Item = tuple[str, object]
"""A place, and the JSON value there or the BadInput that stands for it."""

_BODY_NESTING = limits.MAX_LINE_NESTING


def events_in(body: bytes, agent: str | None, now: int) -> list[Event]:
    """`agent` is for events that name none."""
    items = list(islice(_items(as_utf8(body)), limits.MAX_BATCH_EVENTS + 1))
    if len(items) > limits.MAX_BATCH_EVENTS:
        raise TooLarge(f"the batch has more than the limit of {limits.MAX_BATCH_EVENTS:,} events")
    # The same body sent again sets nothing aside twice.
    batch = fingerprint(body)
    events: list[Event] = []
    for place, value in items:
        try:
            events += with_claims(_event(value, agent, now), as_record(value))
        except BadInput as error:
            events.append(
                Unreadable(
                    id=f"unreadable:{batch}:{len(events)}",
                    agent=_agent_named(value) or agent or NO_AGENT,
                    at=now,
                    place=place,
                    reason=storable(str(error))[: limits.MAX_PROSE_CHARS],
                )
            )
    return events


def _items(body: bytes) -> Iterator[Item]:
    text = body.strip()
    if text.startswith(b"["):
        try:
            values = parse_values(text, _BODY_NESTING)
        except BadInput:
            if not _has_an_object_line(text):
                raise
        else:
            if len(values) == 1:
                return ((f"item {number}", value) for number, value in enumerate(values[0], 1))
    elif text.partition(b"\n")[0].strip() == b"{":  # Printed with indents.
        with suppress(BadInput):
            values = parse_values(text, _BODY_NESTING)
            return ((f"item {number}", value) for number, value in enumerate(values, 1))
    return _lines(body)


def _has_an_object_line(text: bytes) -> bool:
    """Tells JSON Lines whose first line is bad from a list that was cut short."""
    return text.partition(b"\n")[0].strip() != b"[" and b"\n{" in text


def _lines(body: bytes) -> Iterator[Item]:
    for number, line in enumerate(io.BytesIO(body), 1):
        if line.isspace():
            continue
        try:
            values = parse_values(line.rstrip(), _BODY_NESTING)
        except BadInput as error:
            values = [error]
        yield from ((f"line {number}", value) for value in values)


def _event(value: object, agent: str | None, now: int) -> Event:
    if isinstance(value, BadInput):
        raise value
    return admit(value, now, agent)


def _agent_named(value: object) -> str | None:
    agent = cast(dict[str, Any], value).get("agent") if isinstance(value, dict) else None
    if isinstance(agent, str) and len(agent := storable(agent)) <= limits.MAX_NAME_CHARS:
        return agent
    return None
