"""How records are laid out in a file: one to a line, or as a JSON document. Both can stop and go on later."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

import orjson
from pydantic import BaseModel, ConfigDict

from ...models import limits
from ...models.errors import BadInput
from .records import Bounds, Entry, Scan

Layout = Literal["lines", "document"]

_DOCUMENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\[\s*\{|\{[ \t\r]*\n\s*\")")


def starts_like_document(head: bytes) -> bool:
    return _DOCUMENT_START.match(head) is not None


class Position(BaseModel):
    """The start of the first line that has no newline yet. A whole document counts as one such line."""

    model_config = ConfigDict(frozen=True)

    offset: int = 0
    line: int = 1
    taken: int = 0
    """How many entries after `offset` have been read already."""

    def before(self, entries: Iterator[Entry], layout: Layout) -> Iterator[Entry]:
        """Of a file's entries from its start, those that had been read at this position."""
        taken = 0
        for entry in entries:
            taken += layout == "document" or entry[0] >= self.line
            if taken > self.taken:
                return
            yield entry


class Cursor:
    """Yields the entries that follow a position, given the content from that position's offset on."""

    def __init__(self, layout: Layout, position: Position, bounds: Bounds) -> None:
        self._layout = layout
        self._bounds = bounds
        self.position = position
        """Moves once all entries have been taken."""
        self.unfinished: int | None = None
        """The line on which a half-written last record starts."""

    def entries(self, chunks: Iterable[bytes]) -> Iterator[Entry]:
        return self._lines(chunks) if self._layout == "lines" else self._document(chunks)

    def _lines(self, chunks: Iterable[bytes]) -> Iterator[Entry]:
        offset, line, taken = self.position.offset, self.position.line, self.position.taken
        for raw, length, ended in split_lines(chunks, self._bounds.size):
            entries = self._on_line(raw, line, ended) if raw and not raw.isspace() else ()
            if not ended:
                yield from self._last(entries, offset, line, taken)
                return
            yield from islice(entries, taken, None) if taken else entries
            offset, line, taken = offset + length + 1, line + 1, 0

    def _on_line(self, raw: bytes, line: int, ended: bool) -> Iterable[Entry]:
        if fault := self._bounds.check(raw):
            return ((line, fault),)
        if raw.startswith(b"{") and b"\\u0000" not in raw:
            try:
                return ((line, orjson.loads(raw)),)
            except orjson.JSONDecodeError:
                pass
        return Scan(raw, line, self._bounds, open_ended=not ended, document=False)

    def _document(self, chunks: Iterable[bytes]) -> Iterator[Entry]:
        whole = bytearray()
        for chunk in chunks:
            whole += chunk
            if len(whole) > limits.MAX_LINE_BYTES:
                raise BadInput(
                    f"a JSON document longer than the limit of {limits.MAX_LINE_BYTES:,} bytes; "
                    "write one record on each line, which has no such limit"
                )
        scan = Scan(bytes(whole), 1, self._bounds, open_ended=True, document=True)
        yield from self._last(scan, 0, 1, self.position.taken)

    def _last(self, entries: Iterable[Entry], offset: int, line: int, taken: int) -> Iterator[Entry]:
        for entry in islice(entries, taken, None):
            taken += 1
            yield entry
        self.position = Position(offset=offset, line=line, taken=taken)
        self.unfinished = entries.unfinished if isinstance(entries, Scan) else None


def split_lines(chunks: Iterable[bytes], limit: int) -> Iterator[tuple[bytes, int, bool]]:
    """Each line, its true length, and whether a newline ends it. A line is cut off soon after `limit`."""
    parts: list[bytes] = []
    length = 0
    for chunk in chunks:
        start = 0
        while (end := chunk.find(b"\n", start)) >= 0:
            if parts:
                raw, length = b"".join([*parts, chunk[:end]]), length + end
                parts.clear()
                yield raw, length, True
                length = 0
            else:
                yield chunk[start:end], end - start, True
            start = end + 1
        if length <= limit:
            parts.append(chunk[start:])
        length += len(chunk) - start
    yield b"".join(parts), length, False
