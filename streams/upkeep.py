"""What follows from committed totals and the time of day. It is logged, so a replay never repeats it."""

from collections.abc import Collection

from sqlalchemy import Connection, select, text

from ..models.decisions import NoticeRaised
from ..models.events import SessionEnd
from ..models.hypotheses.notices import FINDING, WORSE, finding_notice, notice_id, worse_notice
from ..models.sessions import PAUSE_MS, end_of
from ..projections import hypothesis_store, notices
from ..projections.db import generations
from ..projections.queries import standings
from ..projections.sessions import session_rows
from .trial_notices import due_trial_notices

_NOTICE_AT_STAGE = {"active": FINDING, "confirmed": WORSE}


def due_notices(connection: Connection, now: int) -> list[NoticeRaised]:
    generation = generations.live(connection).number
    possible = {
        notice_id(_NOTICE_AT_STAGE[each.stage], each.current): each
        for each in hypothesis_store.hypotheses(connection, generation)
        if each.stage in _NOTICE_AT_STAGE
    }
    raised = notices.raised(connection, generation, list(possible))
    unheard = [hypothesis for key, hypothesis in possible.items() if key not in raised]
    due: list[NoticeRaised | None] = []
    for standing in standings.standings(connection, generation, unheard):
        if standing.hypothesis.stage == "confirmed":
            confirmed_at = standing.hypothesis.reviews[-1].at
            before, since = standings.shares_around(
                connection, generation, standing.revision.key, confirmed_at
            )
            due.append(worse_notice(standing, before, since, now))
        elif standing.status == "finding" and standings.fitting(connection, generation, [standing]):
            due.append(finding_notice(standing, now))
    return [notice for notice in due if notice] + due_trial_notices(connection, generation, now)


def due_session_ends(connection: Connection, now: int, parts: Collection[int] | None) -> list[SessionEnd]:
    generation, table = generations.live(connection), session_rows
    idle = select(*table.c["agent", "session", "last_at", "events", "depth"]).where(
        table.c.part.in_(sorted(range(generation.partitions) if parts is None else parts)),
        table.c.generation == generation.number,
        text("ended = 0"),  # A literal, to match the partial index.
        table.c.last_at <= now - PAUSE_MS,
    )
    return [
        end_of(*row)
        for row in connection.execute(idle.order_by(table.c.last_at, table.c.agent, table.c.session))
    ]
