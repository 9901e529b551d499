"""Which records of the log count: readable, in place, not from the future, and new."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

from ..errors import BadInput
from ..events import Event, Unreadable, decode_event, encode_event
from ..limits import MAX_FUTURE_MS
from ..text.digests import fingerprint
from ..text.times import format_time
from .packed import Packed

EventKey = tuple[str, str]
"""Agent and id."""
Signature = tuple[str, str | None]
"""Type and tool: what a true repeat shares with the first."""

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Record(NamedTuple):
    offset: int
    appended_at: int
    value: bytes


class Logged:
    """A readable record. What later passes need is taken now, while the event is in the processor's cache."""

    __slots__ = ("appended_at", "body", "event", "key", "offset", "session", "signature")

    def __init__(self, offset: int, appended_at: int, event: Event) -> None:
        self.offset, self.appended_at, self.event = offset, appended_at, event
        self.key: EventKey = event.agent, event.id
        self.session = event.agent, event.session
        self.signature = signature_of(event)
        self.body = encode_event(event).decode()


@dataclass(frozen=True, slots=True)
class SetAside:
    key: str
    """Equal for a fault that is sent again."""
    offset: int
    at: int
    agent: str | None
    place: str
    reason: str


def signature_of(event: Event | Packed) -> Signature:
    return event.type, event.tool if event.type == "tool_call" else None


class FromTheFuture(BadInput):
    def __init__(self, event: Event, reason: str) -> None:
        super().__init__(reason)
        self.event = event


def admit(record: object, now: int, agent: str | None = None) -> Event:
    """The one test of whether a record is an event: from a file, a request, a hook or the log.

    It takes bytes or a parsed JSON value, and raises BadInput with the cause.
    `agent` is for a parsed one that names none.
    """
    if agent is not None and isinstance(record, dict):
        fields = cast(dict[str, object], record)
        record = fields if fields.get("agent") is not None else {**fields, "agent": agent}
    if not isinstance(record, bytes):
        record = _COMPACT.encode(record).encode("utf-8", "backslashreplace")
    event = decode_event(record)
    if reason := too_early(event, now):
        raise FromTheFuture(event, reason)
    return event


def read_record(record: Record, partition: int, partition_of: Callable[[str], int]) -> Event:
    """Raises BadInput if the record is no event, or lies where its agent's other events do not."""
    event = admit(record.value, record.appended_at)
    if (home := partition_of(event.agent)) != partition:
        raise BadInput(
            f"event {event.id} of agent {event.agent} belongs on partition {home}: key each record by its "
            "agent, and with librdkafka (kcat, confluent-kafka) set partitioner=murmur2_random"
        )
    return event


def place_of(partition: int, offset: int) -> str:
    return f"partition {partition}, offset {offset}"


def read_records(
    records: Iterable[Record], partition: int, partition_of: Callable[[str], int], aside: list[SetAside]
) -> list[Logged]:
    readable: list[Logged] = []
    partition_of = cache(partition_of)
    for record in records:
        offset, appended_at, _ = record
        try:
            readable.append(Logged(offset, appended_at, read_record(record, partition, partition_of)))
        except FromTheFuture as error:
            early = Logged(offset, appended_at, error.event)
            aside.append(_set_aside(early, f"event {error.event.id}", str(error)))
        except BadInput as error:
            place = place_of(partition, offset)
            aside.append(SetAside(place, offset, appended_at, None, place, str(error)))
    return readable


def too_early(event: Event, appended_at: int) -> str | None:
    if event.at - appended_at <= MAX_FUTURE_MS:
        return None
    return f"at: {format_time(event.at)} was more than 24 hours in the future when it was published"


def drop_repeats(
    readable: Iterable[Logged], stored: Mapping[EventKey, Signature], aside: list[SetAside]
) -> list[Logged]:
    """The first event with each id. A repeat that is really another event is set aside as a clash."""
    new: dict[EventKey, Signature] = {}
    fresh: list[Logged] = []
    for logged in readable:
        event, key, signature = logged.event, logged.key, logged.signature
        if (first := stored.get(key) or new.get(key)) is None:
            new[key] = signature
            fresh.append(logged)
            if signature[0] == "unreadable" and isinstance(event, Unreadable):
                aside.append(_set_aside(logged, event.place, event.reason))
        elif first != signature:
            aside.append(_set_aside(logged, *clash(event, first)))
    return fresh


def clash(event: Event | Packed, first: Signature) -> tuple[str, str]:
    """The place and reason under which it is set aside."""
    kind, tool = signature_of(event)
    return (
        f"event {event.id}",
        f"clash: this id was used for {first[1] or first[0]}, and now for {tool or kind}",
    )


def _set_aside(logged: Logged, place: str, reason: str) -> SetAside:
    event = logged.event
    key = fingerprint("\0".join((event.agent, event.id, reason)), 16)
    return SetAside(key, logged.offset, logged.appended_at, event.agent, place, reason)
