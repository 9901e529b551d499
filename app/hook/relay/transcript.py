"""Finds in a harness's own file the event that a hook saw, so that both give it the same id."""

from contextlib import suppress
from pathlib import Path

from ....models import limits
from ....models.errors import BadInput
from ....models.events import Compaction, Event, Message, ToolCall
from ....models.text.json import all_storable, parse_values
from ....models.text.times import MINUTE
from ....sources.fields import as_record
from ....sources.formats import READERS

_TAIL_BYTES = 4 * 1024 * 1024
_KEPT = 5000


class Transcript:
    """Reads the file's header and its end, and from then on what is appended."""

    def __init__(self, path: str, harness: str, agent: str, now: int) -> None:
        self._path, self._offset = Path(path), 0
        self._reader = READERS[harness](agent, now, None)
        self._events: list[Event] = []
        self._matched: set[str] = set()

    def refresh(self) -> None:
        with suppress(OSError, ValueError):
            if self._path.is_file() and (size := self._path.stat().st_size) > self._offset:
                self._read(size)

    def _read(self, size: int) -> None:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(limits.MAX_LINE_BYTES):
                if not line.endswith(b"\n") and len(line) < limits.MAX_LINE_BYTES:
                    break
                with suppress(BadInput):  # An import reports such lines.
                    for value in parse_values(line, limits.MAX_LINE_NESTING):
                        self._events += (e for e, _ in self._reader.read(as_record(all_storable(value))))
                self._offset = file.seek(max(file.tell(), size - _TAIL_BYTES))
        self._events += (event for event, _ in self._reader.pause(None))
        del self._events[:-_KEPT]

    def call(self, call_id: str) -> list[Event]:
        """The call, with the proofs that it gives."""
        for index, event in enumerate(self._events):
            if event.id == call_id and isinstance(event, ToolCall):
                after = self._events[index + 1 : index + 20]
                return [event, *(e for e in after if e.type == "proof" and e.id.startswith(f"{call_id}:"))]
        return []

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


def _is(event: Event, role: str) -> bool:
    return isinstance(event, Message) and event.role == role
