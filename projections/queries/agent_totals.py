"""One agent's part of a revision about the whole fleet. No tally holds that, so its rows are read."""

from sqlalchemy import Connection, func, select

from ...models.hypotheses.standing import Totals
from ...models.stats.rates import Shares
from ..evidence import evidence_rows
from ..rates import sample_rows
from .facts import scope


def shares_of_agent(connection: Connection, generation: int, revision: str, agent: str) -> Shares:
    table = sample_rows
    query = select(table.c.share, func.count(), func.sum(table.c.trials), func.sum(table.c.hits))
    query = query.where(*scope(table, generation, agent), table.c.revision == revision)
    return Shares.from_rows(connection.execute(query.group_by(table.c.share).order_by(table.c.share)))


def totals_of_agent(connection: Connection, generation: int, revision: str, agent: str) -> Totals:
    """It passes over all of the revision's evidence, which is too slow for a page."""
    table = evidence_rows
    query = select(table.c.verdict, func.count()).where(
        *scope(table, generation, agent), table.c.revision == revision
    )
    counts = {row[0]: row[1] for row in connection.execute(query.group_by(table.c.verdict))}
    violated, survived, skipped = (counts.get(name, 0) for name in ("violated", "survived", "skipped"))
    return Totals(
        violated, survived, skipped, shares=shares_of_agent(connection, generation, revision, agent)
    )
