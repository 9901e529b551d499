"""A file's content as chunks of UTF-8, however it was saved or compressed. Offsets count these bytes."""

import codecs
import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from ...models.errors import BadInput
from ...models.text.encodings import Encoding
from .decompress import Unpacker, packing_of

CHUNK_BYTES = 256 * 1024
HEAD_BYTES = 16 * 1024
FINGERPRINT_END_BYTES = 4 * 1024 * 1024
_AS_WRITTEN = b'{"'  # How a harness starts its log. Only a file that was saved again can be in UTF-16 or 32.


class Content:
    """The first `size` bytes of an open file. What is appended meanwhile is left for the next run."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self.size = size
        self._packing = packing_of(b"".join(self._raw(0, min(size, 8))))
        self.cut_short = False
        """The last compressed frame is unfinished."""
        self.damage: str | None = None
        if self._packing:  # A first pass, so that a bomb is refused before any of it is parsed.
            unpacker = Unpacker(self._packing)
            deque(unpacker.unpack(self._raw(0, size)), maxlen=0)
            self.cut_short, self.damage = unpacker.cut_short, unpacker.damage
        start = self._start(HEAD_BYTES)
        codec = "utf-8" if start.startswith(_AS_WRITTEN) else Encoding.of(start).codec
        self._encoding = None if codec == "utf-8" else codec

    def head(self) -> bytes:
        start = self._start(HEAD_BYTES)
        return start if self._encoding is None else b"".join(_as_utf8([start], self._encoding))

    def chunks(self, offset: int = 0, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
        """The content from `offset` on. `on_read` is told how far into the file the reading has come."""
        if self._encoding is None and self._packing is None:
            return self._raw(offset, self.size, on_read)
        unpacked = self._unpacked(on_read)
        return _skip(unpacked if self._encoding is None else _as_utf8(unpacked, self._encoding), offset)

    def fingerprint(self, size: int) -> str:
        """A digest of the first `size` bytes; past a point, of both ends of them, so that it stays cheap."""
        head_end = min(size, FINGERPRINT_END_BYTES)
        summary = hashlib.sha256()
        for start, end in ((0, head_end), (max(head_end, size - FINGERPRINT_END_BYTES), size)):
            for chunk in self._raw(start, end):
                summary.update(chunk)
        return summary.hexdigest()[:32]

    def _start(self, count: int) -> bytes:
        start = b""
        for chunk in self._unpacked(None) if self._packing else self._raw(0, min(self.size, count)):
            start += chunk
            if len(start) >= count:
                break
        return start[:count]

    def _unpacked(self, on_read: Callable[[int], None] | None) -> Iterator[bytes]:
        raw = self._raw(0, self.size, on_read)
        return Unpacker(self._packing).unpack(raw) if self._packing else raw

    def _raw(self, start: int, end: int, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
        self._file.seek(start)
        while start < end and (chunk := self._file.read(min(CHUNK_BYTES, end - start))):
            start += len(chunk)
            yield chunk
            if on_read:
                on_read(start)


def _as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode("utf-8", "backslashreplace")  # As JSON spells it.
    except UnicodeDecodeError:
        raise BadInput(f"starts as {encoding.upper()} text, but is not") from None


def _skip(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        if count < len(chunk):
            yield chunk[count:]
        count = max(0, count - len(chunk))
