"""Reads what is new in files and folders into the log."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..models.errors import BadInput, Refused
from ..projections import bookmarks, queries
from ..sources.importing import Bookmark, Import
from .instance import Probanda
from .publishing import Publication

_BATCH = 5000


def ingest(app: Probanda, paths: Sequence[Path], agent: str | None = None) -> dict[str, Any]:
    host, publication = socket.gethostname(), Publication(app)
    with Import(
        paths,
        agent=agent or app.settings.agent,
        bookmarks=_saved_bookmarks(app, host),
        now=app.now(),
        on_progress=lambda done, total: app.progress("Reading files", done, total),
    ) as source:
        source.read()
        if len(paths) == len(source.files) and all(path.is_file() for path in paths):
            _refuse_if_none_is_a_log(source)
        _refuse_renamed_sessions(app, source.sessions)
        for number, batch in enumerate(source.batches(_BATCH)):
            publication.send(batch)
            app.progress("Logging events", number * _BATCH + len(batch), source.count)
    # Only now, so that a crash before this point reads the files again and loses nothing.
    with app.pipeline.database.write() as connection:
        bookmarks.save(
            connection, host, {path: mark.model_dump_json() for path, mark in source.bookmarks.items()}
        )
    receipt = publication.finish()
    receipt.duplicates += source.twins
    return {**receipt.json(), "files": [asdict(file) for file in source.files]}


def _saved_bookmarks(app: Probanda, host: str) -> dict[str, Bookmark]:
    saved: dict[str, Bookmark] = {}
    with app.pipeline.database.read() as connection:
        for path, body in bookmarks.read(connection, host).items():
            with suppress(ValidationError):  # Then the file is read again.
                saved[path] = Bookmark.model_validate_json(body)
    return saved


def _refuse_if_none_is_a_log(source: Import) -> None:
    """An empty file is a log that nothing has been written to yet."""
    if source.files and all(file.skipped and file.skipped != "empty" for file in source.files):
        raise BadInput("; ".join(f"{file.path}: {file.skipped}" for file in source.files[:5]))


def _refuse_renamed_sessions(app: Probanda, sessions: set[tuple[str, str]]) -> None:
    importing = {session: agent for agent, session in sessions if session != "default"}
    with app.reading() as snapshot:
        stored = set(queries.owners(*snapshot, sorted(importing)))
    for agent, session in sorted(stored):
        if (importing[session], session) not in stored:
            raise Refused(
                f"session {session} is already stored under the agent {agent}. Importing it as "
                f"{importing[session]} would count its calls twice; use --agent {agent}. Nothing was imported"
            )
