"""Reads what is new in one file."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import cast

from pydantic import ValidationError

from ...models import limits
from ...models.errors import BadInput
from ...models.events import Unreadable
from ...models.masking import redact
from ...models.text.times import DAY
from ..dsh_plugins.base import Belonging, PluginReader
from ..fields import digest
from ..formats import FORMATS_WITH_USAGE, NOTHING_YET, READERS, agent_for, recognise
from ..harness import HarnessReader, Memory
from ..reader import Found, Rank, Reader
from .bookmark import Bookmark, stamp_of
from .content import FINGERPRINT_END_BYTES, Content
from .find import Candidate
from .layouts import Cursor, Layout, Position, starts_like_document
from .records import Bounds, Entry, Fault

GIVE_UP_AFTER_MS = DAY
NO_AGENT = "unknown"
EMPTY = "empty"

_ANY_RECORD = Bounds(limits.MAX_LINE_BYTES, limits.MAX_LINE_NESTING)
_JSON_SUFFIXES = {"json", "jsonl", "ndjson"}
_JSON_LINE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t\[\0]*\{\s*"', re.MULTILINE)


class LogFile:
    """One visit to a file. Once `read` is exhausted, `bookmark` says where it stopped."""

    def __init__(
        self,
        file: Candidate,
        bookmark: Bookmark | None,
        agent: str | None,
        now: int,
        readers: Mapping[str, type[Reader]] = READERS,
    ) -> None:
        self._file = file
        self._agent = agent
        self._now = now
        self._readers = readers
        self.belongings: list[Belonging] = []
        self.bookmark = bookmark if bookmark and self._can_go_on_from(bookmark) else Bookmark(stamp="")

    def read(self, on_read: Callable[[int], None] = lambda position: None) -> Iterator[Found]:
        """Raises OSError if the file cannot be read."""
        status = self._file.status
        if (
            status is None
            or stamp_of(status) != self.bookmark.stamp
            or self._file.pipe
            or self._lacks_usage()
        ):
            yield from self._read_changes(on_read)
        elif self.bookmark.waiting and self._idle_since(status) is not None:
            yield from self._pause(self._reader(self.bookmark), self.bookmark, status)

    def _lacks_usage(self) -> bool:
        return self.bookmark.format in FORMATS_WITH_USAGE and not self.bookmark.has_usage

    def _can_go_on_from(self, bookmark: Bookmark) -> bool:
        """Under another agent's name the file is read again, so that the caller sees what that would mean."""
        if bookmark.format is None:
            return bookmark.formats_tried == tuple(READERS)
        try:
            return bookmark.agent == agent_for(type(self._reader(bookmark)), self._agent)
        except (KeyError, ValidationError):  # Left by another release.
            return False

    def _reader(self, bookmark: Bookmark) -> Reader:
        return self._readers[bookmark.format or ""](bookmark.agent, self._now, bookmark.memory)

    def _read_changes(self, on_read: Callable[[int], None]) -> Iterator[Found]:
        with self._file.open() as file:
            status = os.fstat(file.fileno())
            try:
                content = Content(file, status.st_size)
                if self._lacks_usage() and _starts_alike(content, self.bookmark):
                    yield from self._read_usage(content)
                elif not _continues(content, self.bookmark):
                    self.bookmark = self._first_bookmark(content)
                yield from self._read_on(content, status, on_read)
            except BadInput as error:
                tried = tuple(READERS)
                self.bookmark = Bookmark(stamp=stamp_of(status), skipped=str(error), formats_tried=tried)

    def _first_bookmark(self, content: Content) -> Bookmark:
        head = content.head()
        if not head:
            raise BadInput(content.damage or (NOTHING_YET if content.size else EMPTY))
        suffixes = self._file.path.name.lower().split(".")[1:]
        if _JSON_SUFFIXES.isdisjoint(suffixes) and not _JSON_LINE.search(head):
            raise BadInput("not a log: a binary file" if b"\0" in head else "not a log: text with no JSON")
        reader, layout = _detect(content, head)
        agent = agent_for(reader, self._agent)
        return Bookmark(stamp="", format=reader.format, layout=layout, agent=agent, has_usage=True)

    def _read_usage(self, content: Content) -> Iterator[Found]:
        """From the part that was read before. Any other event would come late to a session that has ended."""
        known = self.bookmark
        reader = self._reader(known.model_copy(update={"memory": None}))
        cursor = Cursor(known.layout, Position(), Bounds(reader.max_record_bytes, reader.max_nesting))
        entries = known.position.before(cursor.entries(content.chunks()), known.layout)
        for found in self._records(reader, entries):
            if found[0].type == "usage":
                yield found
        # Calls that were held back still are. Those that were given up are not awaited again.
        ended = reader.pause(None if known.waiting else self._now + limits.MAX_FUTURE_MS + 1)
        held = known.waiting and not isinstance(reader, HarnessReader)  # Spans that awaited their parents.
        yield from (found for found in ended if found[0].type == "usage" or held)
        self.bookmark = known.model_copy(update={"has_usage": True, "memory": reader.remember()})

    def _read_on(
        self, content: Content, status: os.stat_result, on_read: Callable[[int], None]
    ) -> Iterator[Found]:
        start, reader = self.bookmark, self._reader(self.bookmark)
        fingerprint = content.fingerprint(content.size)
        cursor = Cursor(start.layout, start.position, Bounds(reader.max_record_bytes, reader.max_nesting))
        yield from self._records(reader, cursor.entries(content.chunks(start.position.offset, on_read)))
        unfinished = cursor.unfinished or (cursor.position.line if content.cut_short else None)
        if content.damage or (unfinished and self._is_final()):
            reason = content.damage or "the input ends in the middle of a record"
            yield self._unreadable(unfinished or cursor.position.line, Fault(reason, ""))
            unfinished = None
        reached = {
            "stamp": stamp_of(status),
            "size": content.size,
            "fingerprint": fingerprint,
            "position": cursor.position,
            "unfinished": unfinished,
        }
        yield from self._pause(reader, start.model_copy(update=reached), status)

    def _records(self, reader: Reader, entries: Iterable[Entry]) -> Iterator[Found]:
        in_a_row, path = 0, self._file.key
        harness = cast(HarnessReader[Memory], reader) if isinstance(reader, HarnessReader) else None
        if harness and self._file.status and not self._file.pipe:
            harness.written_at = max(0, self._file.status.st_mtime_ns // 1_000_000)
        for line, entry in entries:
            if not isinstance(entry, Fault):
                if harness:
                    harness.place = path, line
                try:
                    yield from reader.read(entry)
                    in_a_row = 0
                    continue
                except BadInput as error:
                    entry = Fault(str(error), digest(entry))
            in_a_row += 1
            if in_a_row <= limits.MAX_BAD_LINES_IN_A_ROW:
                yield self._unreadable(line, entry)
            elif in_a_row == limits.MAX_BAD_LINES_IN_A_ROW + 1:
                reason = (
                    f"over {in_a_row - 1:,} bad lines in a row; those up to the next good one are not listed"
                )
                yield self._unreadable(line, Fault(reason, entry.digest))

    def _pause(self, reader: Reader, reached: Bookmark, status: os.stat_result) -> Iterator[Found]:
        yield from reader.pause(self._idle_since(status))
        if isinstance(reader, PluginReader):
            self.belongings += reader.belongings
        if isinstance(reader, HarnessReader):
            reached = reached.model_copy(update={"not_understood": reader.kinds_not_understood})
        self.bookmark = reached.model_copy(update={"waiting": reader.waiting, "memory": reader.remember()})

    def _idle_since(self, status: os.stat_result) -> int | None:
        since = self._now - GIVE_UP_AFTER_MS
        return since if self._is_final() or status.st_mtime_ns // 1_000_000 < since else None

    def _is_final(self) -> bool:
        return self._file.pipe is not None and self._file.pipe.ended

    def _unreadable(self, line: int, fault: Fault) -> Found:
        event = Unreadable(
            id=f"unreadable:{digest([self._file.key, line, fault.digest])}",
            agent=self.bookmark.agent or NO_AGENT,
            at=self._now,
            place=f"{self._file.key[-limits.MAX_PATH_CHARS :]}:{line}",
            reason=fault.reason[: limits.MAX_PROSE_CHARS],
        )
        return redact(event), Rank.FIRST_HAND


def _continues(content: Content, bookmark: Bookmark) -> bool:
    """Whether the file still starts with what was read."""
    if content.size == bookmark.size > 2 * FINGERPRINT_END_BYTES:
        return False  # Changed without growing, perhaps where the fingerprint does not look.
    return bookmark.format is not None and _starts_alike(content, bookmark)


def _starts_alike(content: Content, bookmark: Bookmark) -> bool:
    return content.size >= bookmark.size and content.fingerprint(bookmark.size) == bookmark.fingerprint


def _detect(content: Content, head: bytes) -> tuple[type[Reader], Layout]:
    def attempt(layout: Layout, chunks: Iterable[bytes]) -> tuple[type[Reader], Layout]:
        return recognise(Cursor(layout, Position(), _ANY_RECORD).entries(chunks)), layout

    if starts_like_document(head):
        return attempt("document", content.chunks())
    try:
        return attempt("lines", content.chunks())
    except BadInput:
        with suppress(BadInput):  # Records that span lines, though the first does not start with a break.
            return attempt("document", [head])
        raise
