"""Embedded mode: the log and the projections as two SQLite files in one folder."""

from collections.abc import Callable
from pathlib import Path

from ..models.errors import Unavailable
from ..projections.db.sqlite import SqliteDatabase
from .builder import Backend
from .log.sqlite import SqliteLog, prepare_log


def open_embedded(home: Path, clock: Callable[[], int]) -> Backend:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"cannot use {home} as PROBANDA_HOME: {error.strerror}") from error
    log, store = SqliteDatabase(home / "log.sqlite", durable=True), SqliteDatabase(home / "store.sqlite")
    prepare_log(log)

    def close() -> None:
        log.close()
        store.close()

    return Backend(store, SqliteLog(log, "events", clock), SqliteLog(log, "decisions", clock), close)
