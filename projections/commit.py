"""The commit: swap the checkpoints, then write the facts, in the caller's transaction."""

from collections.abc import Sequence

from sqlalchemy import Connection

from . import ask_readouts, states, tables
from .changes import Changes
from .db import bulk, checkpoints
from .registry import WRITERS


def commit(connection: Connection, generation: int, steps: Sequence[Changes]) -> None:
    """One step for each of some partitions. Sharing the statements keeps small batches cheap."""
    if not (steps := [changes for changes in steps if not changes.is_empty]):
        return
    checkpoints.swap(connection, generation, [changes.new for changes in steps])
    with bulk.gathered(connection):
        for changes in steps:
            for write in WRITERS:
                write(connection, generation, changes)
            _write_cursors(connection, generation, changes)
        states.write(connection, generation, {k: v for changes in steps for k, v in changes.states.items()})
    asks = [seen for changes in steps for seen, _ in changes.observed.asks]
    ask_readouts.supersede_imported(connection, generation, asks)


def _write_cursors(connection: Connection, generation: int, changes: Changes) -> None:
    cursors = [
        (generation, changes.part, revision, cursor.position, cursor.until, cursor.goal, cursor.reported)
        for revision, cursor in changes.cursors.items()
    ]
    bulk.upsert(connection, tables.cursors, cursors, "replace")
