"""The events in a body: a JSON list, JSON Lines or one object. A bad one becomes an Unreadable."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, cast

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Event, Unreadable, event_from
from ...models.text.digests import fingerprint
from ...models.text.json import check_nesting, parse_values, storable
from ...sources.files.logfile import NO_AGENT
from ...sources.reader import refuse_future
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
            events.append(_event(value, agent, now))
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
    raw = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "surrogatepass")
    if len(raw) > limits.MAX_EVENT_BYTES:
        raise BadInput(f"the event has {len(raw):,} bytes; the limit is {limits.MAX_EVENT_BYTES:,}")
    check_nesting(raw, limits.MAX_EVENT_NESTING)
    if isinstance(value, dict) and (fields := cast(dict[str, Any], value)).get("agent") is None:
        value = {**fields, "agent": agent}
    event = event_from(cast(object, value))
    refuse_future("at", event.at, now)
    return event


def _agent_named(value: object) -> str | None:
    agent = cast(dict[str, Any], value).get("agent") if isinstance(value, dict) else None
    if isinstance(agent, str) and len(agent := storable(agent)) <= limits.MAX_NAME_CHARS:
        return agent
    return None
