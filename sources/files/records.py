"""The JSON objects in a piece of text, and the faults between them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from ...models.errors import BadInput
from ...models.text.encodings import decode_record
from ...models.text.json import all_storable, check_nesting
from ..fields import digest
from ..reader import Record

_MAX_DOCUMENT_FAULTS = 100  # The decoder counts lines from the top for each one.
_LENIENT = json.JSONDecoder(strict=False)
# A crash can leave zero bytes, and joining files leaves byte order marks or, on Windows, a Ctrl-Z.
_LINE_GAP = re.compile(r"[\s,\0\x1a\ufeff]*")
_DOCUMENT_GAP = re.compile(r"[\s,\0\x1a\ufeff\[\]]*")
_CUT_TOKEN = re.compile(r"t(ru?)?|f(a(ls?)?)?|n(ul?)?|[-.]|[eE][-+]?|\\?u[0-9a-fA-F]{0,4}|")


@dataclass(frozen=True, slots=True)
class Fault:
    reason: str
    digest: str
    """Of the text up to the fault, so it stays the same when the rest of the line is written."""


Entry = tuple[int, Record | Fault]
"""A line number, and what starts on that line."""


@dataclass(frozen=True, slots=True)
class Bounds:
    """The limits on one record."""

    size: int
    nesting: int

    def too_long(self, start: bytes) -> Fault:
        return Fault(f"longer than the limit of {self.size:,} bytes", digest(start[:1024].hex()))

    def check(self, raw: bytes) -> Fault | None:
        if len(raw) > self.size:
            return self.too_long(raw)
        if _is_shallow(raw, self.nesting):
            return None
        try:
            check_nesting(raw, self.nesting)
        except BadInput as error:
            return Fault(str(error), digest(raw[: self.nesting].hex()))
        return None


def _is_shallow(raw: bytes, limit: int) -> bool:
    """False if in doubt. Quoted code has many brackets, and parsing passes them faster than a scan does."""
    # `replace` leaps from one bracket to the next, where `count` would look at every byte.
    if len(raw) - len(raw.replace(b"{", b"", limit + 1).replace(b"[", b"", limit + 1)) <= limit:
        return True
    try:
        level: list[Any] = [[orjson.loads(raw)]]
    except orjson.JSONDecodeError:
        return False
    for _ in range(limit + 1):
        inside = (each.values() if hasattr(each, "values") else each for each in level)
        if not (level := [item for items in inside for item in items if type(item) in (dict, list)]):
            return True
    return False


class Scan:
    """The careful way to read: it keeps every whole object, and tells a broken one from an unfinished one.

    If `open_ended`, more text may be appended. In a `document`, objects may span lines and sit in an array.
    """

    def __init__(self, raw: bytes, line: int, bounds: Bounds, *, open_ended: bool, document: bool) -> None:
        if open_ended:  # Half a byte order mark, whose rest may yet be written.
            raw = raw.removesuffix(b"\xef").removesuffix(b"\xef\xbb")
        self._text = decode_record(raw.strip(b"\0\x1a"))
        self._line = line
        self._bounds = bounds
        self._open_ended = open_ended
        self._document = document
        self._faults = 0
        self.unfinished: int | None = None
        """Once scanned: the line on which a half-written last object starts."""

    def __iter__(self) -> Iterator[Entry]:
        text, gap = self._text, _DOCUMENT_GAP if self._document else _LINE_GAP
        start = end = 0
        while (match := gap.match(text, end)) and match.end() < len(text):
            self._line += text.count("\n", start, match.end())
            start = match.end()
            entry, end = self._entry_at(start)
            if entry is None:
                self.unfinished = self._line
                return
            yield self._line, entry

    def _entry_at(self, start: int) -> tuple[Record | Fault | None, int]:
        text = self._text
        if text[start] != "{":
            return self._fault("expected a JSON object", start, start)
        try:
            value, end = _LENIENT.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or _CUT_TOKEN.fullmatch(text, error.pos)
            if cut and self._open_ended:
                return None, start
            cause = error.msg.removesuffix(" at").lower()
            where = f"line {error.lineno}, column" if self._document else "column"
            return self._fault(f"not valid JSON: {cause} at {where} {error.colno}", start, error.pos)
        except RecursionError:
            return self._fault(f"nested more than {self._bounds.nesting} levels deep", start, start)
        except ValueError:
            return self._fault("not valid JSON: a number has too many digits", start, start)
        return self._checked(value, text[start:end]), end

    def _checked(self, value: Any, source: str) -> Record | Fault:
        return self._bounds.check(source.encode("utf-8", "surrogatepass")) or all_storable(value)

    def _fault(self, reason: str, start: int, position: int) -> tuple[Fault, int]:
        """The fault, and where to go on: in a document, at the next object that is indented no deeper."""
        text, end = self._text, len(self._text)
        if self._document:
            indent = start - text.rfind("\n", 0, start) - 1
            following = re.compile(rf"\n[ \t]{{0,{indent}}}(?=\{{)").search(text, start)
            self._faults += 1
            if following and self._faults < _MAX_DOCUMENT_FAULTS:
                end = following.end()
            else:
                reason += "; nothing after it could be read"
        return Fault(reason, digest(text[start : position + 1])), end
