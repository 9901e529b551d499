"""Gathers one stretch of a session's trials into a sample for the rate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..sessions import Seen
from .leaps import Leap

RATES = "rates"


class Sample(NamedTuple):
    stretch: int
    group: str
    started_at: int
    ended_at: int
    trials: int
    hits: int


@dataclass(slots=True)
class Meter:
    stretch: int = 0
    started_at: int = 0
    ended_at: int | None = None
    """Set while its samples count."""
    groups: dict[str, tuple[int, int]] = field(default_factory=dict[str, tuple[int, int]])
    held: tuple[str, int, int] | None = None
    """The group, trials and hits within `groups` that are still open."""
    leap: Leap | None = None
    """For a probe whose state is one session's."""

    def count(self, seen: Seen, group: str, trials: int, hits: int) -> None:
        if not self.groups:
            self.stretch, self.started_at = seen.stretch, seen.at
        before = self.groups.get(group, (0, 0))
        self.groups[group] = before[0] + trials, before[1] + hits

    def hold(self, seen: Seen, group: str, open_trials: Sequence[bool]) -> None:
        """Counts trials as they would fall if the stretch ended now, in place of those held before."""
        earlier, self.held = self.held, None
        if open_trials:
            self.held = group, len(open_trials), sum(map(bool, open_trials))
            self.count(seen, *self.held)
        if earlier:
            group, trials, hits = earlier
            self.count(seen, group, -trials, -hits)
            if not self.groups[group][0]:
                del self.groups[group]

    def turn(self, seen: Seen) -> list[tuple[Sample, int]]:
        """Call before a segment's trials. Returns samples that now count (+1) or no longer do (-1).

        A session that goes on after its end, with no long pause, takes its sample back. So a rate
        does not depend on when someone noticed that the session was idle.
        """
        if seen.type == "session_end":
            return self._end(seen.at) if seen.ends_session else []
        if seen.stretch != self.stretch:
            changes = self._end(seen.previous_at or 0)
            self.groups, self.held = {}, None
        else:
            changes = self._samples(-1)
            self.started_at = min(self.started_at, seen.at)
        self.ended_at = None
        return changes

    def _end(self, at: int) -> list[tuple[Sample, int]]:
        if self.ended_at is not None:
            return []
        self.ended_at = at
        return self._samples(+1)

    def _samples(self, sign: int) -> list[tuple[Sample, int]]:
        if self.ended_at is None:
            return []
        return [
            (Sample(self.stretch, group, self.started_at, self.ended_at, *counts), sign)
            for group, counts in self.groups.items()
        ]
