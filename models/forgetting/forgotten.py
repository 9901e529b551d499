"""What a store has been told to forget. It stays out of every result, replay, import and export."""

from collections.abc import Iterable
from typing import Literal

from ..decisions import (
    DataForgotten,
    Decision,
    EvidenceImported,
    ForgettingDone,
    HypothesisImported,
    ReadoutImported,
    decode_decision,
)
from ..engine.admission import Record
from ..engine.packed import Packed
from ..errors import BadInput
from ..events import Event, decode_event
from ..hypotheses.hypothesis import Origin
from ..text.digests import fingerprint
from .selection import Selections, digest

PREFIX = "forget:"
"""Starts the id of each decision about forgetting."""

Forgetting = DataForgotten | ForgettingDone


def event_key(event: Event | Packed) -> str:
    return digest("event", event.agent, event.id)


def record_key(record: Record) -> str:
    """Of this one append. What is derived again from the data that stays is another record."""
    return digest("record", record.appended_at, fingerprint(record.value, 16))


def end_key(event: Event, appended_at: int) -> str:
    """Of this one append, as a session that lost only a part may end under the same id again."""
    return digest("end", event.agent, event.id, appended_at)


def origin_key(origin: Origin) -> str:
    return digest("origin", origin.agent, origin.id, origin.created_at)


def decision_key(decision: Decision) -> str:
    """What is imported is known whenever it comes again. A notice may be raised anew, at another time."""
    if isinstance(decision, HypothesisImported):
        return origin_key(decision.origin)
    if isinstance(decision, EvidenceImported | ReadoutImported):
        return digest("decision", decision.id)
    return digest("decision", decision.id, decision.at)


def forgetting_in(record: Record) -> Forgetting | None:
    if b'"%b' % PREFIX.encode() not in record.value:
        return None
    try:
        decision = decode_decision(record.value)
    except BadInput:
        return None
    return decision if isinstance(decision, Forgetting) and decision.id.startswith(PREFIX) else None


class Forgotten:
    def __init__(self, decisions: Iterable[Forgetting] = ()) -> None:
        """In the order of the log."""
        self.decisions = list(decisions)
        removals = [each for each in self.decisions if isinstance(each, DataForgotten)]
        self._selections = [(each.selection, each.at) for each in removals if each.selection]
        self._selected = Selections(self._selections)
        self._labels = {label for selection, _ in self._selections for label in selection.labels}
        self._latest = max((at for _, at in self._selections), default=-1)
        self.keys = frozenset(key for each in removals for key in each.keys)

    def __bool__(self) -> bool:
        return bool(self._selections or self.keys)

    @property
    def remains_in(self) -> Literal["results", "log"] | None:
        """What has yet to be cleaned. The results come first."""
        if not self.decisions:
            return None
        if isinstance(last := self.decisions[-1], DataForgotten):
            return "results"
        return "log" if last.cleaned == "results" else None

    def out_of_the_results(self) -> "Forgotten":
        """Less what an interrupted command had only begun to forget."""
        done = [index for index, each in enumerate(self.decisions, 1) if isinstance(each, ForgettingDone)]
        return Forgotten(self.decisions[: max(done, default=0)])

    def covers(self, event: Event, appended_at: int | None = None) -> bool:
        if event.at <= self._latest and self._selected.covers(event):
            return True
        if not self.keys:
            return False
        is_logged_end = event.type == "session_end" and appended_at is not None
        return event_key(event) in self.keys or (
            is_logged_end and end_key(event, appended_at or 0) in self.keys
        )

    def covers_packed(self, event: Packed) -> bool:
        if event.at <= self._latest:
            return self.covers(event.unpacked())
        return bool(self.keys) and event_key(event) in self.keys

    def covers_decision(self, decision: Decision) -> bool:
        return bool(self.keys) and decision_key(decision) in self.keys

    def covers_agent(self, agent: str) -> bool:
        return any(selection.covers_scope(agent, {}) for selection, _ in self._selections)

    def covers_record(self, log: str, record: Record) -> bool:
        if not self:
            return False
        try:
            if log == "events":
                return self.covers(decode_event(record.value), record.appended_at)
            return self.covers_decision(decode_decision(record.value))
        except BadInput:
            return record_key(record) in self.keys

    def names_in(self, event: Event) -> set[str]:
        """The values of its labels by which anything was forgotten."""
        return {value for name, value in event.labels.items() if digest(name, value) in self._labels}
