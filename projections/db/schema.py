"""Brings a database to the tables of this release."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.schema import CreateSchema

from ...models.errors import ProbandaError
from ..registry import INNER_VIEWS, METADATA, VIEWS
from . import views
from .database import Database

MIGRATIONS = Path(__file__).parents[1] / "migrations"

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much is done and how much there is."""


def no_progress(what: str, done: int, total: int) -> None:
    pass


def known_versions() -> list[str]:
    """Read from the file names, as importing Alembic would slow every command."""
    return sorted(path.name.split("_")[1] for path in (MIGRATIONS / "versions").glob("v_*.py"))


def migrate(database: Database, progress: Progress = no_progress) -> None:
    known = known_versions()
    with database.read() as connection:
        if _version(connection, database) == known[-1]:
            return
    with database.exclusive("migrate"), database.write() as connection:
        version = _version(connection, database)
        if version is not None and version not in known:
            raise ProbandaError(
                f"{database.name} has version {version} of the tables, from a newer release; upgrade Probanda"
            )
        if version != known[-1]:
            if database.schema and not inspect(connection).has_schema(database.schema):
                connection.execute(CreateSchema(database.schema))
            if database.schema and version:
                # Everyone reads this table first, so waiting for it here cannot deadlock with a worker.
                connection.exec_driver_sql("LOCK TABLE generations")
            if version is None:
                _create(connection, known[-1])
            else:
                progress("Upgrading the tables", 0, 1)
                views.detach(connection, [*VIEWS, *INNER_VIEWS])
                upgrade(connection, known[-1], progress)
            views.define(connection, INNER_VIEWS)
            views.create(connection, VIEWS)


def _create(connection: Connection, version: str) -> None:
    """A new store gets the declared tables at once, and the mark that Alembic would leave."""
    for index in (index for table in METADATA.tables.values() for index in table.indexes):
        if condition := index.info.get("where"):
            index.dialect_options[connection.dialect.name]["where"] = text(condition)
    METADATA.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(
        "CREATE TABLE alembic_version "
        "(version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    connection.execute(text("INSERT INTO alembic_version VALUES (:version)"), {"version": version})


def _version(connection: Connection, database: Database) -> str | None:
    if not inspect(connection).has_table("alembic_version", schema=database.schema):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def upgrade(connection: Connection, version: str, progress: Progress = no_progress) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "progress": progress})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, version)
