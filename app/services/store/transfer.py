"""Moves a whole log between stores: the backup, the way from a laptop to a fleet, and the purge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path

from ....models.decisions import DataForgotten
from ....models.engine.admission import Record
from ....models.engine.purge import Purge
from ....models.errors import BadInput, ProbandaError, Refused
from ....models.forgetting.forgotten import forgetting_in
from ....projections.db.schema import migrate
from ....sources.files.content import Content
from ....sources.files.layouts import split_lines
from ....streams import replay
from ....streams.log.archive import MAX_LINE_BYTES, read_archive, write_archive
from ....streams.log.base import Entry, LogLost
from ....workspace.atomic import explained, real_path, replacing
from ...wiring import Probanda
from ..forgetting.forget import log_done
from ..hypotheses.descriptions import Json
from .known_records import Extent, KnownRecords

_SHORTEST_SECRET = 6
_BATCH = 5000


def export_log(app: Probanda, path: Path, purge: Purge) -> Json:
    """The file appears whole or not at all, and only its owner can read it."""
    if any(len(secret) < _SHORTEST_SECRET for secret in purge.secrets):
        raise BadInput(
            f"a text to redact needs at least {_SHORTEST_SECRET} characters, or it would match too much"
        )
    _refuse_lost_logs(app)
    with explained(f"cannot write {path}"):
        if path.exists() and not path.is_file():
            raise Refused(f"{path} is not a plain file")
        with replacing(path, private=True) as out:
            count = write_archive(app.pipeline.backend, out, purge, app.progress)
    return {
        "file": str(real_path(path)),
        "records": count,
        "dropped": purge.dropped,
        "redacted": purge.redacted,
        "insideWords": purge.inside_words,
    }


def _refuse_lost_logs(app: Probanda) -> None:
    """What is left of a log must not replace a backup of all of it. An export needs no database, though."""
    try:
        migrate(app.pipeline.database, app.progress)
        app.pipeline.builder.refuse_lost_logs()
    except LogLost:
        raise
    except ProbandaError:
        pass


def load_log(app: Probanda, path: Path) -> Json:
    """Checks the whole file first. Loading it again, or after a crash, appends only what is missing."""
    backend = app.pipeline.backend
    logs = {"events": backend.events, "decisions": backend.decisions}
    extents, duplicates = {name: Extent() for name in logs}, 0
    for name, entry in _entries(app, path, "Checking the export"):
        extents[name].add(entry)
    was_empty, left_out = not any(backend.events.ends().values()), Counter[str]()
    with closing(KnownRecords()) as known:
        for name, log in logs.items():
            known.find(log, extents[name], app.progress)
        for name, entries in groupby(_entries(app, path, "Loading"), key=lambda each: each[0]):
            while batch := [entry for _, entry in islice(entries, _BATCH)]:
                new = known.unknown(batch)
                duplicates += len(batch) - len(new)
                with logs[name].appending():
                    logs[name].append(_admitted(app, name, new, was_empty, left_out))
    roles = backend.logged_roles()
    if roles != app.pipeline.builder.position().generation.roles.settings:
        replay.rebuild(backend, roles, app.progress, summary_at=app.now())
    app.pipeline.settle(progress=app.progress)
    if was_empty and app.pipeline.forgotten().remains_in:  # An export holds nothing that it says to forget.
        log_done(app, "log")
    return {
        **{name: extent.count for name, extent in extents.items()},
        "duplicates": duplicates,
        "forgotten": left_out["forgotten"],
        "forgetsSkipped": left_out["forgets"],
    }


def _admitted(
    app: Probanda, log: str, entries: Sequence[Entry], was_empty: bool, left_out: Counter[str]
) -> list[Entry]:
    """Less what this store has forgotten. What another store forgot must not erase this one's events."""
    gone, admitted = app.pipeline.forgotten(), list[Entry]()
    for entry in entries:
        record = Record(0, entry.appended_at or 0, entry.value)
        if gone.covers_record(log, record):
            left_out["forgotten"] += 1
        elif log == "decisions" and not was_empty and (forgetting := forgetting_in(record)):
            left_out["forgets"] += isinstance(forgetting, DataForgotten) and forgetting.selection is not None
        else:
            admitted.append(entry)
    return admitted


def _entries(app: Probanda, path: Path, doing: str) -> Iterator[tuple[str, Entry]]:
    return read_archive(_lines(app, path, doing), str(path))


def _lines(app: Probanda, path: Path, doing: str) -> Iterator[tuple[int, bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise BadInput("not a plain file")
        with path.open("rb") as file:
            content = Content(file, size := path.stat().st_size)
            if content.damage:  # It may still unpack, to other bytes than were written.
                raise BadInput(content.damage)
            chunks = content.chunks(on_read=lambda done: app.progress(doing, done, size))
            for number, (line, length, _) in enumerate(split_lines(chunks, MAX_LINE_BYTES), 1):
                if length > MAX_LINE_BYTES:
                    raise BadInput(f"line {number} is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                yield number, line
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
