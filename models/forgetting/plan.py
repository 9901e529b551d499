"""Works out what a request to forget removes: the events that it selects, and what was made of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..decisions import (
    Decision,
    EvidenceImported,
    HypothesisAdded,
    HypothesisDecision,
    HypothesisImported,
    HypothesisReviewed,
    NoticeDelivered,
    NoticeRaised,
    ReadoutImported,
    ReflectionDecision,
    TrialStarted,
    TrialStopped,
    decode_decision,
)
from ..engine.admission import Record
from ..errors import BadInput
from ..events import Event, Unreadable, decode_event
from ..hypotheses.hypothesis import Terms
from ..hypotheses.kept_checks import BROKEN
from ..rate_changes import CHANGE
from ..reflection.reminders import REFLECTION
from ..sessions import OUTSIDE_SESSIONS, is_idle_end
from ..text.times import DAY
from .forgotten import Forgotten, decision_key, end_key, event_key, record_key
from .names import Names
from .selection import NO_SESSION, Request

_SHORTEST_NAME = 3  # A shorter one is in any text by chance.
_QUOTING = (BROKEN, CHANGE, REFLECTION)
"""The kinds of notice that quote events. The others hold a statement and totals."""


@dataclass
class Share:
    """What one agent loses."""

    first_at: int
    last_at: int
    events: int = 0
    sessions: set[str] = field(default_factory=set[str])


@dataclass(slots=True)
class _Session:
    loses_steps: bool = False
    keeps_steps: bool = False
    idle_ends: list[str] = field(default_factory=list[str])
    frame: list[str] = field(default_factory=list[str])
    """Its trial assignments and its own ends, which mean nothing without its steps."""


class Plan:
    """`now` is when it was asked for. What happens later is not forgotten."""

    def __init__(self, request: Request, now: int, already: Forgotten) -> None:
        self.request, self.now, self._already = request, now, already
        self.selection = self._with_subagents = request.selection
        self.agents: dict[str, Share] = {}
        self.hypotheses: dict[str, str] = {}
        """Their statements, by id."""
        self.others = Counter[str]()
        """How many other records go, by kind."""
        self.keys: set[str] = set()
        """Of what the selection would not know again."""
        self.still_named = 0
        """Records that stay, though their text holds a name that was given."""
        self._given = Names(name for name in request.names if len(name) >= _SHORTEST_NAME)
        self._given_bytes = [name.encode() for name in request.names]
        self._sessions = defaultdict[tuple[str, str], _Session](_Session)
        self._unreadable: list[tuple[str, str]] = []

    def __bool__(self) -> bool:
        return bool(self.agents or self.keys)

    @property
    def names(self) -> set[str]:
        sessions = (session for share in self.agents.values() for session in share.sessions)
        return {*self.request.names, *sessions} - {NO_SESSION}

    def selects(self, event: Event, appended_at: int, *sessions: str) -> bool:
        about = event.agent, (event.session, event.parent_session, *sessions), event.labels, event.at
        return min(event.at, appended_at) <= self.now and self._with_subagents.covers(*about)

    def read(self, events: Iterable[Record], decisions: Iterable[Record]) -> None:
        for record in events:
            self._read_event(record)
        quoted = Names(name for name in self.names if len(name) >= _SHORTEST_NAME)
        readable: list[tuple[Decision, Record]] = []
        for record in decisions:
            try:
                decision = decode_decision(record.value)
            except BadInput:
                self._read_unreadable(record)
            else:
                if not self._already.covers_decision(decision):
                    readable.append((decision, record))
        self._remove("unreadable", [key for key, text in self._unreadable if quoted.are_in(text)])
        for session in self._sessions.values():
            if session.loses_steps:
                self.keys.update(session.idle_ends, () if session.keeps_steps else session.frame)
        self._read_decisions(readable, quoted)

    def _remove(self, kind: str, keys: Iterable[str]) -> None:
        for key in keys:
            self.keys.add(key)
            self.others[kind] += 1

    def _read_unreadable(self, record: Record) -> None:
        if (key := record_key(record)) not in self._already.keys:
            self._unreadable.append((key, record.value.decode(errors="replace")))

    def _read_event(self, record: Record) -> None:
        try:
            event = decode_event(record.value)
        except BadInput:
            self._read_unreadable(record)
            return
        if self._already.covers(event, record.appended_at):
            return
        session, is_selected = (
            self._sessions[event.agent, event.session],
            self.selects(event, record.appended_at),
        )
        is_frame = event.type in ("session_end", "trial_assignment")
        is_step = not is_frame and event.type not in OUTSIDE_SESSIONS
        if is_selected:
            session.loses_steps |= is_step
            self._take(event)
        elif isinstance(event, Unreadable):
            self._unreadable.append((event_key(event), f"{event.place} {event.reason}"))
        elif is_idle_end(event):
            session.idle_ends.append(end_key(event, record.appended_at))
        elif is_frame:
            session.frame.append(event_key(event))
        else:
            session.keeps_steps |= is_step
            self._note_if_named(record)

    def _take(self, event: Event) -> None:
        share = self.agents.setdefault(event.agent, Share(event.at, event.at))
        share.first_at, share.last_at = min(share.first_at, event.at), max(share.last_at, event.at)
        share.events += not is_idle_end(event)
        if event.session not in share.sessions and not isinstance(event, Unreadable):
            share.sessions.add(event.session)
            if self.selection.sessions:
                self._with_subagents = self._with_subagents.with_session(event.session)
        about = event.agent, (event.session, event.parent_session), event.labels, event.at
        # The time of these two is not their own, so another import may give them another.
        is_undated = event.untimed or isinstance(event, Unreadable)
        if is_undated or event.at > self.now or not self.selection.covers(*about):
            self.keys.add(event_key(event))

    def _note_if_named(self, record: Record) -> None:
        if any(name in record.value for name in self._given_bytes):
            self.still_named += self._given.are_in(record.value.decode(errors="replace"))

    def _read_decisions(self, decisions: list[tuple[Decision, Record]], quoted: Names) -> None:
        terms: dict[str, Terms] = {}
        for decision, _ in decisions:
            if (
                isinstance(decision, HypothesisAdded | HypothesisImported | HypothesisReviewed)
                and decision.terms
            ):
                own = terms[decision.hypothesis] = decision.terms
                if decision.at <= self.now and self.selection.covers_scope(own.agent, own.labels):
                    self.hypotheses[decision.hypothesis] = own.statement
        gone: set[str] = set()
        for decision, record in decisions:
            if kind := self._reason(decision, terms, gone, quoted):
                gone.add(decision.trial.id if isinstance(decision, TrialStarted) else decision.id)
                self.keys.add(decision_key(decision))
                self.others.update([] if kind == "follows" else [kind])
            elif isinstance(decision, HypothesisDecision | NoticeRaised | TrialStarted):
                self._note_if_named(record)

    def _reason(
        self, decision: Decision, terms: dict[str, Terms], gone: set[str], quoted: Names
    ) -> str | None:
        """What it is counted as, if it goes. `follows` is for a part of something that is counted."""
        if isinstance(decision, HypothesisDecision) and decision.hypothesis in self.hypotheses:
            return "follows"
        if isinstance(decision, EvidenceImported):
            own = terms.get(decision.hypothesis)
            goes = own and self.selection.covers(own.agent or "", (), own.labels, decision.piece.at)
            return "imported" if goes else None
        if isinstance(decision, ReadoutImported):
            agent, readout = decision.agent, decision.readout
            session = self._sessions.get((agent, readout.session), _Session())
            is_emptied = session.loses_steps and not session.keeps_steps
            goes = is_emptied or self.selection.covers(agent, [readout.session], {}, readout.at)
            return "imported" if goes else None
        if isinstance(decision, NoticeRaised):
            return "notices" if self._tells_of_it(decision, quoted) else None
        if isinstance(decision, NoticeDelivered):
            return "follows" if decision.notice in gone else None
        if isinstance(decision, TrialStarted):
            return "trials" if decision.trial.hypothesis in self.hypotheses else None
        if isinstance(decision, TrialStopped):
            return "follows" if decision.trial in gone else None
        if isinstance(decision, ReflectionDecision) and decision.at <= self.now:
            return "reflections" if self.selection.covers_scope(decision.agent, {}) else None
        return None

    def _tells_of_it(self, notice: NoticeRaised, quoted: Names) -> bool:
        if notice.hypothesis in self.hypotheses or (notice.kind in _QUOTING and quoted.are_in(notice.text)):
            return True
        if notice.agent is None:
            return False
        if self.selection.covers_scope(notice.agent, {}):
            return True
        if (share := self.agents.get(notice.agent)) is None:
            return False
        if notice.kind == REFLECTION:
            return share.first_at <= notice.at <= share.last_at + DAY
        return notice.session in share.sessions
