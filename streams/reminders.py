"""Logs the daily reflections that are due. Any number of processes may do so at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from ..models.decisions import NoticeRaised, ReflectionRecorded
from ..models.errors import BadInput
from ..models.hypotheses.standing import Standing
from ..models.reflection.figures import Figures, is_talk
from ..models.reflection.reminders import Reflection, decide, due_at, reminder
from ..models.reflection.schedule import ReflectionConfig
from ..models.reflection.text import message
from ..models.sessions import Seen
from ..models.text.times import DAY
from ..projections import hypothesis_store, reflections
from ..projections.db import generations
from ..projections.queries import facts, standings
from ..projections.queries.detection import Detection
from ..projections.queries.rate_changes import rate_changes, with_labels
from ..projections.queries.recent_events import events_since
from ..projections.queries.violations import broken_rules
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


@dataclass(frozen=True)
class Reminders:
    """What is due at `now`, from one snapshot."""

    pipeline: Pipeline
    config: ReflectionConfig
    connection: Connection
    now: int

    @property
    def _generation(self) -> int:
        return generations.live(self.connection).number

    def _events(self, agents: Iterable[str], span: int) -> Iterator[Seen]:
        partition_of = self.pipeline.backend.events.partition_of
        return events_since(self.connection, agents, self.now - span + 1, partition_of)

    def due(self) -> list[tuple[Reflection, tzinfo]]:
        due: list[tuple[Reflection, tzinfo]] = []
        for state in reflections.states(self.connection, self._generation):
            with suppress(BadInput):  # A zone that this machine lacks must not stop the others' reminders.
                if state.schedule:
                    zone = zone_named(state.schedule.time_zone)
                    if (slot := due_at(state, zone)) is not None and slot <= self.now:
                        due.append((state, zone))
        return due

    def outcomes(self, due: Sequence[tuple[Reflection, tzinfo]]) -> list[ReflectionRecorded]:
        now, quiet = self.now, self.config.quiet_ms
        last_notices = [state.last_notice for state, _ in due if state.last_notice]
        unread = reflections.undelivered(self.connection, self._generation, last_notices)
        talking = {
            seen.event.agent
            for seen in self._events((state.agent for state, _ in due), quiet)
            # A clock that runs far ahead must not hold the reminder up for hours.
            if is_talk(seen.event, seen.act) and seen.at <= now + quiet
        }
        records: list[ReflectionRecorded] = []
        for state, zone in due:
            record = decide(
                state, now, zone, talking=state.agent in talking, unread=state.last_notice in unread
            )
            if record.outcome != "deferred" or state.deferred_at is None:
                records.append(record)
        return records

    def notices(self, records: Sequence[ReflectionRecorded]) -> list[NoticeRaised]:
        sent = {record.agent: record for record in records if record.outcome == "sent"}
        if not sent:
            return []
        snapshot = self.connection, self._generation
        figures: defaultdict[str, Figures] = defaultdict(Figures)
        for seen in self._events(sent, DAY):
            figures[seen.event.agent].step(seen.event, seen.act, ahead=seen.at > self.now)
        hypotheses = hypothesis_store.hypotheses(*snapshot)
        active = [each for each in hypotheses if each.stage == "active" and each.terms.agent in sent]
        found = standings.standings(*snapshot, active)
        rules = Counter(
            each.terms.agent
            for each in hypotheses
            for rule in each.standing_rules
            if rule.adopted_at > self.now - DAY
        )
        broken = broken_rules(*snapshot, hypotheses, self.now - DAY + 1, self.now)
        notices: list[NoticeRaised] = []
        for agent, record in sent.items():
            its = figures[agent]
            used = facts.tools(*snapshot, agent) if its.tools else []
            new_tools = its.new_tools({each["tool"]: each["calls"] for each in used})
            own = [each for each in found if each.hypothesis.terms.agent == agent]
            findings = [each for each in own if each.status == "finding"]
            worse = self._worse(agent, own) if its.events else []
            text = message(
                self.config.tag,
                record.day,
                its,
                new_tools,
                rules[agent] + rules[None],
                findings,
                broken[agent],
                worse,
            )
            notices.append(reminder(record, text))
        return notices

    def _worse(self, agent: str, own: Sequence[Standing]) -> list[str]:
        snapshot = self.connection, self._generation
        return [
            with_labels(*snapshot, each, agent).in_words
            for each in rate_changes(Detection(*snapshot), own, agent)
            if each.change.ongoing and each.change.rises and each.change.noticed_at > self.now - DAY
        ]


def tick(pipeline: Pipeline, config: ReflectionConfig) -> list[ReflectionRecorded]:
    """Returns what it found to send, defer or skip."""
    if not config.enabled:
        return []
    pipeline.fold_decisions()
    records: list[ReflectionRecorded] = []
    notices: list[NoticeRaised] = []
    with pipeline.database.read() as connection:
        reminders = Reminders(pipeline, config, connection, pipeline.clock())
        due = reminders.due()
        for start in range(0, len(due), _AGENTS_AT_ONCE):
            outcomes = reminders.outcomes(due[start : start + _AGENTS_AT_ONCE])
            records += outcomes
            notices += reminders.notices(outcomes)
    if records:
        # The notices go first: after a crash between the two, the next tick finds the same ids due.
        pipeline.decide([*notices, *records])
    return records
