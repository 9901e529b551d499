"""The machines' states in Faust tables, one table for each machine.

An entry is written after the database has committed it, and may reach the changelog some seconds later.
The changelog only warms the next owner's tables, so a lost write costs one query.
"""

import asyncio
import logging
from collections.abc import Container
from typing import Any

from ..models.engine.states import StateKey
from .runtime.faust_patches import entries_of, forget
from .state_cache import TableEntry

MACHINES = ("sessions", "asks", "rates", "burst", "read-repeat", "failure-rate", "claims", "custom")
CHANGELOG_CONFIG = {"cleanup.policy": "compact,delete", "retention.ms": "3600000", "segment.ms": "600000"}
_LARGEST_LOGGED_BYTES = 100_000
# A write costs as much as judging several events, so a busy worker logs only the newest entries.
_MOST_LOGGED_AT_ONCE = 500

logger = logging.getLogger(__name__)


class FaustTables:
    def __init__(self, app: Any, partitions: int) -> None:
        self._tables = {
            machine: app.Table(machine, key_type=bytes, value_type=bytes, partitions=partitions)
            for machine in MACHINES
        }
        self._unlogged: dict[StateKey, int] = {}

    @property
    def changelogs(self) -> list[str]:
        return [table.changelog_topic.get_topic_name() for table in self._tables.values()]

    @property
    def size(self) -> int:
        return sum(len(entries_of(table)) for table in self._tables.values())

    def _locate(self, key: StateKey) -> tuple[Any, bytes]:
        table = self._tables[key.machine if key.machine in self._tables else "custom"]
        return table, "\0".join(key).encode()

    def get(self, key: StateKey) -> TableEntry | None:
        table, name = self._locate(key)
        if not (value := entries_of(table).get(name)):
            return None
        try:
            generation, stamp, state = value.split(b" ", 2)
            return TableEntry(int(generation), int(stamp), state)
        except ValueError:
            return None

    def put(self, part: int, key: StateKey, entry: TableEntry) -> None:
        table, name = self._locate(key)
        entries_of(table)[name] = b"%d %d %s" % entry
        self._unlogged.pop(key, None)  # So that the newest come last.
        self._unlogged[key] = part

    def discard(self, key: StateKey) -> None:
        table, name = self._locate(key)
        entries_of(table).pop(name, None)

    def keep_only(self, wanted: Container[object]) -> None:
        for table in self._tables.values():
            forget(table, lambda name: tuple(name.decode(errors="replace").split("\0")) not in wanted)

    async def write_changelogs(self, owned: Container[int]) -> int:
        """Returns how many writes failed."""
        unlogged, self._unlogged = self._unlogged, {}
        sending: list[Any] = []
        for key, part in list(unlogged.items())[-_MOST_LOGGED_AT_ONCE:]:
            table, name = self._locate(key)
            value = entries_of(table).get(name)
            if value and part in owned and len(value) <= _LARGEST_LOGGED_BYTES:
                sending.append(
                    await table.app.producer.send(
                        table.changelog_topic.get_topic_name(), name, value, part, None, None
                    )
                )
        failures = [
            each
            for each in await asyncio.gather(*sending, return_exceptions=True)
            if isinstance(each, Exception)
        ]
        if failures:
            logger.warning(
                "%d changelog writes failed, which changes no result: %r", len(failures), failures[0]
            )
        return len(failures)
