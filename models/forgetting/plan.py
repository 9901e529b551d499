"""Works out what a request to forget removes: the events that it selects, and what was made of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..decisions import Decision, decode_decision
from ..engine.admission import Record
from ..errors import BadInput
from ..events import Event, Unreadable, decode_event
from ..sessions import OUTSIDE_SESSIONS, is_idle_end
from .derived import Derived, Share
from .forgotten import Forgotten, decision_key, end_key, event_key, record_key
from .mentions import Mentions
from .names import Names, distinctive, names_in_json
from .selection import NO_SESSION, Request, Selection, Selections, digest
from .subagents import SessionKey

_MOST_REMEMBERED = 2_000_000
"""Past so many events, one that was published twice may be counted twice in the preview."""


@dataclass(slots=True)
class _Session:
    loses_steps: bool = False
    keeps_steps: bool = False
    is_of_a_harness: bool = False
    idle_ends: tuple[str, ...] = ()
    frame: tuple[str, ...] = ()
    """Its trial assignments and its own ends, which mean nothing without its steps."""


class _Unreadable(NamedTuple):
    key: str
    text: str
    appended_at: int | None = None
    """Only for one that is no event at all, and so has no other date."""


class Plan:
    """`now` is when it was asked for. What happens later is not forgotten."""

    def __init__(
        self, request: Request, now: int, already: Forgotten, subagents: Collection[SessionKey] = ()
    ) -> None:
        self.request, self.now, self._already = request, now, already
        self.selections = [*request.selection.in_sessions_of(subagents), request.selection]
        self._selected = Selections((selection, now) for selection in self.selections)
        self.agents: dict[str, Share] = {}
        self.hypotheses: dict[str, str] = {}
        """Their statements, by id."""
        self.others = Counter[str]()
        """How many other records go, by kind."""
        self.keys: set[str] = set()
        """Of what the selections would not know again."""
        self.mentions = Mentions(request)
        self._only_agents = set(request.agents)
        self._sessions = defaultdict[SessionKey, _Session](_Session)
        self._unreadable: list[_Unreadable] = []
        self._kept_transcripts: set[str] = set()
        self._parents: set[str | None] = set()
        self._counted: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self.agents or self.keys)

    @property
    def names(self) -> set[str]:
        sessions = (session for share in self.agents.values() for session in share.sessions)
        return {*self.mentions.names, *sessions} - {NO_SESSION}

    @property
    def unmatched(self) -> list[str]:
        """The agents and sessions that were named, and of which no event goes."""
        sessions = {
            *self._parents,
            *(session for share in self.agents.values() for session in share.sessions),
        }
        agents = [each for each in self.request.agents if each not in self.agents]
        return [*agents, *(each for each in self.request.sessions if each not in sessions)]

    def selects(self, event: Event, appended_at: int, *sessions: str) -> bool:
        return self._selected.covers(event, sessions, as_of=min(event.at, appended_at))

    def read(
        self, events: Iterable[Record], decisions: Iterable[Record], notices: Collection[str] = ()
    ) -> None:
        """The `notices` with these ids go too."""
        for record in events:
            self._read_event(record)
        readable = [(each, record) for record in decisions if (each := self._read_decision(record))]
        quoted = names_in_json(distinctive(self.names))
        self._take_unreadable(quoted)
        emptied = {key for key, each in self._sessions.items() if each.loses_steps and not each.keeps_steps}
        for key, session in self._sessions.items():
            if session.loses_steps:
                self.keys.update(session.idle_ends, session.frame if key in emptied else ())
        self.selections[:0] = self._in_transcripts(emptied)
        derived = Derived(self.request.selection, self.now, self.agents, emptied, quoted, notices)
        self.hypotheses = derived.find_hypotheses(each for each, _ in readable)
        for decision, record in readable:
            if kind := derived.kind_if_it_goes(decision):
                self.keys.add(decision_key(decision))
                self.others[kind] += 1
            else:
                self.mentions.note("tokens" if decision.type == "token_set" else "decisions", record.value)

    def _in_transcripts(self, emptied: set[SessionKey]) -> Iterable[Selection]:
        """A transcript names neither agent nor project. Another import may give it others."""
        request, selection = self.request, self.request.selection
        if not (request.agents or "project" in request.labels) or "source" in request.labels:
            return ()
        sessions = {session for agent, session in emptied if self._sessions[agent, session].is_of_a_harness}
        labels = {**request.labels, "source": "transcript"}
        own = tuple(digest(name, value) for name, value in labels.items() if name != "project")
        widened = selection.model_copy(update={"agents": (), "labels": own})
        return widened.in_sessions(sessions - self._kept_transcripts - {NO_SESSION})

    def _read_decision(self, record: Record) -> Decision | None:
        try:
            decision = decode_decision(record.value)
        except BadInput:
            self._read_unreadable(record)
            return None
        return None if self._already.covers_decision(decision) else decision

    def _read_unreadable(self, record: Record) -> None:
        if (key := record_key(record)) not in self._already.keys:
            self._unreadable.append(
                _Unreadable(key, record.value.decode(errors="replace"), record.appended_at)
            )

    def _take_unreadable(self, quoted: Names) -> None:
        """Nothing is known of one but its text, and when it was logged."""
        subjects, selection = self.request.subjects, self.request.selection
        about = [names_in_json(distinctive([name])) for name in subjects]
        enough = all if self.request.labels and not self.request.sessions else any
        for key, text, at in self._unreadable:
            is_in_time = at is not None and at <= self.now and selection.covers_time(at)
            if quoted.are_in(text) or (
                is_in_time and (not about or enough(each.are_in(text) for each in about))
            ):
                self.keys.add(key)
                self.others["unreadable"] += 1

    def _read_event(self, record: Record) -> None:
        try:
            event = decode_event(record.value)
        except BadInput:
            self._read_unreadable(record)
            return
        if self._already.covers(event, record.appended_at):
            return
        if self.selects(event, record.appended_at):
            self._take(event)
            return
        if event.labels.get("source") == "transcript" and not _is_frame(event):
            self._kept_transcripts.update((event.session, event.parent_session or event.session))
        if isinstance(event, Unreadable):
            self._unreadable.append(_Unreadable(event_key(event), f"{event.place} {event.reason}"))
        elif self._only_agents and event.agent not in self._only_agents:
            self.mentions.note_event(event, record.value)
        else:
            self._leave(event, record)

    def _leave(self, event: Event, record: Record) -> None:
        session = self._sessions[event.agent, event.session]
        if is_idle_end(event):
            session.idle_ends += (end_key(event, record.appended_at),)
        elif _is_frame(event):
            session.frame += (event_key(event),)
        else:
            session.keeps_steps |= event.type not in OUTSIDE_SESSIONS
            self.mentions.note_event(event, record.value)

    def _take(self, event: Event) -> None:
        is_unreadable = isinstance(event, Unreadable)
        # The time of the first two is not their own, so another import may give them another.
        if event.untimed or is_unreadable or event.at > self.now:
            self.keys.add(event_key(event))
        if is_unreadable:
            self.others["unreadable"] += 1
            return
        if (share := self.agents.get(event.agent)) is None:
            share = self.agents[event.agent] = Share(event.at, event.at)
        share.first_at, share.last_at = min(share.first_at, event.at), max(share.last_at, event.at)
        share.sessions.add(event.session)
        self._parents.add(event.parent_session)
        if not (_is_frame(event) or event.type in OUTSIDE_SESSIONS):
            session = self._sessions[event.agent, event.session]
            session.loses_steps = True
            session.is_of_a_harness |= event.labels.get("source") in ("transcript", "hook")
        if not is_idle_end(event) and (identity := hash((event.agent, event.id))) not in self._counted:
            share.events += 1
            if len(self._counted) < _MOST_REMEMBERED:
                self._counted.add(identity)


def _is_frame(event: Event) -> bool:
    return event.type in ("session_end", "trial_assignment")
