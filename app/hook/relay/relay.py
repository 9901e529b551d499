"""One pass of the background work: spool to outbox, outbox to destination, inbox to mailbox."""

import json
import time
from contextlib import suppress
from pathlib import Path

from ....models import limits
from ....models.engine.admission import admit
from ....models.errors import BadInput
from ....models.events import Event, encode_event
from ....models.text.json import all_storable
from ....models.text.json_object import Json
from ....sources.fields import derived_id
from ....sources.pairing import keep_recent
from ..config import LiveConfig
from ..fast import mailbox, spool
from ..fast.folder import Folder
from ..fast.spool import OBSERVATIONS
from ..fast.trial_rules import sweep_sessions
from .bookmarks import Bookmarks
from .destination import Destination
from .translator import NotYetWritten, Translator
from .trial_offers import OfferRefresher

_BATCH_BYTES = 500_000  # Under the 1 MB that a proxy allows by default.
_ENTRIES_AT_ONCE = 500
_ANSWERED_WITHIN_MS = 5000
_AWAITS_ITS_CALL_MS = 1500
_KEYWORDS_SECONDS = 10


class Relay:
    """The caller holds the folder's lock."""

    def __init__(self, folder: Folder, agent: str, config: LiveConfig, destination: Destination) -> None:
        self._folder, self._config, self._destination = folder, config, destination
        self._translator = Translator(agent, record_messages=config.record_messages)
        self._offers = OfferRefresher(agent, destination)
        self._bookmarks = Bookmarks(folder, agent, config)
        self._wanted: dict[str, Json] = {}
        self._answered: set[str] = set()
        self._open_sessions: set[str] = set()
        self._recent_sessions: dict[str, None] = {}
        self._keywords_due = 0.0
        self.all_ended = False
        """Whether every session that it has seen is over."""

    @property
    def is_awaited(self) -> bool:
        return bool(self._wanted)

    def gather(self) -> None:
        """Moves entries to the outbox as events. One that must wait holds back its own session only."""
        folder, now = self._folder, time.time_ns() // 1_000_000
        names = folder.names("spool")[:_ENTRIES_AT_ONCE]
        if not names or self._outbox_bytes() >= limits.MAX_OUTBOX_BYTES:
            return
        events, done, held = list[Event](), list[str](), set[str]()
        for name in names:
            try:
                entry = all_storable(json.loads(folder.read(f"spool/{name}") or b""))
                if entry["v"] != spool.VERSION or entry["session"] in held:
                    continue
                self._note(name, entry, now)
                try:
                    seen = self._translator.events(name, entry, now)
                except NotYetWritten:
                    held.add(entry["session"])
                    if entry["wants"] == "notices" and now - entry["at"] < _AWAITS_ITS_CALL_MS:
                        self._wanted.pop(name, None)  # Its notice would follow from this very call.
                    continue
                events += *self._bookmarks.events(entry, now), *seen
            except OSError:
                raise
            except Exception:  # One bad entry must not stop those behind it for ever.
                events.append(self._translator.unreadable(name, now, "its entry in the spool is damaged"))
            done.append(name)
        if events:
            self._keep(events)
        self._bookmarks.save()
        for name in done:
            folder.remove(f"spool/{name}")

    def _keep(self, events: list[Event]) -> None:
        """While the destination is unreachable, small batches are joined, so that the files stay few."""
        name, lines = f"{time.time_ns():020}", list(map(encode_event, events))
        for last in self._folder.names("outbox")[-1:]:
            if len(waiting := self._folder.read(f"outbox/{last}") or b"") < _BATCH_BYTES // 5:
                name, lines = last, [*waiting.splitlines(), *lines]
        self._folder.write(f"outbox/{name}", b"\n".join(lines), durable=True)

    def _note(self, name: str, entry: Json, now: int) -> None:
        if entry["wants"] and name not in self._answered and now - entry["at"] < _ANSWERED_WITHIN_MS:
            self._wanted[name] = entry
        keep_recent(self._recent_sessions, entry["session"], None, limits.MAX_LIVE_SESSIONS)
        if any(observation["type"] == "session_start" for observation in entry[OBSERVATIONS]):
            self._keywords_due = 0
        self._open_sessions.add(entry["session"])
        if any(observation["type"] == "session_end" for observation in entry[OBSERVATIONS]):
            self._open_sessions.remove(entry["session"])
        self.all_ended = not self._open_sessions

    def _outbox_bytes(self) -> int:
        return sum(file.stat().st_size for file in Path(self._folder / "outbox").iterdir())

    def exchange(self) -> None:
        """Raises ProbandaError if the destination is unreachable. Whoever waits is answered either way."""
        wanted, self._wanted = self._wanted, {}
        self._answered |= wanted.keys()
        lines = dict.fromkeys(
            wanted, "This session's looking calls are not measured: Probanda is unreachable."
        )
        try:
            self._offers.refresh(at_once=bool(wanted))
            self.publish()
            for name, entry in wanted.items():
                if entry["wants"] == "readout":
                    mailbox.answer(self._folder, name, self._readout(entry["session"]))
                    del lines[name]
            self._prepare_notices()
        finally:
            for name, line in lines.items():
                mailbox.answer(self._folder, name, line)

    def _readout(self, session: str) -> str:
        if not self._config.record_calls:
            return "This session's looking calls are not measured: recordCalls is off."
        if spool.dropped(self._folder) and time.time() - self._folder.changed_at("dropped") < 3600:
            return "This session's looking calls are not measured: Probanda's spool was full."
        return self._destination.readout(session)

    def publish(self) -> None:
        folder, names = self._folder, self._folder.names("outbox")
        while names:
            lines, sent, size = list[bytes](), list[str](), 0
            while names and size < _BATCH_BYTES:
                data = folder.read(f"outbox/{names[0]}") or b""
                lines += data.splitlines()
                size += len(data)
                sent.append(names.pop(0))
            self._destination.publish([self._event(line, sent[0], n) for n, line in enumerate(lines)])
            for name in sent:
                folder.remove(f"outbox/{name}")

    def _event(self, line: bytes, name: str, number: int) -> Event:
        now = time.time_ns() // 1_000_000
        try:
            return admit(line, now)
        except BadInput as error:
            return self._translator.unreadable(f"{name}:{number}", now, str(error))

    def _prepare_notices(self) -> None:
        self._destination.keep_up()
        if given := mailbox.given(self._folder):
            self._destination.delivered(given)
        if self._config.notices:
            mailbox.lay_ready(self._folder, self._pending(), given)
            if time.monotonic() >= self._keywords_due:
                mailbox.keep_keywords(self._folder, self._destination.keywords())
                self._keywords_due = time.monotonic() + _KEYWORDS_SECONDS

    def _pending(self) -> list[Json]:
        live = [*mailbox.sessions_with_notices(self._folder), *self._recent_sessions]
        names = {derived_id(each): each for each in live[-limits.MAX_LIVE_SESSIONS :]}
        notices = self._destination.pending(list(names) if self._config.notify_on_broken else [])
        for notice in notices:
            if session := notice.get("session"):
                notice["session"] = names.get(session, session)  # As the hooks know it.
        return notices

    def sweep(self) -> None:
        """Removes what killed or impatient hooks left."""
        sweep_sessions(self._folder, self._offers.agent)
        self._bookmarks.sweep()
        root = Path(self._folder.path)
        for file in (*root.glob("**/*.tmp"), *root.glob("answers/*")):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > 60:
                    file.unlink()
