"""A file's content as chunks of UTF-8, however it was saved. Offsets elsewhere count these bytes."""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from ..models.errors import BadInput

CHUNK_BYTES = 256 * 1024
HEAD_BYTES = 16 * 1024
FINGERPRINT_END_BYTES = 4 * 1024 * 1024

# A byte order mark, or failing that the zero bytes around JSON's first character.
_WIDE_ENCODINGS = {
    "utf-32-le": re.compile(rb"\xff\xfe\0\0|[{\[\s]\0\0\0"),
    "utf-32-be": re.compile(rb"\0\0\xfe\xff|\0\0\0[{\[\s][\0]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[{\[\s]\0"),
    "utf-16-be": re.compile(rb"\xfe\xff|\0[{\[\s]\0"),
}
_ARCHIVES = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"PK\x03\x04": "zip", b"\xfd7zXZ": "xz"}


class Content:
    """The first `size` bytes of an open file. What is appended meanwhile is left for the next run."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self.size = size
        start = file.read(min(size, 8))
        for magic, name in _ARCHIVES.items():
            if start.startswith(magic):
                raise BadInput(f"compressed with {name}; unpack it first")
        self._encoding = next((name for name, sign in _WIDE_ENCODINGS.items() if sign.match(start)), None)

    def head(self) -> bytes:
        raw = self._raw(0, min(self.size, HEAD_BYTES))
        return b"".join(raw if self._encoding is None else _as_utf8(raw, self._encoding))

    def chunks(self, offset: int = 0, on_read: Callable[[int], None] | None = None) -> Iterator[bytes]:
        """The content from `offset` on. `on_read` is told how far into the file the reading has come."""
        if self._encoding is None:
            return self._raw(offset, self.size, on_read)
        return _skip(_as_utf8(self._raw(0, self.size, on_read), self._encoding), offset)

    def fingerprint(self, size: int) -> str:
        """A digest of the first `size` bytes; past a point, of both ends of them, so that it stays cheap."""
        head_end = min(size, FINGERPRINT_END_BYTES)
        summary = hashlib.sha256()
        for start, end in ((0, head_end), (max(head_end, size - FINGERPRINT_END_BYTES), size)):
            for chunk in self._raw(start, end):
                summary.update(chunk)
        return summary.hexdigest()[:32]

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
            yield decoder.decode(chunk).encode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise BadInput(f"starts as {encoding.upper()} text, but is not") from None


def _skip(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        if count < len(chunk):
            yield chunk[count:]
        count = max(0, count - len(chunk))
