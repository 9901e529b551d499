"""gzip and zstd, a piece at a time. Both allow many frames in a row, and a writer may be amid the last."""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from ...models import limits
from ...models.errors import BadInput

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PIECE_BYTES = 256 * 1024
_FEED_BYTES = 8 * 1024  # Small, because each frame's end copies what is left of it.
_OTHER_ARCHIVES = {b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz", b"BZh9": "bzip2", b"7z\xbc\xaf": "7-Zip"}


class _Frame(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


_FRAMES: dict[str, Callable[[], _Frame]] = {
    "gzip": lambda: zlib.decompressobj(16 + zlib.MAX_WBITS),
    "zstd": zstd.ZstdDecompressor,
}


def packing_of(start: bytes) -> str | None:
    """From a file's first bytes. Raises BadInput for a kind of archive that is not read."""
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    is_skippable_frame = start[1:4] == b"\x2a\x4d\x18" and start[0] >> 4 == 5  # As pzstd writes first.
    if start.startswith(b"\x28\xb5\x2f\xfd") or is_skippable_frame:
        return "zstd"
    for magic, name in _OTHER_ARCHIVES.items():
        if start.startswith(magic):
            raise BadInput(f"compressed with {name}; unpack it first, or use gzip or zstd")
    return None


class Unpacker:
    """Gives all that can be unpacked. Afterwards `cut_short` and `damage` say why that was not everything."""

    def __init__(self, packing: str) -> None:
        self._packing = packing
        self._frame: _Frame | None = None
        self.damage: str | None = None

    @property
    def cut_short(self) -> bool:
        return self._frame is not None and self.damage is None

    def unpack(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Raises BadInput as soon as the output is out of all proportion."""
        taken = given = 0
        for chunk in chunks:
            for start in range(0, len(chunk), _FEED_BYTES):
                feed = chunk[start : start + _FEED_BYTES]
                taken += len(feed)
                try:
                    for piece in self._pieces(feed):
                        given += len(piece)
                        _refuse_bomb(taken, given)
                        yield piece
                except (zlib.error, zstd.ZstdError) as error:
                    cause = str(error).rpartition(": ")[2].lower()
                    self.damage = f"damaged {self._packing} data ({cause}); nothing after it could be read"
                    return

    def _pieces(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._frame is None:
                data = data.lstrip(b"\0")  # Padding, or what a crash left.
                if not data:
                    return
                self._frame = _FRAMES[self._packing]()
            frame = self._frame
            piece = frame.decompress(data, _PIECE_BYTES)
            if piece:
                yield piece
            if frame.eof:
                data, self._frame = frame.unused_data, None
            else:
                data = getattr(frame, "unconsumed_tail", b"")  # zstd keeps its own.
                if not piece and not data:
                    return


def _refuse_bomb(taken: int, given: int) -> None:
    if given > limits.MAX_UNPACKED_FREELY + limits.MAX_UNPACKED_RATIO * taken:
        raise BadInput(
            f"unpacks to more than the limit of {limits.MAX_UNPACKED_FREELY // 2**20} MiB plus "
            f"{limits.MAX_UNPACKED_RATIO} times its size, like a compression bomb; "
            "if you trust it, unpack it first"
        )
