"""The accepted events in log order: from the database or, where they have expired, from the log."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...models.engine.admission import Record
from ...models.engine.placings import Placings
from ...models.events import decode_event, encode_event
from ...models.sessions import OUTSIDE_SESSIONS
from ...projections.expiry import pages
from ...projections.expiry.pages import Page
from ...projections.queries import facts, history
from ...projections.queries.history import StoredEvent
from ..log.base import Log, LogDamaged

_SPELLED_ONE_WAY = re.compile(r"[A-Za-z_][\w.:@ -]*", re.ASCII)


@dataclass(frozen=True)
class Past:
    """Each read asks for the pages last, so that it misses nothing which expires meanwhile."""

    connection: Connection
    generation: int
    log: Log

    def first_position_since(self, part: int, since: int, stop: int) -> int:
        """No event before it is as late as `since`."""
        where = self.connection, self.generation, part
        position = history.first_position_since(*where, since, stop)
        if position < (expired_to := pages.expired_to(*where)):
            first = pages.first_since(*where, since)
            return max(position, min(stop, expired_to if first is None else first))
        return position

    def page(
        self,
        part: int,
        start: int,
        stop: int,
        agents: set[str] | None,
        sessions: Container[tuple[str, str]] | None = None,
    ) -> Sequence[StoredEvent]:
        """What probes see from offset `start` up to `stop`, of these agents and sessions or of all."""
        stored = history.page(self.connection, self.generation, part, start, stop, agents, sessions)
        if not (expired := pages.between(self.connection, self.generation, part, start, stop)):
            return stored
        found: list[StoredEvent] = []
        name = _as_logged(agents)
        for page in expired:
            placings = Placings(page.start, page.placings)
            for offset, appended_at, value in self._accepted(part, page, stop):
                if name not in value and b"\\u" not in value:  # Much quicker than decoding it.
                    continue
                event = decode_event(value)
                session = event.agent, event.session
                wanted = (agents is None or event.agent in agents) and (
                    sessions is None or session in sessions
                )
                if wanted and event.type not in OUTSIDE_SESSIONS:
                    placing = placings.placing(offset, session, event.at)
                    if offset >= start:
                        found.append(StoredEvent(*placing, encode_event(event).decode(), offset, appended_at))
        return found + [row for row in stored if row.position >= expired[-1].stop]

    def types_between(self, part: int, start: int, stop: int) -> Counter[str]:
        """How many events of each type were accepted at these offsets. It needs a snapshot."""
        where = self.connection, self.generation, part
        expired = pages.between(*where, start, stop)
        records = (each for page in expired for each in self._accepted(part, page, stop))
        types = Counter[str](decode_event(each.value).type for each in records if each.offset >= start)
        types.update(facts.types_between(*where, expired[-1].stop if expired else start, stop))
        return types

    def _accepted(self, part: int, page: Page, stop: int) -> Iterator[Record]:
        stop = min(stop, page.stop)
        counted = Placings(page.start, page.placings).counted(page.stop)
        wanted = (offset for run in counted for offset in range(run.start, min(run.stop, stop)))
        self.log.check(part, self.log.bounds()[part], page.start)
        expected = next(wanted, None)
        for batch in self.log.read(part, page.start, stop):
            for record in batch.records:
                if record.offset == expected:
                    yield record
                    expected = next(wanted, None)
        if expected is not None:
            raise LogDamaged(
                f"{self.log.name} lacks offset {expected} of partition {part}, whose event has expired from "
                "the database. Restore the log, or go on with what it holds: `probanda replay --accept-loss`"
            )


def _as_logged(agents: set[str] | None) -> bytes:
    """What every record of a lone agent contains, however it was published, unless it has a \\u escape."""
    if agents is not None and len(agents) == 1 and _SPELLED_ONE_WAY.fullmatch(name := min(agents)):
        return name.encode()
    return b""
