"""The files under the paths that a user names."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from ...models.errors import BadInput
from ...models.text.json import storable
from .pipe import Pipe


@dataclass(frozen=True, slots=True)
class Candidate:
    path: Path
    status: os.stat_result | None = None
    problem: str | None = None
    """Why there is no status: this cannot be read as a file."""
    pipe: Pipe | None = None

    @classmethod
    def of_pipe(cls, pipe: Pipe) -> Self:
        return cls(Path(pipe.name), pipe.status(), pipe=pipe)

    def open(self) -> BinaryIO:
        return self.pipe.open() if self.pipe else self.path.open("rb", buffering=0)

    @property
    def key(self) -> str:
        return storable(str(self.path))

    @property
    def size(self) -> int:
        return self.status.st_size if self.status else 0


def cause_of(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def find_files(paths: Sequence[Path]) -> list[Candidate]:
    """Each file once, by its resolved path: in the order given, and within a folder by name."""
    for path in paths:
        try:
            path.stat()
        except OSError as error:
            raise BadInput(f"{storable(str(path))}: {cause_of(error)}") from None
    return list(walk(paths))


def walk(paths: Sequence[Path]) -> Iterator[Candidate]:
    seen: set[str] = set()
    pending = [os.path.realpath(path) if _is_stored(path) else str(path) for path in reversed(paths)]
    while pending:
        path = pending.pop()
        if path in seen:
            continue
        seen.add(path)
        try:
            status = os.stat(path)  # noqa: PTH116  # A `Path` for each entry would double the walk's time.
            if stat.S_ISDIR(status.st_mode):
                pending += reversed(_children(path))
            elif stat.S_ISREG(status.st_mode):
                yield Candidate(Path(path), status)
            else:
                yield Candidate(Path(path), problem="not a regular file")
        except OSError as error:
            yield Candidate(Path(path), problem=f"cannot be read: {cause_of(error)}")


def _is_stored(path: Path) -> bool:
    """A pipe such as /dev/stdin resolves to a name that does not exist."""
    return path.is_file() or path.is_dir()


def _children(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [
            os.path.realpath(entry) if entry.is_symlink() else entry.path
            for entry in sorted(entries, key=lambda entry: entry.name)
            if entry.name != ".git"
        ]
