"""Moves a whole log between stores: the backup, the way from a laptop to a fleet, and the purge."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from ..models.errors import BadInput, Refused, Unavailable
from ..models.purging import Purge
from ..sources.content import Content
from ..streams import replay
from ..streams.archive import MAX_LINE_BYTES, read_archive, write_archive
from ..streams.log import Entry
from .describing import Json
from .instance import Probanda

_SHORTEST_SECRET = 6


def export_log(app: Probanda, path: Path, purge: Purge) -> Json:
    """The file appears whole or not at all, and only its owner can read it."""
    if any(len(secret) < _SHORTEST_SECRET for secret in purge.secrets):
        raise BadInput(
            f"a text to redact needs at least {_SHORTEST_SECRET} characters, or it would match too much"
        )
    try:
        if path.exists() and not path.is_file():
            raise Refused(f"{path} is not a plain file")
        path = path.resolve()
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".probanda-") as folder:
            draft = Path(folder) / path.name
            draft.touch(mode=0o600)
            with draft.open("wb") as out:
                count = write_archive(app.pipeline.backend, out, purge, app.progress)
                out.flush()
                os.fsync(out.fileno())
            draft.replace(path)
    except OSError as error:
        raise Unavailable(f"cannot write {path}: {error.strerror}") from error
    return {"file": str(path), "records": count, "dropped": purge.dropped, "redacted": purge.redacted}


def load_log(app: Probanda, path: Path) -> Json:
    """Checks the whole file first. Loading it again, or after a crash, counts nothing twice."""
    counts = Counter(log for log, _ in _entries(app, path, "Checking the export"))
    backend = app.pipeline.backend
    for log, entries in groupby(_entries(app, path, "Loading"), key=lambda each: each[0]):
        while batch := [entry for _, entry in islice(entries, 5000)]:
            (backend.events if log == "events" else backend.decisions).append(batch)
    roles = backend.logged_roles()
    if roles != app.pipeline.builder.position().generation.roles.settings:
        replay.rebuild(backend, roles, app.progress)
    app.pipeline.settle(progress=app.progress)
    return {"events": counts["events"], "decisions": counts["decisions"]}


def _entries(app: Probanda, path: Path, doing: str) -> Iterator[tuple[str, Entry]]:
    try:
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a plain file")
        with path.open("rb") as file:
            size = path.stat().st_size
            try:
                chunks = Content(file, size).chunks(on_read=lambda done: app.progress(doing, done, size))
            except BadInput as error:
                raise BadInput(f"{path}: {error}") from None
            yield from read_archive(_lines(chunks, path), str(path))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None


def _lines(chunks: Iterator[bytes], path: Path) -> Iterator[tuple[int, bytes]]:
    number, rest = 1, b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from enumerate(whole, number)
        number += len(whole)
        if len(rest) > MAX_LINE_BYTES:
            raise BadInput(f"{path}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes")
    yield number, rest
