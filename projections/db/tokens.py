"""Access tokens, by their digests. They are no projection, so a replay leaves them alone."""

from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from .. import tables

_table = tables.tokens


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
