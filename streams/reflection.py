"""Logs the daily reflections that are due. Any number of processes may do so at once."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from ..models.decisions import Decision, ReflectionRecorded
from ..models.errors import BadInput
from ..models.reflection import Reflection, decide, due_at, reminder
from ..models.reflection_figures import Figures, is_talk
from ..models.reflection_schedule import ReflectionConfig
from ..models.reflection_text import message
from ..models.times import DAY
from ..projections import generations, ledger, queries, reflection, standings
from ..projections.reflection_history import events_since
from .pipeline import Pipeline

_AGENTS_AT_ONCE = 1000
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?[0-9]|1[0-4])(?::?([0-5][0-9]))?", re.IGNORECASE)


@lru_cache(maxsize=1024)
def zone_named(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    raise BadInput(f"timeZone: {name[:60]!r} is not known; give a name such as Asia/Shanghai, or UTC+8")


def tick(pipeline: Pipeline, config: ReflectionConfig) -> list[ReflectionRecorded]:
    """Returns what it found to send, defer or skip."""
    if not config.enabled:
        return []
    pipeline.fold_decisions()
    records: list[ReflectionRecorded] = []
    now = pipeline.clock()
    with pipeline.database.read() as connection:
        due = _due(connection, now)
    for start in range(0, len(due), _AGENTS_AT_ONCE):
        with pipeline.database.read() as connection:
            decided = _decide(connection, due[start : start + _AGENTS_AT_ONCE], now, config)
            decisions = with_reminders(connection, decided, now, config)
        if decisions:
            pipeline.decide(decisions)
        records += decided
    return records


def _due(connection: Connection, now: int) -> list[tuple[Reflection, tzinfo]]:
    due: list[tuple[Reflection, tzinfo]] = []
    for state in reflection.states(connection, generations.live(connection).number):
        with suppress(BadInput):  # A zone that this machine lacks must not stop the other agents' reminders.
            if state.schedule:
                zone = zone_named(state.schedule.time_zone)
                if (slot := due_at(state, zone)) is not None and slot <= now:
                    due.append((state, zone))
    return due


def _decide(
    connection: Connection, due: Sequence[tuple[Reflection, tzinfo]], now: int, config: ReflectionConfig
) -> list[ReflectionRecorded]:
    last_notices = [state.last_notice for state, _ in due if state.last_notice]
    unread = reflection.undelivered(connection, generations.live(connection).number, last_notices)
    talking = {
        seen.event.agent
        for seen in events_since(connection, [state.agent for state, _ in due], now - config.quiet_ms + 1)
        # A clock that runs far ahead must not hold the reminder up for hours.
        if is_talk(seen.event, seen.act) and seen.at <= now + config.quiet_ms
    }
    return [
        record
        for state, zone in due
        for record in [
            decide(state, now, zone, talking=state.agent in talking, unread=state.last_notice in unread)
        ]
        if record.outcome != "deferred" or state.deferred_at is None
    ]


def with_reminders(
    connection: Connection, records: Sequence[ReflectionRecorded], now: int, config: ReflectionConfig
) -> list[Decision]:
    """The notices go first: after a crash between the two, the next tick finds the same ids due."""
    sent = [record for record in records if record.outcome == "sent"]
    if not sent:
        return list(records)
    generation = generations.live(connection).number
    figures: defaultdict[str, Figures] = defaultdict(Figures)
    for seen in events_since(connection, [record.agent for record in sent], now - DAY):
        figures[seen.event.agent].step(seen.event, seen.act, ahead=seen.at > now)
    hypotheses = ledger.hypotheses(connection, generation)
    agents = {record.agent for record in sent}
    active = [each for each in hypotheses if each.stage == "active" and each.terms.agent in agents]
    findings = [
        each for each in standings.standings(connection, generation, active) if each.status == "finding"
    ]
    rules_for = [
        each.terms.agent
        for each in hypotheses
        for rule in each.standing_rules
        if rule.adopted_at >= now - DAY
    ]

    def text(record: ReflectionRecorded) -> str:
        agent, its = record.agent, figures[record.agent]
        used = queries.tools(connection, generation, agent) if its.tools else []
        new_tools = its.new_tools({each["tool"]: each["calls"] for each in used})
        rules = rules_for.count(agent) + rules_for.count(None)
        own = [each for each in findings if each.hypothesis.terms.agent == agent]
        return message(config.tag, record.day, its, new_tools, rules, own)

    return [*(reminder(record, text(record)) for record in sent), *records]
