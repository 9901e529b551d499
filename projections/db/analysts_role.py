"""The Postgres role that may read the views, and nothing else."""

from collections.abc import Iterable

from sqlalchemy import Connection, text

from ...models.text.digests import fingerprint
from .database import driver

_LONGEST_NAME = 63  # Postgres would cut a longer one, and two namespaces could then share a role.


def role_name(schema: str) -> str:
    name = f"{schema}_analyst"
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{schema[:46]}_{fingerprint(schema, 4)}_analyst"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def creation(schema: str) -> str:
    return f"CREATE ROLE {_quoted(role_name(schema))} NOLOGIN"


def grants(schema: str, views: Iterable[str]) -> list[str]:
    role, names = _quoted(role_name(schema)), ", ".join(f"{_quoted(schema)}.{view}" for view in views)
    return [f"GRANT USAGE ON SCHEMA {_quoted(schema)} TO {role}", f"GRANT SELECT ON {names} TO {role}"]


def _exists(connection: Connection, schema: str) -> bool:
    query = text("SELECT 1 FROM pg_roles WHERE rolname = :name")
    return connection.scalar(query, {"name": role_name(schema)}) is not None


def grant_if_present(connection: Connection, views: Iterable[str]) -> None:
    """A role outlives the schema, so new and rebuilt views are granted to it as they are made."""
    schema = connection.scalar(text("SELECT current_schema()"))
    if _exists(connection, schema):
        for statement in grants(schema, views):
            driver(connection).execute(statement)


def create(connection: Connection, schema: str, views: Iterable[str]) -> None:
    if not _exists(connection, schema):
        driver(connection).execute(creation(schema))
    grant_if_present(connection, views)
