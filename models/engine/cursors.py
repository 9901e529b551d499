"""How far each revision has come on one partition.

A live revision is stepped with each new batch. Any other is behind, and catches up from the stored
events. A closed revision stays behind, and moves only when an event from before its end arrives late.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..sessions import Seen


@dataclass(frozen=True, slots=True)
class Cursor:
    position: int | None = None
    """The next offset to read. None: live."""
    until: int | None = None
    """The revision's end, once this partition has applied it."""
    goal: int | None = None
    """For a closed revision, the offset past the last event that matters."""
    reported: int | None = None
    """Set if it was parked at a snapshot: the events up to this offset have given their evidence already."""

    @property
    def behind(self) -> bool:
        return self.position is not None and (self.goal is None or self.position < self.goal)

    def closed(self, until: int, offset: int) -> "Cursor":
        return Cursor(offset if self.position is None else self.position, until, offset, self.reported)

    def moved(self, position: int, offset: int) -> "Cursor":
        """After reading up to `position`, with the partition at `offset`."""
        return Cursor() if self.until is None and position >= offset else replace(self, position=position)

    def woken(self, earliest: int, offset: int) -> "Cursor":
        """After a batch that reaches back to `earliest` took the partition to `offset`."""
        return replace(self, goal=offset) if self.until is not None and earliest < self.until else self


def earliest_affected(events: Iterable[Seen]) -> int | None:
    """An event affects its own time and, by ending or resuming a stretch, that of the event before."""
    return min(
        (seen.at if seen.previous_at is None else min(seen.at, seen.previous_at) for seen in events),
        default=None,
    )
