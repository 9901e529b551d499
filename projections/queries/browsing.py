"""What the dashboard reads. Each query takes a small aggregate or a short range of an index."""

from collections.abc import Sequence

from sqlalchemy import BigInteger, ColumnElement, Connection, Label, Table, case, func, select

from .. import tables
from ..ask_readouts import ask_rows
from ..events import event_rows, tool_days, tool_totals
from ..evidence import evidence_rows
from ..experiment_log import experiment_rows
from ..notices import notice_rows
from ..rates import sample_rows
from ..reflections import reflection_record_rows
from ..sessions import agent_totals, stretch_rows
from .facts import scope
from .history import in_partition
from .pages import AnyRow, Page, in_index_order, off_the_key, page

PAGE_ROWS = 50
EVIDENCE_ROWS = 25


def agents(connection: Connection, generation: int, agent: str | None = None) -> Sequence[AnyRow]:
    table = agent_totals
    query = select(table).where(*scope(table, generation, agent)).order_by(table.c.agent)
    return connection.execute(query).all()


def calls_by_agent(connection: Connection, generation: int, agent: str | None) -> dict[str, AnyRow]:
    table = tool_totals
    query = select(table.c.agent, *_sums(table)).where(*scope(table, generation, agent))
    return {row.agent: row for row in connection.execute(query.group_by(table.c.agent))}


def _sums(table: Table) -> list[Label[int]]:
    return [func.sum(table.c[name]).cast(BigInteger).label(name) for name in ("calls", "failures", "unknown")]


def _days(generation: int, agent: str | None, since: int, until: int) -> list[ColumnElement[bool]]:
    return [*scope(tool_days, generation, agent), tool_days.c.day >= since, tool_days.c.day < until]


def day_with_calls(
    connection: Connection, generation: int, agent: str | None, since: int, until: int, *, latest: bool
) -> int | None:
    """The first in a period, or the last."""
    day = tool_days.c.day
    query = select(day).where(*_days(generation, agent, since, until))
    return connection.scalar(query.order_by(day.desc() if latest else day).limit(1))


def tools_in(
    connection: Connection, generation: int, agent: str | None, period: tuple[int, int] | None
) -> Sequence[AnyRow]:
    """In a period, or ever."""
    table = tool_days if period else tool_totals
    within = _days(generation, agent, *period) if period else scope(table, generation, agent)
    return connection.execute(select(table.c.tool, *_sums(table)).where(*within).group_by(table.c.tool)).all()


def days_in(
    connection: Connection, generation: int, agent: str | None, tool: str | None, period: tuple[int, int]
) -> Sequence[AnyRow]:
    table = tool_days
    query = select(table.c.day, *_sums(table)).where(*_days(generation, agent, *period))
    if tool is not None:
        query = query.where(table.c.tool == tool)
    return connection.execute(query.group_by(table.c.day).order_by(table.c.day)).all()


def evidence(
    connection: Connection,
    generation: int,
    revision: str,
    agent: str | None,
    verdicts: Sequence[str],
    before: str | None,
    since: int = 0,
) -> Page:
    table = evidence_rows
    query = select(table).where(
        *scope(table, generation, agent),
        table.c.revision == revision,
        table.c.verdict.in_(verdicts),
        table.c.at >= since,
    )
    key = table.c.at, table.c.agent, table.c.event, table.c.number
    return page(connection, query, key, before, EVIDENCE_ROWS)


def sampled_sessions(
    connection: Connection, generation: int, revision: str, agent: str | None, since: int, most: int
) -> Sequence[AnyRow]:
    """A revision's sessions with their labels: all of them, or a fair sample of `most`."""
    table, stretches = sample_rows, stretch_rows
    columns = table.c["agent", "session", "stretch", "started_at", "share", "trials", "hits"]
    # One agent's rows lie together under the primary key.
    own = scope(table, generation, agent) if agent else off_the_key(connection, table, generation, None)
    drawn = select(*columns).where(*own, table.c.revision == revision, table.c.ended_at >= since)
    drawn = drawn.order_by(table.c.sampling_key).limit(most).subquery()
    labels = select(stretches.c.labels).where(
        stretches.c.generation == generation,
        *(stretches.c[name] == drawn.c[name] for name in ("agent", "session", "stretch")),
    )
    query = select(*drawn.c["agent", "started_at", "share", "trials", "hits"], labels.scalar_subquery())
    return connection.execute(query).all() if agent else in_index_order(connection, query)


