"""Cuts events into segments, so that what holds for a whole segment is worked out once, for all judges."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..sessions import OUTSIDE_SESSIONS, Seen


@dataclass(slots=True)
class Segment:
    """Events that one agent logged in a row, within one stretch of one session. An end stands alone.

    Time never steps back within one, and only its first event can be redated.
    """

    session: tuple[str, str]
    stretch: int
    is_end: bool
    events: list[Seen]
    first: int
    last: int = 0
    """Where its first and last event lay among those that were cut up."""
    is_plain: bool = True
    """All are the main agent's, and have times of their own."""


def segments_of(events: Iterable[Seen]) -> list[Segment]:
    """Each agent's events keep their order. Those outside sessions are left out."""
    segments: list[Segment] = []
    latest: dict[str, Segment] = {}
    for index, seen in enumerate(events):
        if seen.type in OUTSIDE_SESSIONS:
            continue
        session, is_end = seen.session, seen.type == "session_end"
        segment = latest.get(session[0])
        if (
            not segment
            or is_end
            or segment.is_end
            or segment.session != session
            or segment.stretch != seen.stretch
            or seen.at < segment.events[-1].at
            or seen.at < seen.event.at
        ):
            segment = latest[session[0]] = Segment(session, seen.stretch, is_end, [], index)
            segments.append(segment)
        segment.events.append(seen)
        segment.last = index
        if seen.depth or seen.untimed:
            segment.is_plain = False
    return segments
