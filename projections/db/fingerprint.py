"""A digest of a generation's results, to compare two builds without holding either in memory."""

import hashlib
from collections import defaultdict
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, Table, func, select

from .. import tables
from ..collisions import edit_rows
from ..evidence import evidence_rows, tallies
from ..failures import expired_failures, failure_rows
from ..hypothesis_store import finding_rows
from ..rates import share_tallies
from ..registry import BOOKKEEPING, GENERATION_TABLES
from ..replays import replay_rows
from ..stored_events import event_contexts, event_rows, stored_events
from ..tool_rates import detector_rows
from ..usage import usage_rows

# Where a record lay in the log differs between modes, and so does how a build got through it.
_PLACE = {"generation", "part", "position", "last_position", "high_at", "added", "revised", "changed"}
_FOR_RECOVERY = {"appended_at", "record", "ends", "dormant"}
_PARTS_OF_BODY = {"dated", "id_hash", "rest", "shared_fields"}
_BOOKKEEPING = {
    tables.checkpoints,
    tables.cursors,
    *BOOKKEEPING,
    expired_failures,
    tables.last_records,
    finding_rows,
    detector_rows,
    replay_rows,
    event_contexts,
}
_DETAIL = {event_rows, evidence_rows, failure_rows, edit_rows, usage_rows}
_TALLIES = {tallies, share_tallies}


class Digest(NamedTuple):
    rows: int = 0
    total: int = 0


Fingerprint = dict[tuple[str, str], Digest]
"""By table, and by the revision or agent that the rows are about."""


def fingerprint(connection: Connection, generation: int, since: int = 0) -> Fingerprint:
    """Of the totals, and of the detail from `since` on."""
    digests: Fingerprint = {}
    for table in GENERATION_TABLES:
        if table not in _BOOKKEEPING:
            digests.update(
                _digests(connection, generation, event_rows if table is stored_events else table, since)
            )
    return digests


def _digests(connection: Connection, generation: int, table: Table, since: int) -> Fingerprint:
    columns = [column for column in table.c if column.name not in _PLACE | _FOR_RECOVERY | _PARTS_OF_BODY]
    query = select(*columns)
    if table in _DETAIL:
        query = query.where(table.c.at >= since)
    if table in _TALLIES:
        key = [column for column in columns if column.primary_key]
        sums = [func.sum(column) for column in columns if not column.primary_key]
        query = select(*key, *sums).group_by(*key).having(sum(sums[1:], start=sums[0]) > 0)
    names = [column.name for column in columns]
    about = next((names.index(name) for name in ("revision", "agent") if name in names), None)
    counts: defaultdict[str, int] = defaultdict(int)
    totals: defaultdict[str, int] = defaultdict(int)
    rows = connection.execute(query.where(table.c.generation == generation).execution_options(yield_per=5000))
    for row in rows:
        subject = "" if about is None else row[about] or ""
        counts[subject] += 1
        encoded = orjson.dumps(tuple(row), default=int)  # Postgres sums integers as decimals.
        totals[subject] += int.from_bytes(hashlib.blake2b(encoded, digest_size=16).digest())
    return {(table.name, subject): Digest(count, totals[subject]) for subject, count in counts.items()}


class Mismatch(NamedTuple):
    table: str
    about: str
    live_rows: int
    rebuilt_rows: int


def mismatches(live: Fingerprint, rebuilt: Fingerprint) -> list[Mismatch]:
    return [
        Mismatch(*key, live.get(key, Digest()).rows, rebuilt.get(key, Digest()).rows)
        for key in sorted(live.keys() | rebuilt.keys())
        if live.get(key) != rebuilt.get(key)
    ]
