"""The trials, the arm of each assigned session, and the scores of sessions."""

from sqlalchemy import Column, Connection, Double, select

from ..models.decisions import TrialDecision
from ..models.events import SessionEnd, TrialAssignment
from ..models.trials.changes import evolve
from ..models.trials.trial import Trial
from .changes import Changes
from .db import bulk
from .db.columns import numbers, texts
from .db.views import LIVE, View
from .tables import projection

trial_rows = projection(
    "trial_rows",
    "id",
    *texts("id hypothesis revision rule status body"),
    *numbers("started_at stopped_at? added changed"),
)
assignment_rows = projection(
    "assignment_rows", "trial agent session", *texts("trial agent session arm"), *numbers("at")
)
score_rows = projection(
    "score_rows", "agent session", *texts("agent session"), Column("score", Double, nullable=False)
)

_SAMPLES = """FROM sample_rows m WHERE m.generation = a.generation AND m.revision = t.revision
    AND m.agent = a.agent AND m.session = a.session"""
VIEWS = {
    "session_scores": View(
        f"SELECT agent, session, score FROM score_rows WHERE generation = {LIVE}",
        columns="agent session score:float",
        order="agent session",
    ),
    "trials": View(
        f"""
        SELECT id, hypothesis, rule, status, TIME(started_at) AS started_at, TIME(stopped_at) AS stopped_at
        FROM trial_rows WHERE generation = {LIVE}""",
        columns="id hypothesis rule status started_at:time stopped_at:time",
        order="started_at id",
    ),
    "trial_sessions": View(
        f"""
        SELECT a.trial, t.hypothesis, a.agent, a.session, a.arm, TIME(a.at) AS assigned_at, s.ended,
            (SELECT CAST(coalesce(sum(m.trials), 0) AS bigint) {_SAMPLES}) AS trials,
            (SELECT CAST(coalesce(sum(m.hits), 0) AS bigint) {_SAMPLES}) AS hits, c.score
        FROM assignment_rows a
        JOIN trial_rows t ON t.generation = a.generation AND t.id = a.trial
        JOIN session_rows s ON s.generation = a.generation AND s.agent = a.agent AND s.session = a.session
        LEFT JOIN score_rows c ON c.generation = a.generation AND c.agent = a.agent AND c.session = a.session
        WHERE a.generation = {LIVE}""",
        columns="trial hypothesis agent session arm assigned_at:time ended:int "
        "trials:int hits:int score:float",
        order="trial assigned_at agent session",
    ),
}


def write(connection: Connection, generation: int, changes: Changes) -> None:
    """A session's first assignment counts, and its latest score."""
    arms: dict[bulk.Row, bulk.Row] = {}
    scores: dict[bulk.Row, float] = {}
    for seen in changes.observed.seen:
        if seen.type == "trial_assignment" and isinstance(event := seen.event, TrialAssignment):
            if not event.depth:
                arms.setdefault((generation, event.trial, *seen.session), (event.arm, event.at))
        elif (
            seen.type == "session_end" and isinstance(end := seen.event, SessionEnd) and end.score is not None
        ):
            scores[generation, *seen.session] = end.score
    bulk.upsert(connection, assignment_rows, [(*key, *arm) for key, arm in arms.items()], "keep")
    bulk.upsert(connection, score_rows, [(*key, score) for key, score in scores.items()], "replace")


def fold(connection: Connection, generation: int, decision: TrialDecision, position: int) -> None:
    trial = evolve(trials(connection, generation), decision)
    known = bulk.lookup(connection, trial_rows, generation, [(trial.id,)], "t.added")
    about = trial.id, trial.hypothesis, trial.revision.key, trial.rule, trial.status, trial.model_dump_json()
    when = trial.started_at, trial.revision.until, known[0][0] if known else position, position
    bulk.upsert(connection, trial_rows, [(generation, *about, *when)], "replace")


def trials(
    connection: Connection, generation: int, changed_from: int = 0, *, only_running: bool = False
) -> list[Trial]:
    """In the order they were started."""
    table = trial_rows
    query = select(table.c.body).where(table.c.generation == generation, table.c.changed >= changed_from)
    if only_running:
        query = query.where(table.c.stopped_at.is_(None))
    return [Trial.model_validate_json(body) for body in connection.scalars(query.order_by(table.c.added))]
