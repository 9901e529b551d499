"""Writes a lost log again, from the events and decisions that the database holds."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress

from ....models.decisions import RolesSet, decode_decision, encode_decision
from ....models.engine.admission import EventKey, Record
from ....models.errors import BadInput, Refused
from ....models.events import decode_event
from ....models.hypotheses.retelling import decisions_behind
from ....models.text.json_object import Json
from ....projections import hypothesis_store, notices, reflections
from ....projections.expiry import pages
from ....projections.queries import logged
from ....sources.files.scratch import needing_room, scratch_database
from ....streams import replay
from ....streams.log.base import Entry, Log
from ...wiring import Probanda
from . import tokens

Keyed = tuple[str, str, Record]
"""A record with its agent, which is empty for a decision, and its id."""


def rebuild_log(app: Probanda, *, accept_loss: bool = False) -> Json:
    """Takes an app that is wired but not prepared. After a crash, it appends only what is still missing."""
    pipeline, backend = app.pipeline, app.pipeline.backend
    pipeline.prepare(app.config.roles)
    reply: Json = {"events": 0, "decisions": 0, "newer": 0, "importAgain": False}
    with backend.database.exclusive("replay", wait=False) as alone:
        if not alone:
            raise Refused("a replay is running")
        lost, generation = pipeline.builder.lost_logs(), pipeline.builder.position().generation
        if "events" in lost and not accept_loss:
            _refuse_if_expired(app, generation.partitions)
        if "decisions" in lost:
            decisions, reply["importAgain"] = _decisions(app)
            reply["decisions"], _ = _append_missing(app, backend.decisions, _decision_key, [decisions])
        if "events" in lost:
            reply["events"], reply["newer"] = _append_missing(app, backend.events, _event_key, _events(app))
    if lost:
        replay.rebuild(backend, generation.roles.settings, app.progress, accept_loss=True)
        pipeline.settle(progress=app.progress)
        tokens.log_changes(app)  # Those that the lost log never held.
    return {"lost": lost, **reply}


def _refuse_if_expired(app: Probanda, partitions: int) -> None:
    with app.reading(partial=True) as snapshot:
        if any(pages.expired_to(*snapshot, part) for part in range(partitions)):
            raise Refused(
                "old events have expired from the database, so a log written from it would lack them, and "
                "they would leave the totals and rates. Restore the log from a backup or, to go on without "
                "them, run `probanda log rebuild --accept-loss`"
            )


def _events(app: Probanda) -> Iterator[list[Keyed]]:
    position, done = app.pipeline.builder.position(), 0
    parts = range(position.generation.partitions)
    total = sum(position.points[part].position for part in parts)
    with app.reading(partial=True) as snapshot:
        for part in parts:
            for batch in logged.events(*snapshot, part):
                yield batch
                app.progress("Writing the log", done := done + len(batch), total)


def _decisions(app: Probanda) -> tuple[list[Keyed], bool]:
    """With whether imported evidence and readouts are missing from them."""
    with app.reading(partial=True) as snapshot:
        if (kept := logged.decisions(*snapshot)) is not None:
            return [("", name, record) for name, record in kept], False
        roles = app.pipeline.builder.position().generation.roles.settings
        hypotheses = hypothesis_store.hypotheses(*snapshot)
        retold = [
            RolesSet(id="recovered:roles", at=app.now(), roles=roles),
            *(decision for each in hypotheses for decision in decisions_behind(each)),
            *notices.as_decisions(*snapshot),
            *reflections.as_decisions(*snapshot),
        ]
        imported = logged.has_imports(*snapshot)
    return [("", each.id, Record(0, each.at, encode_decision(each))) for each in retold], imported


def _event_key(value: bytes) -> EventKey:
    event = decode_event(value)
    return event.agent, event.id


def _decision_key(value: bytes) -> EventKey:
    return "", decode_decision(value).id


def _append_missing(
    app: Probanda, log: Log, key_of: Callable[[bytes], EventKey], stored: Iterable[list[Keyed]]
) -> tuple[int, int]:
    """Returns how many records it appended, and how many only the log had."""
    schema = "CREATE TABLE held (agent TEXT, id TEXT, PRIMARY KEY (agent, id)) WITHOUT ROWID;"
    appended = 0
    with needing_room("compare the database with the log"), closing(scratch_database(schema)) as held:
        _note_keys(app, log, key_of, held)
        for batch in stored:
            missing = [
                Entry(agent, record.value, record.appended_at)
                for agent, name, record in batch
                if not held.execute("DELETE FROM held WHERE agent = ? AND id = ?", (agent, name)).rowcount
            ]
            appended += len(log.append(missing))
        return appended, held.execute("SELECT count(*) FROM held").fetchone()[0]


def _note_keys(
    app: Probanda, log: Log, key_of: Callable[[bytes], EventKey], held: sqlite3.Connection
) -> None:
    bounds = log.bounds()
    done, total = 0, sum(end - first for first, end in bounds.values())
    for part, (first, end) in bounds.items():
        for batch in log.read(part, first, end):
            for record in batch.records:
                with suppress(BadInput):
                    held.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", key_of(record.value))
            app.progress("Reading the log", done := done + batch.stop - batch.start, total)
