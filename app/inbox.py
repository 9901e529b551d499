"""Each agent's inbox: the notices raised for it that it has not yet been given."""

import hashlib
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Select, select

from ..models.decisions import NoticeDelivered
from ..models.notices import FINDING
from ..models.times import format_time
from ..projections import tables
from .describing import Json
from .instance import Probanda

_notices = tables.notices


def _waiting(generation: int, agent: str) -> Select[*tuple[Any, ...]]:
    return select(_notices).where(
        _notices.c.generation == generation, _notices.c.agent == agent, _notices.c.delivered_at.is_(None)
    )


def pending(app: Probanda, agent: str) -> list[Json]:
    """Oldest first. Those that a switch holds back stay in the inbox."""
    live = app.config.live
    if not (live.enabled and live.notices):
        return []
    with app.reading() as (connection, generation):
        rows = connection.execute(_waiting(generation, agent).order_by(_notices.c.position)).all()
    return [
        {"id": r.id, "kind": r.kind, "hypothesis": r.hypothesis, "at": format_time(r.at), "text": r.text}
        for r in rows
        if live.notify_on_finding or r.kind != FINDING
    ]


def delivered(app: Probanda, agent: str, ids: Iterable[str]) -> list[str]:
    """Returns the ids that were waiting for this agent. Any other is ignored, so a retry is harmless."""
    given = set(ids)
    with app.reading() as (connection, generation):
        rows = connection.execute(_waiting(generation, agent).order_by(_notices.c.position))
        done = [row.id for row in rows if row.id in given]
    if done:
        app.pipeline.decide([NoticeDelivered(id=_receipt(each), at=app.now(), notice=each) for each in done])
    return done


def _receipt(notice: str) -> str:
    return "delivered:" + hashlib.blake2b(notice.encode(), digest_size=16).hexdigest()
