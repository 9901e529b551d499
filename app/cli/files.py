"""The files that a command is given to read or write."""

import sys
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, cast

from ...models.errors import BadInput
from ...workspace.atomic import explained, replacing


class _StandardInput:
    """As much of a Path as reading a whole file takes. /dev/stdin is not everywhere, nor opens a socket."""

    suffix = ""

    def __str__(self) -> str:
        return "standard input"

    def open(self, _mode: str) -> AbstractContextManager[BinaryIO]:
        if not sys.stdin:
            raise BadInput("standard input is closed")
        return nullcontext(sys.stdin.buffer)


def or_standard_input(path: Path) -> Path:
    """For `read_text`: the path itself, unless it is `-`."""
    return cast(Path, _StandardInput()) if path == Path("-") else path


@contextmanager
def whole_or_not_at_all(path: Path) -> Generator[BinaryIO]:
    with explained(f"cannot write {path}"):
        special = path.exists() and not path.is_file()  # A pipe or a device cannot be replaced.
        with path.open("wb") if special else replacing(path) as out:
            yield out
