"""Has other processes read the files of a large import, while this one takes their events in order."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple

from ...models.claims.declared import Declared
from ...models.engine.packed import Packed, pack
from ..claiming import DECLARED, declaring
from ..reader import Rank
from .bookmark import Bookmark, stamp_of
from .find import Candidate
from .logfile import LogFile

BYTES_PER_PROCESS = 32 * 1024 * 1024  # Less is read in the time that a process takes to start.
MAX_PROCESSES = 4
# A file past either is read by the caller, which shows progress within it and need not hold it in memory.
MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_BATCH_EVENTS = 20_000
_BATCH_BYTES = 4 * 1024 * 1024

_Batch = list[tuple[Candidate, Bookmark | None]]


class ReadAhead(NamedTuple):
    log: LogFile
    found: list[tuple[Packed, Rank]]


def read_ahead(
    files: Sequence[Candidate], bookmarks: Mapping[str, Bookmark], agent: str | None, now: int
) -> Generator[ReadAhead | None]:
    """One for each file, by the built-in readers, or None for a file that is left to the caller."""
    sizes = [_bytes_to_send(file, bookmarks.get(file.key)) for file in files]
    count = min(cores(), MAX_PROCESSES, sum(sizes) // BYTES_PER_PROCESS)
    if count < 2:
        yield from (None for _ in files)
        return
    from .processes import in_processes  # Small imports do not pay for loading it.

    batches = list(_batches(files, sizes, bookmarks))
    read = partial(_read, agent=agent, now=now, declared=DECLARED.get())
    with closing(in_processes(read, batches, count)) as replies:
        results = (
            result
            for batch, reply in zip(batches, replies, strict=True)
            for result in reply or [None] * len(batch)
        )
        for size in sizes:
            yield next(results) if size else None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _bytes_to_send(file: Candidate, saved: Bookmark | None) -> int:
    """About how much of the file is new, or 0 if it is not for another process."""
    if file.pipe or file.status is None or (saved and saved.stamp == stamp_of(file.status)):
        return 0
    new = file.size - saved.size if saved and saved.size < file.size else file.size
    return new if new <= MAX_FILE_BYTES else 0


def _batches(
    files: Sequence[Candidate], sizes: Sequence[int], bookmarks: Mapping[str, Bookmark]
) -> Iterator[_Batch]:
    batch: _Batch = []
    filled = 0
    for file, size in zip(files, sizes, strict=True):
        if size:
            batch.append((file, bookmarks.get(file.key)))
            if (filled := filled + size) >= _BATCH_BYTES:
                yield batch
                batch, filled = [], 0
    if batch:
        yield batch


def _read(batch: _Batch, agent: str | None, now: int, declared: Declared) -> list[ReadAhead | None]:
    results: list[ReadAhead | None] = []
    room = MAX_BATCH_EVENTS
    for file, saved in batch:
        log = LogFile(file, saved, agent, now)
        try:
            with declaring(declared):
                found = [(pack(event), rank) for event, rank in islice(log.read(), room)]
        except OSError:
            results.append(None)
            continue
        room -= len(found)
        # A file that fails midway forgets its format, which the caller needs for the events before the fault.
        whole = room > 0 and not (found and log.bookmark.skipped)
        results.append(ReadAhead(log, found) if whole else None)
    return results
