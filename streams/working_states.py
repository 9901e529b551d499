"""One partition's machine states: decoded in the stream tables, and encoded as of the last snapshot.

Stepping changes the decoded states in place. Whatever is missing is loaded from the database, so eviction
never changes a result.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection

from ..models.engine.cursors import Cursor
from ..models.engine.observer import SESSIONS
from ..models.engine.states import StateKey, States
from ..projections import states
from ..projections.db.checkpoints import Checkpoint
from .budget import memory_of

State = TypeVar("State")
Table = MutableMapping[StateKey, Any]


class StateTables(Protocol):
    def of(self, machine: str) -> Table: ...

    def recovered(self, part: int, snapshot: int) -> dict[StateKey, bytes]:
        """What the changelogs hold of exactly this snapshot."""
        ...

    def log(self, part: int, snapshot: int, states: Mapping[StateKey, bytes]) -> None:
        """Called once the database has committed the snapshot. The most recently used states come last."""


class MemoryTables:
    """For a process that is no worker: one table, and no changelog."""

    def __init__(self) -> None:
        self._table: Table = {}

    def of(self, machine: str) -> Table:
        return self._table

    def recovered(self, part: int, snapshot: int) -> dict[StateKey, bytes]:
        return {}

    def log(self, part: int, snapshot: int, states: Mapping[StateKey, bytes]) -> None:
        pass


class WorkingStates(States):
    """`_working` has those that were touched since the snapshot."""

    def __init__(self, state_tables: StateTables, checkpoint: Checkpoint, loaded: Counter[str]) -> None:
        self._tables, self._loaded = state_tables, loaded
        self._part, self.snapshot = checkpoint.part, checkpoint.snapshot
        self._saved = state_tables.recovered(self._part, self.snapshot) if self.snapshot else {}
        """The least recently used come first."""
        super().__init__(self._saved)
        self._recovered = set(self._saved)
        self._saved_bytes = sum(map(len, self._saved.values()))
        self.sessions: set[tuple[str, str]] = set()
        """Those that need no loading: a state of theirs that is not here does not exist."""
        self.checkpoint: Checkpoint | None = None
        """The commit that the states reflect. None while they may be ahead of the database."""
        self.cursors: dict[str, Cursor] = {}

    def get(self, key: StateKey, start: Callable[[], State]) -> State:
        if (state := self._working.get(key)) is None:
            if (state := self._tables.of(key.machine).get(key)) is None:
                return self.restore(key, start, self._saved.get(key))
            self._working[key] = state
        return state

    def restore(self, key: StateKey, start: Callable[[], State], encoded: bytes | None) -> State:
        state = self._tables.of(key.machine)[key] = super().restore(key, start, encoded)
        return state

    @property
    def memory(self) -> int:
        return memory_of(len(self._saved), self._saved_bytes)

    @property
    def unsaved_memory(self) -> int:
        """Of the states that cannot be evicted before a snapshot, if they are of the usual size."""
        count = len(self._working)
        return memory_of(count, count * self._saved_bytes // max(1, len(self._saved)))

    def missing(self, keys: Iterable[StateKey]) -> list[StateKey]:
        keys = list(keys)
        if self._recovered:
            self._loaded["changelog"] += len(used := self._recovered.intersection(keys))
            self._recovered -= used
        return [key for key in keys if key not in self._saved and key not in self._working]

    @staticmethod
    def load(
        connection: Connection, generation: int, missing: Mapping["WorkingStates", Iterable[StateKey]]
    ) -> list[StateKey]:
        """For any number of partitions, in one query. Returns those that are not stored."""
        owners = {key: owner for owner, keys in missing.items() for key in keys}
        for key, encoded in states.read(connection, generation, {key[2:] for key in owners}).items():
            if (owner := owners.pop(key, None)) is not None:
                owner._save(key, encoded)
                owner._loaded["database"] += 1
        return list(owners)

    def adopt(self, woken: Mapping[StateKey, Any]) -> None:
        """They count as changed, so the next snapshot stores them."""
        for key, state in woken.items():
            self._working[key] = self._tables.of(key.machine)[key] = state

    def _save(self, key: StateKey, encoded: bytes) -> None:
        self._saved_bytes += len(encoded) - len(self._saved.pop(key, b""))
        self._saved[key] = encoded

    def committed(self, checkpoint: Checkpoint, changed: Mapping[StateKey, bytes]) -> None:
        """Call only after the database has committed."""
        self.checkpoint = checkpoint
        if checkpoint.snapshot is None or checkpoint.snapshot == self.snapshot:
            return
        self.snapshot = checkpoint.snapshot
        for key in self._working:
            self._save(key, changed.get(key) or self._saved[key])
        ended = {key[2:] for key, state in self._working.items() if key.machine == SESSIONS and state.ended}
        self._working.clear()
        if ended:
            self.sessions -= ended
            self._evict([key for key in self._saved if key.session and key[2:] in ended])
        self._tables.log(self._part, self.snapshot, self._saved)

    def rewind(self, revision: str | None = None) -> None:
        """Back to the snapshot: all states, or one revision's."""
        for key in [key for key in self._working if revision in (None, key.revision)]:
            del self._working[key]
            self._tables.of(key.machine).pop(key, None)
        self.sessions.clear()

    def shrink(self, memory: int) -> None:
        """Evicts the least recently used of the states that the snapshot holds."""
        excess, unwanted = self.memory - memory, list[StateKey]()
        for key, encoded in self._saved.items():
            if excess <= 0:
                break
            if key not in self._working:
                unwanted.append(key)
                excess -= memory_of(1, len(encoded))
        if unwanted:
            self.sessions.clear()
            self._evict(unwanted)

    def release(self) -> None:
        self.rewind()
        self.shrink(0)

    def _evict(self, keys: Iterable[StateKey]) -> None:
        for key in keys:
            self._saved_bytes -= len(self._saved.pop(key))
            self._recovered.discard(key)
            self._tables.of(key.machine).pop(key, None)
