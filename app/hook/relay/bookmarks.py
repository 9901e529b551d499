"""What only a harness's own file tells: the rules in force, and tokens. They get the ids of an import."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....models.events import Event
from ....models.text.json_object import Json
from ....models.text.times import DAY, MINUTE
from ....sources.pairing import keep_recent
from ..config import LiveConfig
from ..fast.folder import Folder, name_for
from ..fast.spool import OBSERVATIONS
from ..fast.switches import config_stamp
from .transcript import events_from, reader_of

_FOLDER = "bookmarks"
_KEPT_MS = 30 * DAY
_OPEN_FILES = 32
_CALLS: Any = {"unpaired": True, "calls": {"scripts"}}  # These are recorded by the hooks, or not at all.


class _Bookmark:
    """How far a file has been read. It is saved, as a session outlives many background processes."""

    def __init__(self, entry: Json, agent: str, saved: Json) -> None:
        self.path, self.session = Path(entry["transcript_path"]), entry["session"]
        self.offset: int = saved.get("offset", 0)
        # Tokens from before the hooks were there are an import's to tell, like the calls of that time.
        self.since: int = saved.get("since", entry["at"] - MINUTE)
        self._stamp = config_stamp()
        if saved.get("config", self._stamp) != self._stamp:  # Recording may have been off meanwhile.
            self.since = entry["at"]
        self._reader = reader_of(entry["harness"], agent, entry["at"], saved.get("memory"))

    def read(self, now: int, *, turn_is_over: bool) -> list[Event]:
        """Until the turn is over, the latest request's tokens may still grow."""
        reader, events = self._reader, list[Event]()
        reader.now = now
        with suppress(OSError, ValueError):
            for found, offset in events_from(self.path, self.offset, reader):
                self.offset = offset
                events += (event for event in found if event.type in ("usage", "session_start"))
        held = reader.pause(None) if turn_is_over else reader.pairing.pause(give_up=False)
        return [*events, *(event for event, _ in held)]

    def saved(self) -> bytes:
        memory = self._reader.memory.model_dump_json(exclude=_CALLS)
        place = {"offset": self.offset, "since": self.since, "config": self._stamp}
        return json.dumps({**place, "memory": memory}).encode()


class Bookmarks:
    def __init__(self, folder: Folder, agent: str, config: LiveConfig) -> None:
        self._folder, self._agent, self._config = folder, agent, config
        self._open: dict[str, _Bookmark] = {}
        self._moved: dict[str, _Bookmark] = {}

    def events(self, entry: Json, now: int) -> list[Event]:
        """What the file of the entry's session has gained."""
        kinds = {each.get("role") or each["type"] for each in entry[OBSERVATIONS]}
        # A hook waits at a session's start, when the file has nothing new.
        if not entry["transcript_path"] or entry["harness"] == "dsh" or "session_start" in kinds:
            return []
        self._open_for(entry)
        turn_is_over, events = bool(kinds & {"assistant", "session_end"}), list[Event]()
        for name, bookmark in self._open.items():
            # A subagent's file may have lagged behind its last hook.
            is_child = turn_is_over and bookmark.session.startswith(f"{entry['session']}/")
            if is_child or bookmark.session == entry["session"]:
                found = bookmark.read(now, turn_is_over=turn_is_over)
                events += (_from_a_hook(event) for event in found if self._is_wanted(event, bookmark.since))
                self._moved[name] = bookmark
        return events

    def save(self) -> None:
        """Only once their events are in the outbox."""
        while self._moved:
            name, bookmark = self._moved.popitem()
            Path(self._folder / _FOLDER).mkdir(exist_ok=True)
            self._folder.write(name, bookmark.saved())

    def sweep(self) -> None:
        for name in (f"{_FOLDER}/{name}" for name in self._folder.names(_FOLDER)):
            if time.time() - self._folder.changed_at(name) > _KEPT_MS / 1000:
                self._folder.remove(name)

    def _open_for(self, entry: Json) -> None:
        name = f"{_FOLDER}/{name_for(entry['transcript_path'])}"
        try:
            bookmark = self._open.get(name) or _Bookmark(
                entry, self._agent, json.loads(self._folder.read(name) or b"{}")
            )
        except ValueError:  # Reading the file again repeats ids, and counts nothing twice.
            bookmark = _Bookmark(entry, self._agent, {})
        bookmark.session = entry["session"]
        keep_recent(self._open, name, bookmark, _OPEN_FILES)

    def _is_wanted(self, event: Event, since: int) -> bool:
        if event.type == "usage":
            return self._config.record_calls and event.at >= since
        return event.type == "session_start" and (self._config.record_rules or bool(event.forked))


def _from_a_hook(event: Event) -> Event:
    return event.model_copy(update={"labels": event.labels | {"source": "hook"}})
