"""Serves machine states from stream tables, and trusts an entry only once the database agrees with it."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from sqlalchemy import Connection

from ..models.engine.states import StateKey
from ..projections import tables
from ..projections.db import bulk

_ABSENT = -1
_UNLESS_HELD = (
    "t.machine, t.revision, t.agent, t.session, t.stamp, CASE WHEN t.stamp <> {extra} THEN t.body END"
)


class TableEntry(NamedTuple):
    generation: int
    stamp: int
    """The offset that produced it. With the generation and the key, that determines the state."""
    state: bytes


class StateTables(Protocol):
    def get(self, key: StateKey) -> TableEntry | None: ...
    def put(self, part: int, key: StateKey, entry: TableEntry) -> None: ...
    def discard(self, key: StateKey) -> None: ...


class MemoryTables:
    def __init__(self) -> None:
        self._entries: dict[StateKey, TableEntry] = {}

    def get(self, key: StateKey) -> TableEntry | None:
        return self._entries.get(key)

    def put(self, part: int, key: StateKey, entry: TableEntry) -> None:
        self._entries[key] = entry

    def discard(self, key: StateKey) -> None:
        self._entries.pop(key, None)


class StateCache:
    """Whatever is missing is loaded from the database, so eviction never changes a result."""

    def __init__(
        self, state_tables: StateTables, capacity: int = 50_000, max_bytes: int = 32 * 2**20
    ) -> None:
        self._tables = state_tables
        self._capacity, self._max_bytes = capacity, max_bytes
        self._sizes: dict[StateKey, int] = {}
        self._bytes = 0
        self._epochs: dict[int, int] = {}
        # The partition's epoch and the stamp at which each key was last checked, least recently used first.
        self._checked: OrderedDict[StateKey, tuple[int, int]] = OrderedDict()

    def used_lately(self) -> set[StateKey]:
        """The keys used since the last call. They will be checked again on their next use."""
        used = set(self._checked)
        self._checked.clear()
        self._sizes, self._bytes = {}, 0
        return used

    def distrust(self, part: int) -> None:
        """Someone else has committed to the partition."""
        self._epochs[part] = self._epochs.get(part, 0) + 1

    def load(
        self, connection: Connection, generation: int, wanted: Mapping[int, Iterable[StateKey]]
    ) -> dict[StateKey, bytes]:
        """The states that exist, of the keys wanted on each partition. It takes one query at most."""
        states: dict[StateKey, bytes] = {}
        doubtful: dict[StateKey, tuple[int, TableEntry]] = {}
        absent = TableEntry(generation, _ABSENT, b"")
        for part, keys in wanted.items():
            epoch = self._epochs.get(part, 0)
            for key in keys:
                entry = self._tables.get(key)
                if entry is None or entry.generation != generation:
                    entry = absent
                if self._checked.get(key) == (epoch, entry.stamp):
                    self._checked.move_to_end(key)
                    states[key] = entry.state
                else:
                    doubtful[key] = part, entry
        asked = [(*key, entry.stamp) for key, (_, entry) in doubtful.items()]
        for *names, stamp, body in bulk.lookup(connection, tables.states, generation, asked, _UNLESS_HELD):
            key = StateKey(*names)
            part, held = doubtful.pop(key)
            states[key] = held.state if body is None else body.encode()
            if body is not None:
                self._tables.put(part, key, TableEntry(generation, stamp, states[key]))
            self._note(key, self._epochs.get(part, 0), stamp, len(states[key]))
        for key, (part, _) in doubtful.items():
            self._tables.discard(key)
            self._note(key, self._epochs.get(part, 0), _ABSENT, 0)
        return states

    def store(self, generation: int, part: int, stamp: int, changed: Mapping[StateKey, bytes]) -> None:
        """Call only after the database has committed them."""
        epoch = self._epochs.get(part, 0)
        for key, state in changed.items():
            self._tables.put(part, key, TableEntry(generation, stamp, state))
            self._note(key, epoch, stamp, len(state))

    def _note(self, key: StateKey, epoch: int, stamp: int, size: int) -> None:
        self._checked[key] = epoch, stamp
        self._checked.move_to_end(key)
        self._bytes += size - self._sizes.get(key, 0)
        self._sizes[key] = size
        while len(self._checked) > self._capacity or self._bytes > self._max_bytes:
            oldest, _ = self._checked.popitem(last=False)
            self._bytes -= self._sizes.pop(oldest)
            self._tables.discard(oldest)
