"""A private database, for work that may not fit in memory."""

import sqlite3
from collections.abc import Generator
from contextlib import contextmanager

from ...models.errors import Unavailable

_SETTINGS = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA temp_store = FILE;
    PRAGMA cache_size = -16000;
"""


def scratch_database(schema: str) -> sqlite3.Connection:
    """With no name, SQLite makes a file that goes with the process, even after a kill."""
    database = sqlite3.connect("", check_same_thread=False)
    database.executescript(_SETTINGS + schema)
    return database


@contextmanager
def needing_room(doing: str) -> Generator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise Unavailable(
            f"cannot {doing} in a temporary file: {error}; set TMPDIR to a folder with more room"
        ) from None
