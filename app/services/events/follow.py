"""Keeps reading files and folders as they grow."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....models.errors import Unavailable
from ....models.text.times import MINUTE
from ....sources.files.bookmark import stamp_of
from ....sources.files.find import Candidate, find_files, walk
from ....sources.files.pipe import Pipe
from ...wiring import Probanda
from .ingest import ingest_files, opened_sources

Reply = dict[str, Any]

# Even when nothing changes, idle sessions end and unanswered calls are given up.
_FULL_PASS_EVERY_MS = 5 * MINUTE
_COUNTS = ("accepted", "duplicates", "rejected", "calls")
_FILE_COUNTS = ("events", "bad_lines")


class Follower:
    """Each `step` reads what has changed. Bookmarks are saved as it goes, so a restart goes on from there."""

    def __init__(self, app: Probanda, sources: Sequence[Path | Pipe], agent: str | None) -> None:
        self._app = app
        self._agent = agent
        self._paths = [source for source in sources if isinstance(source, Path)]
        self._pipes = [source for source in sources if isinstance(source, Pipe)]
        self._seen: dict[Path, str] = {}
        self._named: dict[Path, set[int]] = {}
        """For each file that was named itself, the inodes that may hold unread lines after a rotation."""
        self._full_pass_at = 0
        self._total: Reply = {**dict.fromkeys(_COUNTS, 0), "problems": [], "notes": []}
        self._files: dict[str, Reply] = {}
        find_files(self._paths)  # A path must exist at the start. Later it may come and go.

    @property
    def finished(self) -> bool:
        return not self._paths and all(pipe.ended for pipe in self._pipes)

    @property
    def total(self) -> Reply:
        return {**self._total, "files": list(self._files.values())}

    def step(self) -> Reply | None:
        """None if there was nothing to do."""
        for pipe in self._pipes:
            pipe.fill(to_end=False)
        present = [*walk([*self._rotated(), *self._paths]), *map(Candidate.of_pipe, self._pipes)]
        stamps = {file.path: _stamp(file) for file in present}
        now = self._app.now()
        due = now - self._full_pass_at >= _FULL_PASS_EVERY_MS
        changed = [file for file in present if due or self._seen.get(file.path) != stamps[file.path]]
        if not changed and not due:
            return None
        named = {Path(os.path.realpath(path)) for path in self._paths}
        inodes = {file.path: {file.status.st_ino} for file in present if file.status and file.path in named}
        # An outage may last through several rotations.
        self._named |= {path: each | self._named.get(path, set()) for path, each in inodes.items()}
        reply = ingest_files(self._app, changed, self._agent)
        self._seen, self._full_pass_at = stamps, now if due else self._full_pass_at
        self._named |= inodes
        self._add(reply)
        return reply

    def _rotated(self) -> Iterator[Path]:
        """A named file that was renamed may have got its last lines since the previous step."""
        for path, inodes in self._named.items():
            with suppress(OSError):
                if not path.exists() or inodes != {path.stat().st_ino}:
                    with os.scandir(path.parent) as siblings:
                        # The name counts too, because a deleted file's inode is soon used again.
                        yield from [
                            Path(each)
                            for each in siblings
                            if each.inode() in inodes and each.name.startswith(path.stem)
                        ]

    def _add(self, reply: Reply) -> None:
        total = self._total
        for name in _COUNTS:
            total[name] += reply[name]
        total["problems"] = [*total["problems"], *reply["problems"]][-100:]
        total["notes"] = reply["notes"] or total["notes"]
        for file in reply["files"]:
            before = self._files.get(file["path"], {})
            self._files[file["path"]] = file | {
                name: file[name] + before.get(name, 0) for name in _FILE_COUNTS
            }


def follow(
    app: Probanda,
    paths: Sequence[Path],
    agent: str | None,
    *,
    stop: threading.Event,
    interval: float,
    on_step: Callable[[Reply], None],
    on_outage: Callable[[str], None],
) -> Reply:
    """Runs until `stop` is set or every pipe has ended, reads once more, and returns the totals."""
    with opened_sources(paths) as sources:
        follower, outage = Follower(app, sources, agent), None
        while True:
            last = stop.is_set()
            try:
                if reply := follower.step():
                    on_step(reply)
                outage = None
            except Unavailable as error:
                if last:
                    raise
                if str(error) != outage:
                    on_outage(outage := str(error))
            if last or (follower.finished and outage is None):
                return follower.total
            if outage or not any(isinstance(source, Pipe) and source.has_more for source in sources):
                stop.wait(interval)


def _stamp(file: Candidate) -> str:
    ended = file.pipe is not None and file.pipe.ended
    return f"{stamp_of(file.status)}:{ended}" if file.status else file.problem or ""
