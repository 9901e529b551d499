"""A SQLite file that several processes share."""

import sqlite3
import time
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, QueuePool, StaticPool, create_engine

from ...models.errors import ProbandaError, Unavailable
from .database import Database

_BUSY_SECONDS = 120


class SqliteDatabase(Database):
    """With `durable`, a commit survives a power cut. Projections need not: the log restores them."""

    def __init__(self, path: Path, *, durable: bool = False) -> None:
        self._path = path
        self._durable = durable
        self._locks: dict[str, FileLock] = {}
        engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        super().__init__(engine, str(path))

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            # Switching to WAL does not wait for a busy file, so only one process may try.
            with self.exclusive("open"):
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute("PRAGMA cache_size = -65536")
        except BaseException:
            connection.close()
            raise
        return connection

    def _begin(self, connection: Connection, writing: bool) -> None:
        # A writer that began as a reader could not wait its turn.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    @contextmanager
    def exclusive(self, purpose: str, *, wait: bool = True) -> Generator[bool]:
        lock = self._locks.setdefault(purpose, FileLock(f"{self._path}.{purpose}.lock"))
        try:
            lock.acquire(blocking=wait, poll_interval=0.02)
        except Timeout:
            yield False
            return
        except OSError as error:
            raise Unavailable(f"cannot use {self._path.parent}: {error.strerror}") from error
        try:
            yield True
        finally:
            lock.release()

    def compact(self) -> None:
        with self.explained(), closing(self._connect()) as connection:
            connection.execute("VACUUM")
            deadline = time.monotonic() + _BUSY_SECONDS
            # It waits for readers, but not for another process's checkpoint.
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"cannot erase the old pages of {self.name} while another program reads them; "
                        "close it, and run this again"
                    )
                time.sleep(0.05)

    def _explain(self, error: BaseException) -> ProbandaError | None:
        name = getattr(error, "sqlite_errorname", "") if isinstance(error, sqlite3.Error) else ""
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            cure = "restore it from an export" if self._durable else "delete it, and the log will rebuild it"
            return ProbandaError(f"{self.name} is damaged ({error}); {cure}")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return Unavailable(
                f"cannot write {self.name}: {error}. Nothing stored is lost; free some space and "
                "run this again"
            )
        if name.startswith(("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
            return Unavailable(f"cannot use {self.name}: {error}")
        return None


class ScratchDatabase(Database):
    """For one thread. It spills to a temporary file with no name, so even a kill leaves no copy behind."""

    def __init__(self) -> None:
        engine = create_engine("sqlite://", creator=self._connect, poolclass=StaticPool)
        super().__init__(engine, "a temporary database")

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect("", isolation_level=None)
        connection.execute("PRAGMA cache_size = -65536")
        return connection

    def _begin(self, connection: Connection, writing: bool) -> None:
        connection.exec_driver_sql("BEGIN")

    def exclusive(self, purpose: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def compact(self) -> None:
        """Nothing of it outlasts its use."""

    def _explain(self, error: BaseException) -> ProbandaError | None:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
            return Unavailable(f"cannot write {self.name}: {error}; set TMPDIR to a folder with room")
        return None
