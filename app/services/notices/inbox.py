"""Each agent's inbox: the notices raised for it that it has not yet been given."""

from collections.abc import Iterable, Sequence

from ....models.decisions import NoticeDelivered
from ....models.hypotheses.kept_checks import BROKEN, notice_prefix
from ....models.hypotheses.notices import FINDING, REVERSED
from ....models.rate_changes import CHANGE
from ....models.text.digests import fingerprint
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....projections.queries import facts
from ...wiring import Probanda


def waiting(app: Probanda, agent: str | None) -> list[Json]:
    """Oldest first. With no agent, those for reviewers."""
    with app.reading() as snapshot:
        return [
            {"id": r.id, "kind": r.kind, "hypothesis": r.hypothesis, "at": format_time(r.at), "text": r.text}
            for r in facts.waiting_notices(*snapshot, agent)
        ]


def pending(app: Probanda, agent: str, sessions: Sequence[str] = ()) -> list[Json]:
    """What to give the agent now. Those that a switch holds back stay in the inbox.

    A notice for one session comes only when that is among `sessions`, and then names it.
    """
    live = app.config.live
    if not (live.enabled and live.notices):
        return []
    given: list[Json] = []
    for notice in waiting(app, agent):
        if notice["kind"] == BROKEN:
            own = (each for each in sessions if notice["id"].startswith(notice_prefix(agent, each)))
            given += [{**notice, "session": session} for session in set(own) if live.notify_on_broken]
        elif live.notify_on_finding or notice["kind"] not in (FINDING, REVERSED, CHANGE):
            given.append(notice)
    return given


def delivered(app: Probanda, agent: str, ids: Iterable[str]) -> list[str]:
    """Returns the ids that were waiting for this agent. Any other is ignored, so a retry is harmless."""
    given = set(ids)
    done = [each["id"] for each in waiting(app, agent) if each["id"] in given]
    if done:
        app.pipeline.decide([NoticeDelivered(id=_receipt(each), at=app.now(), notice=each) for each in done])
    return done


def _receipt(notice: str) -> str:
    return "delivered:" + fingerprint(notice, 16)
