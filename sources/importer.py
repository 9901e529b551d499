"""The file side of `ingest`: what is new under some paths, as events in time order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

from ..models import limits
from ..models.engine.packed import Packed, pack
from ..models.errors import BadInput
from ..models.text.json import storable
from .dsh_plugins.base import Belonging
from .files.bookmark import Bookmark
from .files.find import Candidate, cause_of, find_files
from .files.logfile import LogFile
from .files.merge import FileOrder, Spool
from .files.parallel import ReadAhead, read_ahead
from .formats import READERS
from .otel.reader import OtelReader
from .reader import Rank, Reader

__all__ = ["Bookmark", "FileReport", "Import"]


@dataclass(frozen=True, slots=True)
class FileReport:
    path: str
    format: str | None = None
    skipped: str | None = None
    """Why the file was not read."""
    events: int = 0
    """New in this run, with duplicates and without bad lines."""
    bad_lines: int = 0
    held_back: int = 0
    """Calls that await their result."""
    half_written: int | None = None
    """The number of a last line that is left for the next run."""
    untimed: int = 0
    """Its calls, in this run or before, that have no time of their own."""
    not_understood: dict[str, int] = field(default_factory=dict[str, int])
    """By kind, the records that its reader does not know, in this run or before."""


class Import:
    """Call `read`, take the `batches`, and save the `bookmarks` once those events are durable."""

    def __init__(
        self,
        paths: Sequence[Path] | Sequence[Candidate],
        *,
        agent: str | None,
        bookmarks: Mapping[str, Bookmark],
        now: int,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        readers: Mapping[str, type[Reader]] = READERS,
    ) -> None:
        self._agent = None if agent is None else storable(agent)
        if self._agent is not None and not 1 <= len(self._agent) <= limits.MAX_NAME_CHARS:
            raise BadInput(f"an agent's name has 1 to {limits.MAX_NAME_CHARS} characters")
        self._paths = paths
        self._saved = bookmarks
        self._now = now
        self._on_progress = on_progress
        self._readers = readers
        self._spool = Spool()
        self.belongings: list[Belonging] = []
        """What the files hold beside events. It too must be durable before the bookmarks are saved."""
        self.sessions: set[tuple[str, str]] = set()
        """The (agent, session) of events from formats that do not name agents."""
        self.traced: dict[tuple[str, str], str] = {}
        """One event's id for each (agent, session) of telemetry, where agents may share a session."""
        self.count = 0
        """How many events `batches` gives, those for bad lines included."""
        self.duplicates = 0
        """How many were dropped because a transcript tells of them twice. Native repeats are kept."""
        self.bookmarks: dict[str, Bookmark] = {}
        """Those that changed, by resolved path."""
        self.files: list[FileReport] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def read(self, meanwhile: Callable[[Iterable[Packed]], None] = lambda events: None) -> None:
        """Raises BadInput, before reading anything, if a path does not exist.

        `meanwhile` gets the events of each file that another process read, while that one reads on.
        """
        files = find_files([each for each in self._paths if isinstance(each, Path)])
        files += [each for each in self._paths if isinstance(each, Candidate)]
        done, total = 0, sum(file.size for file in files)
        self._on_progress(0, total)
        with closing(read_ahead(files, self._saved, self._agent, self._now)) as ahead:
            for file in files:

                def on_read(position: int, before: int = done, size: int = file.size) -> None:
                    self._on_progress(before + min(position, size), total)

                self.files.append(self._read_file(file, theirs := next(ahead), on_read))
                if theirs:
                    meanwhile(event for event, _ in theirs.found)
                done += file.size
        self._on_progress(total, total)
        self.count = self._spool.count()
        self.duplicates = self._spool.added - self.count

    def batches(self, size: int) -> Iterator[list[Packed]]:
        events = iter(self._spool)
        while batch := list(islice(events, size)):
            yield batch

    def _read_file(
        self, file: Candidate, ahead: ReadAhead | None, on_read: Callable[[int], None]
    ) -> FileReport:
        if file.problem:
            return FileReport(file.key, skipped=file.problem)
        saved = file.pipe.bookmark if file.pipe else self._saved.get(file.key)
        if ahead and self._has_built_in_reader(ahead.log.bookmark.format or ""):
            log, found = ahead
            on_read(file.size)
        else:
            log = LogFile(file, saved, self._agent, self._now, self._readers)
            found = ((pack(event), rank) for event, rank in log.read(on_read))
        try:
            with closing(FileOrder(self._spool)) as order:
                events, bad_lines, untimed = self._collect(log, found, order)
        except OSError as error:
            return FileReport(file.key, skipped=f"cannot be read: {cause_of(error)}")
        self.belongings += log.belongings
        reached = log.bookmark
        if untimed:
            reached = reached.model_copy(update={"untimed": reached.untimed + untimed})
        if reached != saved:
            self.bookmarks[file.key] = reached
        waiting = reached.waiting, reached.unfinished
        gaps = reached.untimed, reached.not_understood
        return FileReport(file.key, reached.format, reached.skipped, events, bad_lines, *waiting, *gaps)

    def _has_built_in_reader(self, name: str) -> bool:
        return self._readers.get(name) is READERS.get(name)

    def _collect(
        self, log: LogFile, found: Iterable[tuple[Packed, Rank]], order: FileOrder
    ) -> tuple[int, int, int]:
        events = bad_lines = untimed = 0
        for event, rank in found:
            identity = None
            if event.type == "unreadable":
                bad_lines += 1
            else:
                events += 1
                untimed += event.type == "tool_call" and event.untimed and rank != Rank.MIRRORED
                if not READERS[log.bookmark.format or ""].names_agents:
                    identity = f"{event.agent}\n{event.id}"
                    self.sessions.add((event.agent, event.session))
                elif log.bookmark.format == OtelReader.format:
                    self.traced.setdefault((event.agent, event.session), event.id)
            order.add(event, identity, rank)
        return events, bad_lines, untimed
