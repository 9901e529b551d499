"""What commands use: append to the logs, and return once the effect is visible."""

import secrets
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from ..models.decisions import Decision, RolesSet, decode_decision, encode_decision
from ..models.engine.packed import Packed, pack
from ..models.errors import Unavailable
from ..models.events import Event, Unreadable, encode_event
from ..models.forgetting.forgotten import Forgotten
from ..models.limits import MAX_EVENT_BYTES
from ..models.roles.classify import RoleSettings
from ..projections import hypothesis_store
from ..projections.db import checkpoints, generations
from ..projections.db.schema import migrate
from ..projections.decisions import forgotten, refusals
from ..projections.expiry import pages
from ..projections.queries import standings
from . import upkeep
from .builder import Backend, Builder, Progress, no_progress
from .change_notices import due_change_notices
from .log.base import Entry, Place, ends_of
from .outbox import Outbox
from .retention.expiry import Expiry
from .waiting import wait_for_workers


class Pipeline:
    """Safe to share between threads."""

    def __init__(self, backend: Backend, clock: Callable[[], int], upgrading: Progress = no_progress) -> None:
        self.backend = backend
        self.database = backend.database
        self.clock = clock
        self._upgrading = upgrading
        self.builder = Builder(backend)
        self.outbox = Outbox(backend.database, backend.notices)
        self._working = threading.RLock()
        self._logs_checked = False

    def prepare(self, roles: RoleSettings | None) -> bool:
        """Creates the tables and the first generation if need be. Returns whether it did."""
        migrate(self.database, self._upgrading)
        if self._has_generation():
            return False
        with self.database.exclusive("create"):
            if self._has_generation():
                return False
            pinned = self.backend.logged_roles()
            # Over an existing log only `replay` changes the roles, so a lost database comes back the same.
            if roles not in (None, pinned) and not any(self.backend.events.ends().values()):
                pinned = self.log_roles(roles)
            goals = self.backend.events.ends()
            with self.database.write() as connection:
                generation = generations.create(connection, goals, pinned, is_live=True)
                # In the same transaction, so that nobody sees a store without its hypotheses.
                Builder(self.backend, generation).fold_decisions()
        return True

    def _has_generation(self) -> bool:
        with self.database.read() as connection:
            return generations.find_live(connection) is not None

    def unmet_goals(self) -> dict[int, int]:
        """Empty, unless a lost database is being rebuilt: then the ends to settle for that."""
        with self.database.read() as connection:
            return checkpoints.unmet_goals(connection, generations.live(connection).number)

    def _check_logs_once(self) -> None:
        """Nothing is appended to a log that is lost. A process that lives long checks again as it settles."""
        if not self._logs_checked:
            self.builder.refuse_lost_logs()
            self._logs_checked = True

    def log_roles(self, roles: RoleSettings) -> RoleSettings:
        self._append([RolesSet(id=new_id(), at=self.clock(), roles=roles)])
        return roles

    def publish(self, events: Sequence[Event]) -> list[Place]:
        """Returns once they are durable. `settle` makes them visible."""
        return self.publish_packed([pack(event) for event in events])

    def publish_packed(self, events: Sequence[Packed]) -> list[Place]:
        """What was forgotten is left out."""
        self._check_logs_once()
        if not events:
            return []
        with self.backend.events.appending():
            if gone := self.forgotten():
                self._refuse_during_rewrite()
                events = [event for event in events if not gone.covers_packed(event)]
            return self.backend.events.append([_entry(event) for event in events])

    def _refuse_during_rewrite(self) -> None:
        """A record that came in between would be deleted with its topic."""
        if self.backend.has_workers and self.database.is_held("rewrite"):
            raise Unavailable("`probanda log rewrite` is running; try again when it has ended")

    def forgotten(self) -> Forgotten:
        with self.database.read() as connection:
            return forgotten(connection, generations.live(connection).number)

    def decide(self, decisions: Sequence[Decision]) -> dict[str, str]:
        """Logs and applies decisions. Returns why each one that lost a race had no effect, by its id."""
        self._check_logs_once()
        self._refuse_during_rewrite()
        self._append(decisions)
        self.fold_decisions()
        with self.database.read() as connection:
            return refusals(connection, generations.live(connection).number, [d.id for d in decisions])

    def _append(self, decisions: Sequence[Decision]) -> None:
        entries = [Entry(each.id, encode_decision(each)) for each in decisions]
        for entry in entries:
            decode_decision(entry.value)  # The caller hears of what would only be set aside.
        self.backend.decisions.append(entries)

    def fold_decisions(self) -> None:
        with self._working:
            self.builder.fold_decisions()

    def settle(
        self,
        ends: Mapping[int, int] | None = None,
        revisions: Collection[str] = (),
        progress: Progress = no_progress,
    ) -> None:
        """Returns when the events up to `ends` (by default, all) count, and `revisions` have caught up.

        Workers do the work if there are any. Otherwise, or if they stall, this process does.
        """
        self.fold_decisions()
        all_ends = self.builder.check()
        wanted = all_ends if ends is None else ends
        if not wait_for_workers(self.backend, self.builder, wanted, revisions, progress):
            self._work(all_ends, progress)
        self.raise_notices()

    def _work(self, ends: Mapping[int, int], progress: Progress) -> None:
        # The lock only saves effort: the checkpoints would keep two processes right without it.
        with self._working, self.database.exclusive("work"):
            self.builder.drain(ends, progress)

    def settle_leftovers(self, progress: Progress = no_progress) -> None:
        """Before a read with no workers: finishes what a killed command left, unless another is at work."""
        if self.backend.has_workers:
            return
        position = self.builder.position()
        if position.lag(self.backend.ends()) or position.to_catch_up:
            with self.database.exclusive("work", wait=False) as idle:
                pass
            if idle:
                self.settle(progress=progress)

    def store_findings(self) -> None:
        """Brings the `hypotheses` view up to the committed totals."""
        with self.database.read() as connection:
            generation = generations.live(connection).number
            found = standings.findings_beyond_count(connection, generation)
            if found == hypothesis_store.stored_findings(connection, generation):
                return
        # Read again under a lock, so that a slower process cannot store an older answer.
        with self.database.exclusive("findings"), self.database.write() as connection:
            generation = generations.live(connection).number
            found = standings.findings_beyond_count(connection, generation)
            hypothesis_store.store_findings(connection, generation, found)

    def raise_notices(self) -> None:
        if self.unmet_goals():  # A part of history could show what the whole does not.
            return
        changes = due_change_notices(self.backend, self.clock())  # First, as the rest reads what it stores.
        self.store_findings()
        with self.database.read() as connection:
            due = changes + upkeep.due_notices(connection, self.clock())
        if due:
            self.decide(due)
        if self.backend.notices and not self.backend.running_workers():
            with self.database.exclusive("outbox"):
                self.outbox.publish()

    def end_idle_sessions(self, parts: Collection[int] | None = None) -> dict[int, int]:
        """Logs an end for each session that has been idle long enough. Returns the ends to settle."""
        with self.database.read() as connection:
            due = upkeep.due_session_ends(connection, self.clock(), parts)
        return ends_of(self.publish(due))

    def expiring(self, limits: Mapping[int, int] | None = None) -> Iterator[int]:
        """Drops the detail past the horizon, of all partitions or of these up to these offsets.

        After each transaction it yields how many events that dropped. Partition 0 stands for the shared rest.
        """
        if (before := self.backend.horizon()) is None:
            return
        position = self.builder.position()
        # Today's rules may refuse records that earlier ones accepted, and so could not read them back.
        if position.generation.replay_is_due:
            return
        self.builder.refuse_lost_logs()
        if limits is None:
            limits = {part: point.position for part, point in position.points.items() if part >= 0}
        expiry = Expiry(self.database, self.backend.events, position.generation.number)
        yield from expiry.of_live(before, limits, shared=0 in limits)

    def expire(self, progress: Progress = no_progress) -> None:
        """Does the workers' part while there are none."""
        if self.backend.horizon() is None or self.backend.running_workers():
            return
        done = total = 0
        for count in self.expiring():
            if not total:
                position = self.builder.position()
                with self.database.read() as connection:
                    total = count + sum(
                        point.position - pages.expired_to(connection, position.generation.number, part)
                        for part, point in position.points.items()
                        if part >= 0
                    )
            if count:
                progress("Dropping expired detail", done := done + count, total)


def new_id() -> str:
    return secrets.token_hex(12)


def _entry(event: Packed) -> Entry:
    """Making text storable can grow an event past the limit, and Kafka would refuse its whole batch."""
    encoded = event.body
    if len(encoded) > MAX_EVENT_BYTES:
        reason = f"the event has {len(encoded):,} bytes; the limit is {MAX_EVENT_BYTES:,}"
        stand_in = Unreadable(
            id=event.id, agent=event.agent, at=event.at, place=f"event {event.id}", reason=reason
        )
        encoded = encode_event(stand_in)
    return Entry(event.agent, encoded)
