"""Each revision's trials and hits in every ended stretch, and the histogram that its rate is read from."""

from collections import defaultdict

import orjson
from sqlalchemy import (
    Connection,
    Index,
    delete,
    func,
    insert,
    select,
)

from ..models.stats.rates import share_of
from ..models.text.digests import fingerprint
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .evidence import owned
from .tables import projection

sample_rows = projection(
    "sample_rows",
    "revision agent session stretch",
    *texts("revision agent session"),
    *numbers("stretch part started_at ended_at share trials hits sampling_key"),
)
Index("sample_rows_by_sampling_key", *sample_rows.c["revision", "sampling_key", "generation", "ended_at"])
Index("sample_rows_by_time", *sample_rows.c["revision", "generation", "ended_at"])
share_tallies = projection(
    "share_tallies", "revision part share", *texts("revision"), *numbers("part share sessions trials hits")
)

VIEWS = {
    "session_rates": View(
        f"""
        SELECT r.hypothesis, r.number AS revision, s.agent, s.session, s.stretch,
            TIME(s.started_at) AS started_at, TIME(s.ended_at) AS ended_at, s.trials, s.hits
        FROM sample_rows s
        JOIN revision_rows r ON r.generation = s.generation AND r.revision = s.revision
        WHERE s.generation = {LIVE}""",
        columns="hypothesis revision:int agent session stretch:int started_at:time ended_at:time "
        "trials:int hits:int",
        order="hypothesis revision started_at agent session stretch",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    for revision, until in changes.ends.items():
        _retract(connection, (generation, revision, changes.part), until)
    latest: dict[bulk.Row, bulk.Row | None] = {}
    sums: defaultdict[bulk.Row, list[int]] = defaultdict(lambda: [0, 0, 0])
    for revision, judged in changes.judged:
        for agent, session, sample, sign in judged.samples:
            key = generation, revision.key, agent, session, sample.stretch
            share = share_of(sample.hits, sample.trials)
            row = (
                *key,
                changes.part,
                sample.started_at,
                sample.ended_at,
                share,
                sample.trials,
                sample.hits,
                _sampling_key(agent, session, sample.stretch),
            )
            latest[key] = row if sign > 0 else None
            total = sums[generation, revision.key, changes.part, share]
            for index, amount in enumerate((1, sample.trials, sample.hits)):
                total[index] += sign * amount
    for key in (key for key, row in latest.items() if row is None):
        match = (column == value for column, value in zip(sample_rows.primary_key, key, strict=True))
        connection.execute(delete(sample_rows).where(*match))
    bulk.upsert(connection, sample_rows, [row for row in latest.values() if row], "replace")
    bulk.upsert(connection, share_tallies, [(*key, *total) for key, total in sums.items()], "add")


def _retract(connection: Connection, owner: tuple[int, str, int], until: int) -> None:
    """Takes back what was counted past a revision's end before a partition heard of it, and counts again."""
    own, its = sample_rows.c, owned(sample_rows, *owner)
    if connection.execute(delete(sample_rows).where(*its, own.ended_at >= until)).rowcount:
        key = [own[column.name] for column in share_tallies.primary_key]
        recount = (
            select(*key, func.count(), func.sum(own.trials), func.sum(own.hits)).where(*its).group_by(*key)
        )
        connection.execute(delete(share_tallies).where(*owned(share_tallies, *owner)))
        connection.execute(insert(share_tallies).from_select(list(share_tallies.c), recount))


def _sampling_key(agent: str, session: str, stretch: int) -> int:
    """As good as random, and the same in every build: the lowest keys are a fair sample of sessions."""
    return int(fingerprint(orjson.dumps((agent, session, stretch)), 6), 16)
