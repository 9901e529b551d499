"""Standard input and other pipes, kept in a nameless temporary file so that they read like any file."""

import os
import queue
import stat
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from ...models.errors import BadInput, Unavailable
from ...models.text.json import storable
from .bookmark import Bookmark
from .content import CHUNK_BYTES

STANDARD_INPUT = Path("-")

_WAITING_CHUNKS = 64


def is_pipe(path: Path) -> bool:
    """Only of a path that the user named. A pipe that is merely found in a folder might never end."""
    try:
        return path == STANDARD_INPUT or stat.S_ISFIFO(path.stat().st_mode) or path == Path("/dev/stdin")
    except OSError:
        return False


class Pipe:
    def __init__(self, path: Path) -> None:
        if path == STANDARD_INPUT and not sys.stdin:
            raise BadInput("standard input is closed")
        self.name = "standard input" if path == STANDARD_INPUT else storable(str(path))
        self.ended = False
        self.bookmark: Bookmark | None = None
        """Never stored: the next pipe of this name holds something else."""
        self._copy = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._unwritten = b""
        """What a full disk refused. A follower tries again."""
        self._arrived = queue.Queue[bytes | OSError](_WAITING_CHUNKS)
        threading.Thread(target=self._listen, args=(path,), daemon=True).start()

    def fill(self, *, to_end: bool, on_read: Callable[[int], None] = lambda size: None) -> None:
        """Takes all that will come, or else what has come so far."""
        try:
            self._copy.seek(0, os.SEEK_END)
            self._write()
            pending = self._arrived.qsize()
            while not self.ended and (to_end or pending):
                chunk, pending = self._arrived.get(), pending - 1
                if isinstance(chunk, OSError):
                    raise BadInput(f"cannot read {self.name}: {chunk.strerror}")
                self.ended, self._unwritten = not chunk, chunk
                self._write()
                on_read(self._copy.tell())
        except OSError as error:
            raise Unavailable(
                f"cannot keep {self.name} in a temporary file: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from None

    def _write(self) -> None:
        while self._unwritten:
            self._unwritten = self._unwritten[self._copy.write(self._unwritten) :]

    @property
    def has_more(self) -> bool:
        return not self._arrived.empty()

    def status(self) -> os.stat_result:
        return os.fstat(self._copy.fileno())

    def open(self) -> BinaryIO:
        return open(self._copy.fileno(), "rb", buffering=0, closefd=False)

    def close(self) -> None:
        self._copy.close()

    def _listen(self, path: Path) -> None:
        try:
            if path == STANDARD_INPUT:
                # Unbuffered, because Python cannot shut down while a thread holds the buffer's lock.
                self._pass_on(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
            else:
                with path.open("rb", buffering=0) as source:
                    self._pass_on(source)
        except OSError as error:
            self._arrived.put(error)

    def _pass_on(self, source: BinaryIO) -> None:
        while chunk := source.read(CHUNK_BYTES):
            self._arrived.put(chunk)
        self._arrived.put(b"")
