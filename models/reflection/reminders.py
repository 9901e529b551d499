"""The daily reflection of one agent: what is due, and what the logged decisions leave it as."""

from datetime import date, tzinfo

from ..decisions import NoticeRaised, ReflectionDecision, ReflectionRecorded, ReflectionSet
from ..hypotheses.hypothesis import Frozen
from ..text.digests import fingerprint
from .schedule import Schedule, end_of, local_day, next_slot, start_of

REFLECTION = "reflection"
"""The kind of its notices."""


class Reflection(Frozen):
    agent: str
    schedule: Schedule | None = None
    """None until it is installed or set. Nothing is due before that."""
    settings: int = 0
    """How often the schedule was set. Each time allows another reminder that day."""
    handled_to: int = 0
    """Every time of the reminder up to here was sent or skipped."""
    spent_day: date | None = None
    """The latest local day that has had its reminder."""
    last_day: date | None = None
    last_notice: str | None = None
    count: int = 0
    deferred_at: int | None = None


def evolve(state: Reflection, decision: ReflectionDecision) -> Reflection:
    changes = _set(state, decision) if isinstance(decision, ReflectionSet) else _recorded(state, decision)
    return state.model_copy(update=changes)


def _set(state: Reflection, decision: ReflectionSet) -> dict[str, object]:
    if decision.cause == "installed":
        return {} if state.schedule else {"schedule": decision.schedule, "handled_to": decision.handled_to}
    changes: dict[str, object] = {
        "schedule": decision.schedule,
        "handled_to": decision.handled_to,
        "deferred_at": None,
    }
    if decision.cause == "set":
        return {**changes, "settings": state.settings + 1, "spent_day": None, "last_notice": None}
    return {
        **changes,
        "handled_to": max(state.handled_to, decision.handled_to),
        "spent_day": _later(state.spent_day, decision.last_day),
        "last_day": _later(state.last_day, decision.last_day),
        "count": state.count + decision.count,
    }


def _recorded(state: Reflection, decision: ReflectionRecorded) -> dict[str, object]:
    if decision.outcome == "deferred":
        return {"deferred_at": decision.at} if decision.at > state.handled_to else {}
    changes: dict[str, object] = {"handled_to": max(state.handled_to, decision.at), "deferred_at": None}
    if decision.outcome == "skipped":
        return changes
    return {
        **changes,
        "spent_day": _later(state.spent_day, decision.day),
        "last_day": decision.day,
        "last_notice": decision.notice,
        "count": state.count + 1,
    }


def _later(*days: date | None) -> date | None:
    return max((day for day in days if day), default=None)


def due_at(state: Reflection, zone: tzinfo) -> int | None:
    """The earliest time that is not handled yet. It may lie days back, and then one reminder covers them."""
    if state.schedule is None or not state.schedule.enabled:
        return None
    return next_slot(state.schedule, state.handled_to, zone)


def next_at(state: Reflection, now: int, zone: tzinfo) -> int | None:
    """When the next reminder can go out, which is `now` if it is overdue."""
    slot = due_at(state, zone)
    if slot is None or state.schedule is None:
        return None
    if state.spent_day and local_day(max(slot, now), zone) <= state.spent_day:
        return next_slot(state.schedule, end_of(state.spent_day, zone), zone)
    return max(slot, now)


def _id(agent: str, *rest: object) -> str:
    """Everyone who finds the same thing due derives the same id. A digest lets a purge leave no name."""
    digest = fingerprint(agent)
    return ":".join(map(str, (REFLECTION, digest, *rest)))


def decide(state: Reflection, now: int, zone: tzinfo, *, talking: bool, unread: bool) -> ReflectionRecorded:
    """For a reminder whose time has come. `unread`: the one before it is still in the inbox."""
    day = local_day(now, zone)
    notice = _id(state.agent, day, state.settings)
    if state.spent_day and day <= state.spent_day:
        outcome, reason = "skipped", "already sent that day"
    elif unread:
        outcome, reason = "skipped", "the last one is not delivered yet"
    elif talking:
        outcome, reason = "deferred", "the user is talking"
    else:
        return _sent(state.agent, notice, now, day, "scheduled")
    record = f"{notice}:{outcome}:{state.handled_to}"
    return ReflectionRecorded(id=record, at=now, agent=state.agent, day=day, outcome=outcome, reason=reason)


def triggered(agent: str, now: int, zone: tzinfo, nonce: str) -> ReflectionRecorded:
    day = local_day(now, zone)
    return _sent(agent, _id(agent, day, nonce), now, day, "triggered")


def _sent(agent: str, notice: str, now: int, day: date, reason: str) -> ReflectionRecorded:
    return ReflectionRecorded(
        id=f"{notice}:sent", at=now, agent=agent, day=day, outcome="sent", reason=reason, notice=notice
    )


def reminder(sent: ReflectionRecorded, text: str) -> NoticeRaised:
    return NoticeRaised(id=sent.notice or sent.id, at=sent.at, kind=REFLECTION, agent=sent.agent, text=text)


def installed(agent: str, schedule: Schedule, now: int) -> ReflectionSet:
    """The first reminder comes at the next time, as there is no day to look back on yet."""
    record = _id(agent, "installed")
    return ReflectionSet(id=record, at=now, agent=agent, cause="installed", schedule=schedule, handled_to=now)


def rescheduled(agent: str, schedule: Schedule, now: int, zone: tzinfo, nonce: str) -> ReflectionSet:
    """Today's time counts, even if it has passed."""
    yesterday_ended = start_of(local_day(now, zone), zone) - 1
    return ReflectionSet(
        id=_id(agent, nonce), at=now, agent=agent, cause="set", schedule=schedule, handled_to=yesterday_ended
    )


def imported(
    agent: str, schedule: Schedule, now: int, zone: tzinfo, last_day: date | None, count: int
) -> ReflectionSet:
    """Once for each agent, so that importing again adds nothing to the count."""
    last_day = last_day and min(last_day, local_day(now, zone))
    return ReflectionSet(
        id=_id(agent, "imported"),
        at=now,
        agent=agent,
        cause="imported",
        schedule=schedule,
        handled_to=max(0, end_of(last_day, zone)) if last_day else now,
        last_day=last_day,
        count=count,
    )