def asks(
    connection: Connection, generation: int, agent: str | None, only_blind: bool, before: str | None
) -> Page:
    table = ask_rows
    query = select(table).where(*off_the_key(connection, table, generation, agent))
    if only_blind:
        query = query.where(table.c.evidence_calls == 0)
    return page(connection, query, (table.c.at, table.c.agent, table.c.event), before, PAGE_ROWS)


def reminders(connection: Connection, generation: int, agent: str | None, before: str | None) -> Page:
    table, notices = reflection_record_rows, notice_rows
    its_notice = (notices.c.generation == generation) & (notices.c.id == table.c.notice)
    query = select(table, notices.c.text, notices.c.delivered_at).outerjoin(notices, its_notice)
    query = query.where(*off_the_key(connection, table, generation, agent))
    return page(connection, query, (table.c.at, table.c.agent, table.c.id), before, PAGE_ROWS)


def studies(connection: Connection, generation: int, agent: str | None, skip: int) -> Sequence[AnyRow]:
    """The latest first, and one more than a page."""
    table = experiment_rows
    result = table.c.step == "log"
    kept = case((result & (table.c.kept == 1), table.c.value))
    steps = func.count(table.c.event.distinct())  # A log that was imported under two agents has each twice.
    query = select(
        table.c.study,
        *(func.min(table.c[name]).label(name) for name in ("agent", "name", "metric", "unit", "direction")),
        steps.filter(result).label("runs"),
        steps.filter(kept.is_not(None)).label("kept"),
        func.min(kept).label("lowest"),
        func.max(kept).label("highest"),
        func.max(table.c.at).label("at"),
    )
    query = query.where(*scope(table, generation, agent)).group_by(table.c.study)
    query = query.order_by(func.max(table.c.at).desc(), table.c.study)
    return connection.execute(query.offset(skip).limit(PAGE_ROWS + 1)).all()


def results(connection: Connection, generation: int, agent: str | None, study: str) -> Sequence[AnyRow]:
    """All steps of a study, its results in their order."""
    table = experiment_rows
    query = select(table).where(*off_the_key(connection, table, generation, agent), table.c.study == study)
    return connection.execute(query.order_by(table.c.number, table.c.at, table.c.event)).all()


def pulse(connection: Connection, generation: int) -> tuple[int, int]:
    """Changes with every commit."""
    table = tables.checkpoints
    commits = select(func.sum(table.c.version)).where(table.c.generation == generation)
    return generation, int(connection.scalar(commits) or 0)


def start_of_newest(connection: Connection, generation: int, agent: str | None, most: int) -> int | None:
    """A time since which about `most` events of the agent's partition, or of all, were logged. None: all."""
    points, events, stretches = tables.checkpoints, event_rows, stretch_rows
    used = select(points.c.part, points.c.position).where(
        points.c.generation == generation, points.c.part >= 0, points.c.position > 0
    )
    if agent is not None:
        own = select(stretches.c.part).where(*scope(stretches, generation, agent)).limit(1)
        used = used.where(points.c.part == own.scalar_subquery())
    ends = connection.execute(used).all()
    total = sum(end for _, end in ends)
    if total <= most:
        return None
    cuts = (
        select(events.c.high_at)
        .where(*in_partition(generation, part))
        .where(events.c.position < end - most * end // total)
        .order_by(events.c.position.desc())
        .limit(1)
        for part, end in ends
    )
    return max(connection.scalar(cut) or 0 for cut in cuts)
