"""What happened in the sessions that a trial has assigned."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, Subquery, func, select

from ...models.limits import MAX_TRIAL_SESSIONS
from ...models.trials.results import TrialSession
from ...models.trials.trial import Trial
from ..db import bulk, checkpoints
from ..rates import sample_rows
from ..sessions import agent_totals, session_rows
from ..tool_rates import tool_sample_rows
from ..trials import assignment_rows, score_rows, trial_rows
from ..usage import usage_rows
from .facts import same_session

SessionKey = tuple[str, str]


class Assigned(NamedTuple):
    ended: dict[SessionKey, TrialSession]
    """In the order of their assignment."""
    open: int


def assigned(connection: Connection, generation: int, trial: Trial) -> Assigned:
    """With their trials and hits alone, which is all that the call needs."""
    own, samples = _assignments(generation, trial), sample_rows
    measured = same_session(own, samples) & (samples.c.revision == trial.revision.key)
    session = own.c.at, own.c.agent, own.c.session, own.c.arm, session_rows.c.ended
    query = (
        select(*session, func.sum(samples.c.trials), func.sum(samples.c.hits))
        .select_from(own.join(session_rows, same_session(own, session_rows)).outerjoin(samples, measured))
        .group_by(*session)
        .order_by(*session)
    )
    rows = connection.execute(query).all()
    ended = {
        (agent, name): TrialSession(arm == "with", int(trials or 0), int(hits or 0))
        for _, agent, name, arm, has_ended, trials, hits in rows
        if has_ended
    }
    return Assigned(ended, len(rows) - len(ended))


def with_details(
    connection: Connection, generation: int, trial: Trial, found: Assigned
) -> list[TrialSession]:
    own = _assignments(generation, trial)
    calls = {(row[0], row[1]): (int(row[2]), int(row[3])) for row in connection.execute(_calls(own))}
    scored = select(own.c.agent, own.c.session, score_rows.c.score).join(
        score_rows, same_session(own, score_rows)
    )
    scores = {(agent, session): score for agent, session, score in connection.execute(scored)}
    tokens = _tokens(connection, generation, trial, own)
    return [
        session._replace(calls=known, failures=failed, tokens=tokens.get(key), score=scores.get(key))
        for key, session in found.ended.items()
        for known, failed in [calls.get(key, (0, 0))]
    ]


def is_behind(connection: Connection, generation: int, trial: Trial) -> bool:
    """Whether some partition has not heard of the trial, or is still catching up with it."""
    if any(revision == trial.revision.key for _, revision in checkpoints.behind(connection, generation)):
        return True
    table = trial_rows
    added = connection.scalar(
        select(table.c.added).where(table.c.generation == generation, table.c.id == trial.id)
    )
    points = checkpoints.read_all(connection, generation).values()
    return any(point.part >= 0 and point.position and point.decided <= (added or 0) for point in points)


def _assignments(generation: int, trial: Trial) -> Subquery:
    table = assignment_rows
    query = select(table).where(table.c.generation == generation, table.c.trial == trial.id)
    if trial.terms.agent is not None:
        query = query.where(table.c.agent == trial.terms.agent)
    return query.order_by(*table.c["at", "agent", "session"]).limit(MAX_TRIAL_SESSIONS).subquery()


def _calls(own: Subquery) -> Select[Any, Any, int, Any]:
    """Each session's calls with a known outcome, and those of them that failed."""
    table = tool_sample_rows
    return (
        select(own.c.agent, own.c.session, func.sum(table.c.trials), func.sum(table.c.hits))
        .join(table, same_session(own, table))
        .group_by(own.c.agent, own.c.session)
    )


def _tokens(connection: Connection, generation: int, trial: Trial, own: Subquery) -> Counter[SessionKey]:
    """Of all four kinds. A subagent's count for the session that its own is named after."""
    table = usage_rows
    total = func.sum(table.c.input + table.c.output + table.c.cache_read + table.c.cache_write)
    query = (
        select(table.c.agent, table.c.session, table.c.depth, total)
        .where(table.c.generation == generation, table.c.at >= trial.started_at)
        .where(table.c.agent.in_(select(own.c.agent)))
        .group_by(table.c.agent, table.c.session, table.c.depth)
    )
    tokens = Counter[SessionKey]()
    for agent, session, depth, amount in connection.execute(query):
        tokens[agent, session.partition("/")[0] if depth else session] += int(amount)
    return tokens


def arms_of(
    connection: Connection, generation: int, trials: Sequence[str], agent: str, session: str
) -> dict[str, str]:
    """The session's arm in each of these trials that it is in."""
    keys = [(trial, agent, session) for trial in trials]
    rows = bulk.lookup(connection, assignment_rows, generation, keys, "t.trial, t.arm")
    return {row[0]: row[1] for row in rows}


def latest_activity(connection: Connection, generation: int, agent: str | None) -> int:
    """The time of the latest event of an agent, or of any. 0 with none."""
    table = agent_totals
    query = select(func.max(table.c.last_at)).where(table.c.generation == generation)
    return connection.scalar(query if agent is None else query.where(table.c.agent == agent)) or 0
