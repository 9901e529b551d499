"""Batches on disk, oldest first, while the server is unreachable. Each file is JSON Lines of masked events.

Several processes may share a folder with no lock: at worst two send a batch, and the server drops the repeat.
"""

import errno
import secrets
import time
from contextlib import suppress
from pathlib import Path

from ...workspace.drafts import Draft

_BLOCK_BYTES = 4096  # What even a tiny file takes, so the bound holds for their number too.
_RECOUNT_SECONDS = 5


class Spool:
    def __init__(self, folder: Path, limit: int) -> None:
        self.folder = folder
        self._limit = limit
        self._size, self._counted_at = 0, -float("inf")
        self._last_stamp = 0

    def add(self, batch: bytes) -> None:
        """Raises OSError if the spool or the disk is full."""
        size = max(len(batch), _BLOCK_BYTES)
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._size, self._counted_at = self._measure(), time.monotonic()
        if self._size + size > self._limit:
            raise OSError(errno.ENOSPC, f"it has reached its limit of {self._limit:,} bytes")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._last_stamp = max(time.time_ns(), self._last_stamp + 1)
        with Draft(self.folder / f"{self._last_stamp:020d}-{secrets.token_hex(4)}.jsonl") as file:
            file.write(batch)
        self._size += size

    def _measure(self) -> int:
        size = 0
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                size += max(path.stat().st_size, _BLOCK_BYTES)
        return size

    def oldest(self, most_bytes: int) -> tuple[list[Path], bytes]:
        """Some files, and their lines as one batch. No files: it is empty."""
        taken, batch = list[Path](), bytearray()
        for path in sorted(self.folder.glob("*.jsonl")):
            try:
                content = path.read_bytes()
            except OSError:  # Another process has sent it. One that is unreadable must not hold up the rest.
                continue
            if taken and len(batch) + len(content) > most_bytes:
                break
            taken.append(path)
            # The server sets a damaged line aside, as long as the body starts like JSON Lines.
            batch += b"" if content.startswith(b'{"') else b"damaged spool file\n"
            batch += content if content.endswith(b"\n") else content + b"\n"
        return taken, bytes(batch)

    def remove(self, paths: list[Path]) -> None:
        self._counted_at = -float("inf")
        for path in paths:
            path.unlink(missing_ok=True)
