"""What the shell offers on Tab, beyond commands and options. It only reads, and never makes a store."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TypeVar

from sqlalchemy import Connection

from ...models.probes.registry import KINDS
from ...projections import hypothesis_store
from ...projections.db import generations
from ...projections.db.database import Database
from ...projections.db.sqlite import SqliteDatabase
from ...projections.queries import facts
from ..plugins import load_probes
from ..settings import Settings

Item = TypeVar("Item")

# The shells' scripts evaluate what is offered, so none of it may mean anything to them.
_PLAIN_WORD = re.compile(r"\w[\w./@+-]*")
_NOT_PLAIN = re.compile(r"[^\w.,-]+")
_DESCRIPTION_CHARS = 60


def hypothesis_ids() -> list[tuple[str, str]]:
    """Each with its statement, which zsh and fish show."""
    return [
        (each.id, _NOT_PLAIN.sub(" ", each.terms.statement).strip()[:_DESCRIPTION_CHARS])
        for each in _stored(hypothesis_store.hypotheses)
        if _PLAIN_WORD.fullmatch(each.id)
    ]


def agents() -> list[str]:
    return [each["agent"] for each in _stored(facts.agents) if _PLAIN_WORD.fullmatch(each["agent"])]


def probe_kinds() -> list[str]:
    load_probes()
    return list(KINDS)


def _stored(query: Callable[[Connection, int], Sequence[Item]]) -> Sequence[Item]:
    with suppress(Exception):  # A message would land in the middle of the line that is being typed.
        if database := _existing_database(Settings.from_environment()):
            with closing(database), database.read() as connection:
                return query(connection, generations.live(connection).number)
    return ()


def _existing_database(settings: Settings) -> Database | None:
    if settings.kafka and settings.database_url:
        from ...projections.db.postgres import PostgresDatabase

        return PostgresDatabase(settings.database_url, settings.kafka.namespace)
    path = settings.home / "store.sqlite"
    return SqliteDatabase(path) if path.is_file() else None
