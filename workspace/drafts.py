"""The atomic write. It imports next to nothing, as hooks and the Python client use it too."""

import os
from io import BufferedWriter


class Draft:
    """A hidden file beside `target`, which takes its place once the `with` block has ended without an error.

    A reader finds the old bytes or the new, never a mixture. If `durable`, that holds after a power cut too.
    """

    def __init__(self, target: str | os.PathLike[str], mode: int = 0o666, *, durable: bool = True) -> None:
        self._target, self._mode, self._durable = target, mode, durable
        self._folder = os.path.dirname(target) or "."
        self.path = os.path.join(self._folder, f".probanda-{os.urandom(8).hex()}.tmp")

    def __enter__(self) -> BufferedWriter:
        self._file = open(self.path, "xb", opener=lambda name, flags: os.open(name, flags, self._mode))
        return self._file

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            with self._file as file:
                if failure:
                    return
                if self._durable:
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(self.path, self._target)
        finally:
            if os.path.lexists(self.path):
                os.unlink(self.path)
        if self._durable:
            sync_folder(self._folder)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:  # Windows and some network file systems cannot.
        pass
