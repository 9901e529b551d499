"""Finds in a harness's own file the event that a hook saw, so that both give it the same id."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, cast

from ....models import limits
from ....models.errors import BadInput
from ....models.events import Compaction, Event, Message, ToolCall
from ....models.text.json import all_storable, parse_values
from ....models.text.times import MINUTE
from ....sources.codex.tools import SHELLS
from ....sources.fields import as_record
from ....sources.formats import READERS
from ....sources.harness import HarnessReader

_TAIL_BYTES = 4 * 1024 * 1024
_KEPT = 5000


def reader_of(harness: str, agent: str, now: int, memory: str | None) -> HarnessReader[Any]:
    return cast(HarnessReader[Any], READERS[harness](agent, now, memory))


def events_from(path: Path, offset: int, reader: HarnessReader[Any]) -> Iterator[tuple[list[Event], int]]:
    """The events of each whole line from `offset` on, with the offset after that line."""
    if not path.is_file():
        return
    with path.open("rb") as file:
        file.seek(offset)
        while line := file.readline(limits.MAX_LINE_BYTES):
            if not line.endswith(b"\n") and len(line) < limits.MAX_LINE_BYTES:
                return
            events: list[Event] = []
            with suppress(BadInput):  # An import reports such lines.
                for value in parse_values(line, limits.MAX_LINE_NESTING):
                    events += (event for event, _ in reader.read(as_record(all_storable(value))))
            yield events, file.tell()


class Transcript:
    """Reads the file's header and its end, and from then on what is appended."""

    def __init__(self, path: str, harness: str, agent: str, now: int) -> None:
        self._path, self._offset = Path(path), 0
        self._reader = reader_of(harness, agent, now, None)
        self._events: list[Event] = []
        self._matched: set[str] = set()
        self._in_scripts: dict[str, str] = {}

    def refresh(self) -> None:
        with suppress(OSError, ValueError):
            if self._path.is_file() and (size := self._path.stat().st_size) > self._offset:
                self._read(size)

    def _read(self, size: int) -> None:
        if self._offset == 0:
            for events, offset in islice(events_from(self._path, 0, self._reader), 1):
                self._events, self._offset = events, offset
        start = max(self._offset, size - _TAIL_BYTES)
        for events, offset in events_from(self._path, start, self._reader):
            self._events += events
            self._offset = offset
        self._events += (event for event, _ in self._reader.pause(None))
        del self._events[:-_KEPT]

    def call(self, call_id: str) -> list[Event]:
        """The call, with the proofs that it gives."""
        for index, event in enumerate(self._events):
            if event.id == call_id and isinstance(event, ToolCall):
                after = self._events[index + 1 : index + 20]
                return [event, *(e for e in after if e.type == "proof" and e.id.startswith(f"{call_id}:"))]
        return []

    @property
    def has_begun(self) -> bool:
        return self._offset > 0

    @property
    def unfinished_calls(self) -> list[ToolCall]:
        return self._reader.unfinished_calls

    def call_in_a_script(self, hook_id: str, tool: str, command: str | None, at: int) -> ToolCall | None:
        """Where Codex logs no record of a script's call, the reader takes it from the script's text."""
        calls = [event for event in self._events if isinstance(event, ToolCall)]
        running = self.unfinished_calls
        scripts = {call.id for call in (*calls, *running) if call.tool == "exec"}
        inner = [c for c in (*calls, *running) if c.id.rpartition(":")[0] in scripts and c.at <= at]
        inner.sort(key=lambda call: -call.at)
        if hook_id not in self._in_scripts:
            free = [call for call in inner if call.id not in self._in_scripts.values()]
            if found := _likeliest(free, tool, command):
                self._in_scripts[hook_id] = found.id
        return next((call for call in inner if call.id == self._in_scripts.get(hook_id)), None)

    def message_id(self, session: str, role: str, at: int) -> str | None:
        """A reply is the last thing before its hook, and a prompt comes after all that the agent had done."""
        turns = [e for e in self._events if e.session == session and isinstance(e, Message | ToolCall)]
        done = [n for n, event in enumerate(turns) if event.at <= at and not _is(event, "user")]
        if role == "user":
            candidates = turns[done[-1] + 1 if done else 0 :]
        else:
            candidates = turns[done[-1] :][:1] if done else []
        for event in candidates:
            if _is(event, role) and event.id not in self._matched and abs(event.at - at) < MINUTE:
                self._matched.add(event.id)
                return event.id
        return None

    def compaction_id(self, at: int) -> str | None:
        near = [e for e in self._events if isinstance(e, Compaction) and abs(e.at - at) < MINUTE]
        return min(near, key=lambda event: abs(event.at - at)).id if near else None


def _likeliest(calls: list[ToolCall], tool: str, command: str | None) -> ToolCall | None:
    """The same command, or else one that the script computes."""
    if tool == "apply_patch":
        return next((call for call in calls if call.tool == tool), None)
    shells = [call for call in calls if call.tool in SHELLS] if tool in SHELLS else []
    same = (call for call in shells if call.args.get("command") == command)
    return next(same, None) or next((call for call in shells if not call.args), None)


def _is(event: Event, role: str) -> bool:
    return isinstance(event, Message) and event.role == role
