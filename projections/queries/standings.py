"""Adds up the partitions' tallies into where each hypothesis stands."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, func, select

from ...models.hypotheses.hypothesis import Hypothesis
from ...models.hypotheses.standing import Standing, Totals
from ...models.hypotheses.starters import fits, may_not_fit
from ...models.stats.rates import Shares
from .. import hypothesis_store
from ..db import checkpoints
from ..events import tool_totals
from ..evidence import tallies
from ..hypothesis_store import hypothesis_rows, revision_rows
from ..rates import sample_rows, share_tallies
from .detection import Detection
from .untimed import is_timed

_MOST_NAMED = 500


def standings(
    connection: Connection,
    generation: int,
    hypotheses: Sequence[Hypothesis],
    detection: Detection | None = None,
) -> list[Standing]:
    totals = totals_of(connection, generation, [each.current.key for each in hypotheses], detection)
    return [Standing(each.current, totals[each.current.key], each) for each in hypotheses]


def fitting(connection: Connection, generation: int, found: Sequence[Standing]) -> list[Standing]:
    """Without the starters that are about tools which the fleet has never called."""
    query = select(tool_totals.c.role).where(tool_totals.c.generation == generation).distinct()
    roles = set(connection.scalars(query)) if any(map(may_not_fit, found)) else set[str]()
    return [each for each in found if fits(each, roles)]


def findings_beyond_count(connection: Connection, generation: int) -> set[str]:
    """The revisions that are findings, among those where more than a count decides that."""
    candidates = [
        each
        for each in hypothesis_store.hypotheses(connection, generation)
        if each.stage == "active" and (each.terms.decide == "rate" or each.imported)
    ]
    found = standings(connection, generation, candidates) if candidates else []
    return {each.revision.key for each in found if each.status == "finding"}


def totals_of(
    connection: Connection, generation: int, revisions: Sequence[str], detection: Detection | None = None
) -> dict[str, Totals]:
    totals = sums_of(connection, generation, revisions)
    whole = {revision: each.shares for revision, each in totals.items() if not each.catching_up}
    for revision, changes in (detection or Detection(connection, generation)).of_revisions(whole).items():
        totals[revision].changes = changes
    return totals


def sums_of(connection: Connection, generation: int, revisions: Sequence[str]) -> dict[str, Totals]:
    """The totals, without the search for changes in their rates."""
    totals: defaultdict[str, Totals] = defaultdict(Totals)
    for revision, violated, survived, skipped, hindsight in _sums(connection, generation, revisions, tallies):
        totals[revision] = Totals(int(violated), int(survived), int(skipped), int(hindsight))
    histograms: defaultdict[str, list[tuple[int, int, int, int]]] = defaultdict(list)
    for revision, share, sessions, trials, hits in _sums(connection, generation, revisions, share_tallies):
        histograms[revision].append((share, sessions, trials, hits))
    for revision, rows in histograms.items():
        totals[revision].shares = Shares.from_rows(rows)
    for revision in unsettled(connection, generation):
        totals[revision].catching_up = True
    return {revision: totals[revision] for revision in revisions}


def _sums(
    connection: Connection, generation: int, revisions: Sequence[str], table: Table
) -> Sequence[Row[*tuple[Any, ...]]]:
    key = [column for column in table.primary_key if column.name not in ("generation", "part")]
    sums = [func.sum(column) for column in table.c if not column.primary_key]
    query = select(*key, *sums).where(table.c.generation == generation).group_by(*key).order_by(*key)
    if len(revisions) <= _MOST_NAMED:
        query = query.where(table.c.revision.in_(revisions))
    return connection.execute(query).all()


def unsettled(connection: Connection, generation: int) -> set[str]:
    """Revisions that some partition has not heard of yet, or is still catching up."""
    points = checkpoints.read_all(connection, generation).values()
    heard = min((point.decided for point in points if point.part >= 0 and point.position), default=None)
    revisions = {revision for _, revision in checkpoints.behind(connection, generation)}
    if heard is not None:
        changed, table = hypothesis_rows, revision_rows
        ids = select(changed.c.id).where(changed.c.generation == generation, changed.c.revised >= heard)
        news = select(table.c.revision).where(table.c.generation == generation, table.c.hypothesis.in_(ids))
        revisions.update(connection.scalars(news))
    return revisions


def shares_around(connection: Connection, generation: int, revision: str, at: int) -> tuple[Shares, Shares]:
    """The sessions that ended before a moment, and those that began since."""
    table = sample_rows
    query = (
        select(table.c.share, func.count(), func.sum(table.c.trials), func.sum(table.c.hits))
        .where(table.c.generation == generation, table.c.revision == revision, is_timed(table))
        .group_by(table.c.share)
        .order_by(table.c.share)
    )
    before, since = (
        connection.execute(query.where(side)) for side in (table.c.ended_at < at, table.c.started_at >= at)
    )
    return Shares.from_rows(before), Shares.from_rows(since)
