"""Reads what is new in files and folders into the log."""

import socket
from collections import Counter, defaultdict
from collections.abc import Container, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ....models.errors import BadInput, Refused
from ....models.text.wording import counted
from ....projections.db import bookmarks
from ....projections.queries import facts, history
from ....sources.claiming import declaring
from ....sources.files.find import Candidate, find_files
from ....sources.files.logfile import EMPTY
from ....sources.files.pipe import Pipe, is_pipe
from ....sources.importer import Bookmark, FileReport, Import
from ...wiring import Probanda
from ..forgetting import nameless_bookmarks
from . import dsh_import
from .head_start import HeadStart
from .publish import Publication

_BATCH = 5000


def ingest(app: Probanda, paths: Sequence[Path], agent: str | None = None) -> dict[str, Any]:
    """`-` is standard input."""
    with opened_sources(paths) as sources:
        files = find_files([source for source in sources if isinstance(source, Path)])
        for pipe in [source for source in sources if isinstance(source, Pipe)]:
            pipe.fill(
                to_end=True, on_read=lambda size, name=pipe.name: app.progress(f"Reading {name}", 0, size)
            )
            files.append(Candidate.of_pipe(pipe))
        return ingest_files(app, files, agent, named=not any(path.is_dir() for path in paths))


@contextmanager
def opened_sources(paths: Sequence[Path]) -> Generator[list[Path | Pipe]]:
    with ExitStack() as stack:
        yield [
            stack.enter_context(closing(Pipe(path))) if is_pipe(path) else path
            for path in dict.fromkeys(paths)
        ]


def ingest_files(
    app: Probanda, files: Sequence[Candidate], agent: str | None, *, named: bool = False
) -> dict[str, Any]:
    """If the user `named` every file, then it is an error that none is a log."""
    host, publication = socket.gethostname(), Publication(app)
    pipes = {file.key: file.pipe for file in files if file.pipe}
    head_start = cache(lambda: HeadStart(app))  # Only a large import has use for one.
    agent, saved = agent or app.settings.agent, _saved_bodies(app)
    unchanged = nameless_bookmarks.of_unchanged(files, saved, agent)
    with Import(
        files,
        agent=agent,
        bookmarks=_bookmarks(saved, {file.key for file in files}) | unchanged,
        now=app.now(),
        on_progress=lambda done, total: app.progress("Reading files", done, total),
        readers=dsh_import.readers(app),
    ) as source:
        with declaring(app.config.claims):
            source.read(lambda events: head_start().take(events))
        moved = dsh_import.find_old_rules(app, source.files)
        if named:
            _refuse_if_none_is_a_log(source)
        _refuse_renamed_sessions(app, source.sessions)
        _refuse_renamed_telemetry(app, source.traced)
        dsh_import.bring(app, source.belongings, moved)
        for number, batch in enumerate(source.batches(_BATCH)):
            publication.send_packed(batch)
            app.progress("Logging events", number * _BATCH + len(batch), source.count)
    # Only now, so that a crash before this point reads the files again and loses nothing.
    marks = {path: mark for path, mark in source.bookmarks.items() if path not in pipes}
    forgotten = publication.forgotten_names({mark.agent or "" for mark in marks.values()})
    with app.pipeline.database.write() as connection:
        bookmarks.save(connection, host, nameless_bookmarks.to_save(marks, forgotten, agent))
    for name, pipe in pipes.items():
        pipe.bookmark = source.bookmarks.get(name, pipe.bookmark)
    receipt = publication.finish()
    receipt.duplicates += source.duplicates
    notes = _untimed_notes({file.path: file.untimed for file in source.files})
    notes += _not_understood_notes(source.files)
    if publication.withheld:
        notes.append(
            f"{counted(publication.withheld, 'event was', 'events were')} forgotten earlier, and left out."
        )
    return moved.added_to(
        {**receipt.json(), "files": [asdict(file) for file in source.files], "notes": notes}
    )


def stored_notes(app: Probanda, *, name_files: bool = True) -> list[str]:
    """What a reader of any report should know about the files that were read on this host."""
    saved = _bookmarks(_saved_bodies(app), None)
    untimed = {path: mark.untimed for path, mark in saved.items()}
    notes = _untimed_notes(untimed if name_files else {"The imported history": sum(untimed.values())})
    return notes + _not_understood_notes(saved.values())


def _not_understood_notes(files: Iterable[FileReport | Bookmark]) -> list[str]:
    by_format = defaultdict[str | None, Counter[str]](Counter)
    for file in files:
        by_format[file.format].update(file.not_understood)
    notes: list[str] = []
    for name, kinds in by_format.items():
        if kinds:
            listed = ", ".join(f"{kind} ({count:,})" for kind, count in kinds.most_common(5))
            records = counted(kinds.total(), f"{name} record was", f"{name} records were")
            notes.append(f"{records} not understood, so calls may be missing or lack details: {listed}.")
    return notes


def _untimed_notes(calls_by_file: dict[str, int]) -> list[str]:
    paths = sorted(path for path, calls in calls_by_file.items() if calls)
    if not paths:
        return []
    others = len(paths) - 1
    which = f"{paths[0]} and {counted(others, 'more file')} have" if others else f"{paths[0]} has"
    return [
        f"{which} no per-call times for {counted(sum(calls_by_file.values()), 'call')}. "
        "Such calls count for failure rates, but time-based probes cannot use them."
    ]


def _saved_bodies(app: Probanda) -> dict[str, str]:
    with app.pipeline.database.read() as connection:
        return bookmarks.read(connection, socket.gethostname())


def _bookmarks(bodies: dict[str, str], paths: Container[str] | None) -> dict[str, Bookmark]:
    saved: dict[str, Bookmark] = {}
    for path, body in bodies.items():
        if paths is None or path in paths:
            with suppress(ValidationError):  # Then the file is read again.
                saved[path] = Bookmark.model_validate_json(body)
    return saved


def _refuse_if_none_is_a_log(source: Import) -> None:
    """An empty file is a log that nothing has been written to yet."""
    if source.files and all(file.skipped and file.skipped != EMPTY for file in source.files):
        raise BadInput("; ".join(f"{file.path}: {file.skipped}" for file in source.files[:5]))


def _refuse_renamed_sessions(app: Probanda, sessions: set[tuple[str, str]]) -> None:
    importing = {session: agent for agent, session in sessions if session != "default"}
    with app.reading() as snapshot:
        stored = set(facts.owners(*snapshot, sorted(importing)))
    for agent, session in sorted(stored):
        if (importing[session], session) not in stored:
            raise _counted_twice(session, agent, importing[session])


def _refuse_renamed_telemetry(app: Probanda, traced: dict[tuple[str, str], str]) -> None:
    """Several services may take part in one trace, so only a call that another agent has tells."""
    with app.reading() as snapshot:
        owners = defaultdict[str, list[str]](list)
        for agent, session in facts.owners(*snapshot, sorted({session for _, session in traced})):
            owners[session].append(agent)
        suspects = {
            (owner, event): (session, owner, agent)
            for (agent, session), event in traced.items()
            if agent not in owners[session]
            for owner in owners[session]
        }
        if stored := history.signatures(*snapshot, suspects):
            raise _counted_twice(*suspects[min(stored)])


def _counted_twice(session: str, owner: str, agent: str) -> Refused:
    return Refused(
        f"session {session} is already stored under the agent {owner}. Importing it as "
        f"{agent} would count its calls twice; use --agent {owner}. Nothing was imported"
    )
