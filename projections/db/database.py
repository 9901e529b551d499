"""Transactions on SQLite or Postgres, with failures turned into errors that a user can act on."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from ...models.errors import ProbandaError, Unavailable


class SchemaGone(Unavailable):
    """The tables were dropped under a running process."""


class Database(ABC):
    schema: str | None = None

    def __init__(self, engine: Engine, name: str) -> None:
        self.engine = engine
        self.name = name
        """For messages. It holds no password."""
        self._thread = threading.local()

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. Inside another transaction of this thread, it is that transaction."""
        return self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Connection]:
        """All or nothing. Inside another write of this thread, it commits with that one."""
        return self._transaction(writing=True)

    @property
    def takes_writes_side_by_side(self) -> bool:
        """Whether other threads can write for this one. They would not join a transaction that it is in."""
        return self.engine.name != "sqlite" and getattr(self._thread, "connection", None) is None

    @contextmanager
    def _transaction(self, writing: bool) -> Generator[Connection]:
        if (outer := getattr(self._thread, "connection", None)) is not None:
            yield outer
            return
        with self.explained(), self.engine.connect() as connection:
            self._thread.connection = connection
            try:
                self._begin(connection, writing)
                yield connection
                connection.commit()
            except BaseException:
                with suppress(SQLAlchemyError):
                    connection.rollback()
                raise
            finally:
                self._thread.connection = None

    @contextmanager
    def explained(self) -> Generator[None]:
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if cause is None or (explained := self._explain(cause)) is None:
                raise
            raise explained from error

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def exclusive(self, purpose: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """A lock across processes, which ends with its holder. Yields whether it was taken."""

    def is_held(self, purpose: str) -> bool:
        """Whether another holds that lock."""
        with self.exclusive(purpose, wait=False) as taken:
            return not taken

    @abstractmethod
    def compact(self) -> None:
        """Writes its files again, so that they hold nothing of deleted rows. Others wait meanwhile."""

    @abstractmethod
    def _begin(self, connection: Connection, writing: bool) -> None: ...

    @abstractmethod
    def _explain(self, error: BaseException) -> ProbandaError | None: ...


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def driver(connection: Connection) -> Any:
    """The driver's own connection, inside the same transaction."""
    return connection.connection.driver_connection
