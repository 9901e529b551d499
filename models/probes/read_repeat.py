"""Does the agent read again what it has just read?"""

from bisect import bisect_left
from dataclasses import dataclass, field

from ..limits import MAX_REMEMBERED_FILES, MAX_REMEMBERED_RANGES
from ..roles.acts import Act, Read
from ..roles.paths import within
from ..sessions import Seen
from ..text.times import MINUTE, format_duration
from .base import Count, Duration, Out, Probe

_END_OF_FILE = 2**40


@dataclass(slots=True)
class FileReads:
    times: list[int] = field(default_factory=list[int])
    """The latest reads in order, no more than the rule needs."""
    held: list[tuple[int, int, int]] = field(default_factory=list[tuple[int, int, int]])
    """First line, last line and time of the reads that the agent still has in its context."""


@dataclass(slots=True)
class RecentReads:
    files: dict[str, FileReads] = field(default_factory=dict[str, FileReads])
    """The least recently read comes first."""


class ReadRepeat(Probe[RecentReads]):
    kind = "read-repeat"
    machine = "read-repeat"
    default_polarity = "violation-supports"
    unit = "reads"
    hit = "were repeats"

    window_ms: Duration = 10 * MINUTE
    repeat_count: Count = 2
    redundant_only: bool = False

    def start(self) -> RecentReads:
        return RecentReads()

    def step(self, state: RecentReads, seen: Seen, out: Out) -> None:
        act = seen.act
        changes = (
            act.changes or act.may_change_anything or seen.type == "compaction"
        ) and self.redundant_only
        if changes:
            _forget_changed(state, act, everything=seen.type == "compaction")
        if not act.reads:
            return
        oldest = seen.at - self.window_ms
        _expire(state, oldest)
        repeated = [read for read in act.reads if self._repeats(state, read, oldest)]
        out.trial(bool(repeated))
        if repeated:
            path = repeated[0].path
            again = "again with nothing changed" if self.redundant_only else "again"
            earlier = state.files[path].times[-1] if path in state.files else None
            after = "" if earlier is None else f", {(seen.at - earlier) // 1000} s after the last read"
            out.evidence("violated", f"read {path} {again}{after}", path=path, previousAt=earlier)
        for read in act.reads:
            self._remember(state, read, seen.at, succeeded=seen.ok is True)
        if changes:
            # Within one shell line, the change may have come after the read.
            _forget_changed(state, act, everything=False)

    def _repeats(self, state: RecentReads, read: Read, oldest: int) -> bool:
        file = state.files.get(read.path) or FileReads()
        if 1 + len(file.times) - bisect_left(file.times, oldest) < self.repeat_count:
            return False
        return not self.redundant_only or _covered(read, file, oldest)

    def _remember(self, state: RecentReads, read: Read, at: int, succeeded: bool) -> None:
        file = state.files[read.path] = state.files.pop(read.path, None) or FileReads()
        oldest = at - self.window_ms
        if len(file.times) >= self.repeat_count or (file.times and file.times[0] < oldest):
            del file.times[0]
        file.times.append(at)
        if self.redundant_only and succeeded and read.exact:
            first, last = _lines(read)
            kept = [held for held in file.held if held[2] >= oldest and (held[0] < first or held[1] > last)]
            if len(kept) >= MAX_REMEMBERED_RANGES:
                kept.remove(min(kept, key=lambda held: held[2]))
            file.held = sorted([*kept, (first, last, at)])

    def needs(self) -> str:
        what = "the same unchanged lines" if self.redundant_only else "one file"
        return f"{self.repeat_count} reads of {what} within {format_duration(self.window_ms)} in one session"

    def default_bound(self) -> float:
        return 0.1


def _lines(read: Read) -> tuple[int, int]:
    """A read of unknown lines could be of any of them."""
    if not read.exact:
        return 1, _END_OF_FILE
    return read.first, _END_OF_FILE if read.last is None else min(read.last, _END_OF_FILE)


def _covered(read: Read, file: FileReads, oldest: int) -> bool:
    wanted, last = _lines(read)
    for held_first, held_last, at in file.held:
        if at >= oldest and held_first <= wanted <= held_last:
            if held_last >= last:
                return True
            wanted = held_last + 1
    return False


def _expire(state: RecentReads, oldest: int) -> None:
    expired: list[str] = []
    for path, file in state.files.items():
        if file.times[-1] >= oldest and len(state.files) - len(expired) <= MAX_REMEMBERED_FILES:
            break
        expired.append(path)
    for path in expired:
        del state.files[path]


def _forget_changed(state: RecentReads, act: Act, everything: bool) -> None:
    if everything or act.may_change_anything:
        for file in state.files.values():
            file.held.clear()
    elif act.changes:
        is_changed = within(act.changes)
        for path, file in state.files.items():
            if file.held and is_changed(path):
                file.held.clear()
