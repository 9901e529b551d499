"""One schema of a Postgres database."""

import zlib
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import sql
from sqlalchemy import URL, Connection, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from ...models.errors import BadInput, ProbandaError, Unavailable
from .database import Database, SchemaGone

# A server that vanishes with no reset is noticed in under a minute.
_CONNECTING = {
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "4",
}
_HELD = text("""
    SELECT 1 FROM pg_locks l JOIN pg_database d ON d.oid = l.database
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
        AND classid = 0 AND CAST(objid AS bigint) = :key""")


def _url(given: str) -> URL:
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise BadInput(
            "PROBANDA_DATABASE: expected a URL like postgresql+psycopg://user:password@host/database"
        )
    return url.set(drivername="postgresql+psycopg", query={**_CONNECTING, **url.query})


class PostgresDatabase(Database):
    def __init__(self, url: str, schema: str) -> None:
        parsed = _url(url)
        self.schema = schema
        super().__init__(
            create_engine(parsed, max_overflow=20),
            f"Postgres at {parsed.host or 'localhost'}:{parsed.port or 5432}/{parsed.database}",
        )
        event.listen(self.engine, "connect", self._configure, insert=True)

    def _configure(self, connection: psycopg.Connection[Any], _record: object) -> None:
        settings = sql.SQL("SET search_path = {}; SET jit = off; SET application_name = probanda")
        connection.execute(settings.format(sql.Identifier(str(self.schema))))
        connection.commit()

    def _begin(self, connection: Connection, writing: bool) -> None:
        connection.execution_options(isolation_level="READ COMMITTED" if writing else "REPEATABLE READ")
        connection.begin()

    @contextmanager
    def exclusive(self, purpose: str, *, wait: bool = True) -> Generator[bool]:
        key = self._lock_key(purpose)
        with self.explained(), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()  # Closing it, not pooling it, releases the lock.
            lock = func.pg_advisory_lock(key) if wait else func.pg_try_advisory_lock(key)
            taken = connection.scalar(select(lock)) is not False
            try:
                yield taken
            finally:
                with suppress(DBAPIError):
                    connection.execute(select(func.pg_advisory_unlock_all()))

    def is_held(self, purpose: str) -> bool:
        """Without trying the lock, which could make another's try fail."""
        with self.read() as connection:
            return connection.scalar(_HELD, {"key": self._lock_key(purpose)}) is not None

    def compact(self) -> None:
        """The planner's statistics hold samples of rows, so they are taken again too."""
        with self.explained(), self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            quote = connection.dialect.identifier_preparer.quote
            for table in inspect(connection).get_table_names(self.schema):
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {quote(table)}")

    def _lock_key(self, purpose: str) -> int:
        return zlib.crc32(f"probanda/{self.schema}/{purpose}".encode())

    def _explain(self, error: BaseException) -> ProbandaError | None:
        if not isinstance(error, psycopg.Error):
            return None
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.errors.UndefinedTable):
            return SchemaGone(f"the schema {self.schema} in {self.name} is gone; run `probanda replay`")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            return ProbandaError(f"{self.name} refuses this user: {cause}")
        lost = psycopg.OperationalError | psycopg.InterfaceError | psycopg.errors.ReadOnlySqlTransaction
        if isinstance(error, lost):
            self.engine.dispose()  # The pool's other connections are most likely dead too.
            return Unavailable(f"cannot use {self.name}: {cause}")
        return None
