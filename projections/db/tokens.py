"""Access tokens, by their digests. The log adds to the table, and no replay takes anything out of it."""

from typing import NamedTuple

from sqlalchemy import Connection, Table, case, exists, insert, select, update

from ...models.decisions import TokenSet
from .. import tables
from . import bulk

_table = tables.tokens
_MADE, _REVOKED = "token-made:", "token-revoked:"


class Token(NamedTuple):
    id: str
    digest: str
    name: str | None
    scopes: str
    """With spaces between."""
    agent: str | None
    created_at: int
    expires_at: int | None
    revoked_at: int | None


def add(connection: Connection, token: Token) -> None:
    connection.execute(insert(_table).values(token._asdict()))


def find(connection: Connection, token_id: str) -> Token | None:
    row = connection.execute(select(*_table.c[Token._fields]).where(_table.c.id == token_id)).first()
    return None if row is None else Token(*row)


def read_all(connection: Connection) -> list[Token]:
    query = select(*_table.c[Token._fields]).order_by(_table.c.created_at, _table.c.id)
    return [Token(*row) for row in connection.execute(query)]


def revoke(connection: Connection, token_id: str, at: int) -> None:
    standing = _table.c.id == token_id, _table.c.revoked_at.is_(None)
    connection.execute(update(_table).where(*standing).values(revoked_at=at))


def fold(connection: Connection, decision: TokenSet) -> None:
    """Nothing changes a token that is there, except to revoke it."""
    token = Token(decision.token, *(getattr(decision, field) for field in Token._fields[1:]))
    bulk.upsert(connection, _table, [tuple(token)], "keep")
    if token.revoked_at is not None:
        revoke(connection, token.id, token.revoked_at)


def unlogged(connection: Connection, generation: int, decision_rows: Table) -> list[TokenSet]:
    """The decisions that the log lacks to give this table again."""
    name = case((_table.c.revoked_at.is_(None), _MADE), else_=_REVOKED) + _table.c.id
    logged = exists().where(decision_rows.c.generation == generation, decision_rows.c.id == name)
    found = select(name.label("decision"), *_table.c[Token._fields]).where(~logged).order_by(_table.c.id)
    return [_as_decision(row[0], Token._make(row[1:])) for row in connection.execute(found)]


def _as_decision(name: str, token: Token) -> TokenSet:
    fields = token._asdict()
    return TokenSet(id=name, at=token.revoked_at or token.created_at, token=fields.pop("id"), **fields)
