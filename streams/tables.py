"""The Faust tables, which hold the machines' decoded states, and their changelogs.

A changelog record is one table's part of a partition's snapshot. A record for each state would cost more
than stepping it, and take longer to recover than Postgres does.
"""

# pyright: basic

import asyncio
import logging
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import Any

import faust
from aiokafka.codec import zstd_decode, zstd_encode

from ..models.engine.states import StateKey

CHANGELOG_CONFIG = {"cleanup.policy": "compact,delete", "retention.ms": "3600000", "segment.ms": "600000"}
_KEY = b"snapshot"
_LARGEST_RECORD = 900_000
_FIELDS = len(StateKey._fields) + 1

logger = logging.getLogger(__name__)


def pack(snapshot: int, states: list[tuple[StateKey, bytes]]) -> bytes:
    """Keeps the last of the states if not all fit. Neither a stored name nor JSON can hold a NUL."""
    fields = [field for key, state in states for field in ("\0".join(key).encode(), state)]
    while len(body := zstd_encode(b"\0".join(fields), 1)) > _LARGEST_RECORD:
        del fields[: 2 * (len(fields) // 4 or 1)]
    return b"%d %s" % (snapshot, body)


def unpack(snapshot: int, record: bytes) -> dict[StateKey, bytes]:
    """Nothing, unless the record is a whole one of this snapshot."""
    name, _, body = record.partition(b" ")
    try:
        fields = zstd_decode(body).decode().split("\0") if name == b"%d" % snapshot else []
        rows = zip(*[iter(fields)] * _FIELDS, strict=True)
        return {StateKey(*key): state.encode() for *key, state in rows}
    except Exception:  # The database has them all.
        return {}


class MachineTable(faust.Table):
    """Holds states that may be ahead of the database, so setting a key writes nothing to the changelog."""

    logger = logging.getLogger("faust.tables")

    def __init__(self, app: Any, *, name: str, machine: str | None = None, **options: Any) -> None:
        self.machine = machine or name
        changelog = app.topic(
            f"{app.conf.id}-{self.machine}-changelog",
            key_serializer="raw",
            value_serializer="raw",
            acks=False,
            internal=True,
            allow_empty=True,
        )
        super().__init__(app, name=name, **{**options, "changelog_topic": changelog})
        self.recovered: defaultdict[int, list[bytes]] = defaultdict(list)
        """By partition. They enter the table only once the database has named its snapshot."""

    def get(self, key: Any, default: Any = None) -> Any:
        try:
            return self.data[key]  # The inherited way makes three times as many calls.
        except KeyError:
            return default

    def on_key_get(self, key: Any) -> None: ...
    def on_key_set(self, key: Any, value: Any) -> None: ...
    def on_key_del(self, key: Any) -> None: ...

    def apply_changelog_batch(self, batch: Iterable[Any]) -> None:
        for event in batch:
            self.recovered[event.message.partition].append(event.message.value or b"")


class FaustTables:
    """An app's tables, as the processor uses them."""

    def __init__(self, app: Any) -> None:
        self._tables: dict[str, Any] = {table.machine: table for table in app.tables.values()}
        self._custom = self._tables["custom"]
        self._unsent: dict[int, dict[str, bytes]] = {}

    @property
    def changelogs(self) -> list[str]:
        return [table.changelog_topic_name for table in self._tables.values()]

    @property
    def size(self) -> int:
        return sum(map(len, self._tables.values()))

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def of(self, machine: str) -> Any:
        return self._tables.get(machine, self._custom)

    def recovered(self, part: int, snapshot: int) -> dict[StateKey, bytes]:
        states: dict[StateKey, bytes] = {}
        for table in self._tables.values():
            for record in table.recovered.pop(part, ()):
                states |= unpack(snapshot, record)
        return states

    def forget_recovered(self, owned: Container[int]) -> None:
        for table in self._tables.values():
            for part in [part for part in list(table.recovered) if part not in owned]:
                table.recovered.pop(part, None)

    def log(self, part: int, snapshot: int, states: Mapping[StateKey, bytes]) -> None:
        by_table: dict[str, list[tuple[StateKey, bytes]]] = {machine: [] for machine in self._tables}
        custom = by_table["custom"]
        for item in states.items():
            by_table.get(item[0][0], custom).append(item)
        self._unsent[part] = {machine: pack(snapshot, own) for machine, own in by_table.items() if own}
        for table in self._tables.values():
            table.recovered.pop(part, None)

    async def write_changelogs(self) -> int:
        """Returns how many writes failed."""

        async def send(part: int, machine: str, record: bytes) -> None:
            table = self.of(machine)
            async with asyncio.timeout(10):
                await table.app.producer.send_and_wait(
                    table.changelog_topic_name, _KEY, record, part, None, None
                )

        sending = [
            send(part, *each) for part in list(self._unsent) for each in self._unsent.pop(part).items()
        ]
        results = await asyncio.gather(*sending, return_exceptions=True)
        if failures := [each for each in results if isinstance(each, Exception)]:
            logger.warning(
                "%d changelog writes failed, which changes no result: %r", len(failures), failures[0]
            )
        return len(failures)
