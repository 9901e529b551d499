"""What sessions are filtered and sorted by. It is all in one row, so that no list needs a join."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import orjson
from sqlalchemy import Connection, Index, func, select

from ..models.events import Usage
from ..models.trials.trial import TrialRevision
from .changes import Changes
from .db import bulk
from .db.columns import merged, numbers, texts
from .evidence import evidence_rows
from .hypothesis_store import revision_rows
from .tables import projection
from .usage import usage_rows

# The times are null while only usage has come. `labels` are those of the first call.
session_totals = projection(
    "session_totals",
    "agent session",
    *texts("agent session"),
    *merged("last", numbers("first_at? last_at?")),
    *merged("first", texts("labels?")),
    *merged("greatest", numbers("untimed")),
    *numbers("calls failures tokens violations own_violations"),
)
Index("session_totals_by_start", *session_totals.c["first_at", "generation"])

_Session = tuple[str, str]
_COLUMNS = attrgetter(*(column.name for column in session_totals.c if not column.primary_key))


@dataclass(slots=True)
class _Totals:
    first_at: int | None = None
    last_at: int | None = None
    labels: str | None = None
    untimed: int = 0
    calls: int = 0
    failures: int = 0
    tokens: int = 0
    violations: int = 0
    own_violations: int = 0
    """Of hypotheses about this agent alone, which are all that a token bound to it may see."""


def write(connection: Connection, generation: int, changes: Changes) -> None:
    """It reads the evidence and usage that this step changes, so it runs before their writers."""
    totals: defaultdict[_Session, _Totals] = defaultdict(_Totals)
    for session, clock in changes.observed.sessions.items():
        if clock.events:
            totals[session] = _Totals(clock.first_at, clock.last_at)
    for segment in (each for each in changes.observed.segments if not each.is_end):
        own = totals[segment.session]
        for seen in segment.events:
            if seen.tool:
                own.calls += 1
                own.failures += seen.ok is False
                own.untimed |= seen.untimed
                own.labels = own.labels or orjson.dumps(seen.event.labels).decode()
    for session, tokens in _new_tokens(connection, generation, changes):
        totals[session].tokens += tokens
    for session, is_own, count in _violations(connection, generation, changes):
        totals[session].violations += count
        totals[session].own_violations += count * is_own
    rows = [(generation, *session, *_COLUMNS(own)) for session, own in totals.items()]
    bulk.upsert(connection, session_totals, rows, "add")


def _new_tokens(connection: Connection, generation: int, changes: Changes) -> Iterator[tuple[_Session, int]]:
    """As in `usage_rows`, a request counts once, under its first session and with its largest values."""
    events = [
        ((event.agent, event.request or event.id), event)
        for seen in changes.observed.seen
        if seen.type == "usage" and isinstance(event := seen.event, Usage)
    ]
    columns = "t.agent, t.request, t.session, t.input, t.output, t.cache_read, t.cache_write"
    stored = bulk.lookup(connection, usage_rows, generation, list({key for key, _ in events}), columns)
    known: dict[bulk.Row, bulk.Row] = {row[:2]: row[2:] for row in stored}
    for key, event in events:
        session, *before = known.get(key, (event.session, 0, 0, 0, 0))
        after = [*map(max, before, (event.input, event.output, event.cache_read, event.cache_write))]
        known[key] = session, *after
        yield (event.agent, session), sum(after) - sum(before)


def _violations(
    connection: Connection, generation: int, changes: Changes
) -> Iterator[tuple[_Session, bool, int]]:
    """Each session, whether the hypothesis is its agent's own, and how many were found or taken back."""
    table = evidence_rows
    for revision, judged in changes.judged:
        if isinstance(revision, TrialRevision):  # It repeats its hypothesis's evidence.
            continue
        is_own = revision.terms.agent is not None
        yield from ((each.seen.session, is_own, 1) for each in judged.evidence if each.verdict == "violated")
        withdrawn = [
            (revision.key, each.at, each.agent, each.event, each.number)
            for each in judged.withdrawn
            if each.verdict == "violated"
        ]
        for agent, session in bulk.lookup(connection, table, generation, withdrawn, "t.agent, t.session"):
            yield (agent, session), is_own, -1
    for key, until in changes.ends.items():
        for (agent_of_revision,) in bulk.lookup(connection, revision_rows, generation, [(key,)], "t.agent"):
            late = select(table.c.agent, table.c.session, func.count()).where(
                table.c.generation == generation,
                table.c.revision == key,
                table.c.at >= until,
                table.c.part == changes.part,
                table.c.verdict == "violated",
            )
            for agent, session, count in connection.execute(late.group_by(table.c.agent, table.c.session)):
                yield (agent, session), agent_of_revision is not None, -count
