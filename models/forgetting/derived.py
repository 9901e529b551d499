"""Which decisions go with the events: those that are about nothing else, or that quote them."""

from collections.abc import Collection, Iterable, Mapping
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
)
from ..hypotheses.hypothesis import Terms
from ..hypotheses.kept_checks import BROKEN
from ..rate_changes import CHANGE
from ..reflection.reminders import REFLECTION
from ..text.times import DAY
from .names import Names
from .selection import Selection
from .subagents import SessionKey

_QUOTING = (BROKEN, CHANGE, REFLECTION)
"""The kinds of notice that quote events. The others hold a statement and totals."""
_PART = "parts"
"""Of something that is counted itself."""


@dataclass
class Share:
    """What one agent loses."""

    first_at: int
    last_at: int
    events: int = 0
    sessions: set[str] = field(default_factory=set[str])


@dataclass
class Derived:
    selection: Selection
    now: int
    agents: Mapping[str, Share]
    emptied: Collection[SessionKey]
    quoted: Names
    notices: Collection[str]
    """The ids of some that go whatever they hold."""
    _first_terms: dict[str, Terms] = field(default_factory=dict[str, Terms])
    _hypotheses: dict[str, str] = field(default_factory=dict[str, str])
    _gone: set[str] = field(default_factory=set[str])

    def find_hypotheses(self, decisions: Iterable[Decision]) -> dict[str, str]:
        """The statements of those that go, by id. One stays if any revision was about others too."""
        statements, staying = dict[str, str](), set[str]()
        for decision in decisions:
            has_terms = isinstance(decision, HypothesisAdded | HypothesisImported | HypothesisReviewed)
            if has_terms and (terms := decision.terms):
                is_newer = decision.hypothesis not in statements and decision.at > self.now
                self._first_terms.setdefault(decision.hypothesis, terms)
                statements[decision.hypothesis] = terms.statement
                if is_newer or not self.selection.covers_scope(terms.agent, terms.labels):
                    staying.add(decision.hypothesis)
        self._hypotheses = {name: text for name, text in statements.items() if name not in staying}
        return self._hypotheses

    def kind_if_it_goes(self, decision: Decision) -> str | None:
        """Ask in the order of the log, once the hypotheses are found."""
        if kind := self._kind(decision):
            self._gone.add(decision.trial.id if isinstance(decision, TrialStarted) else decision.id)
        return kind

    def _kind(self, decision: Decision) -> str | None:
        if isinstance(decision, HypothesisDecision) and decision.hypothesis in self._hypotheses:
            return _PART
        if isinstance(decision, EvidenceImported):
            own = self._first_terms.get(decision.hypothesis)
            goes = own and self.selection.covers(own.agent or "", (), own.labels, decision.piece.at)
            return "imported" if goes else None
        if isinstance(decision, ReadoutImported):
            agent, readout = decision.agent, decision.readout
            is_emptied = (agent, readout.session) in self.emptied
            goes = is_emptied or self.selection.covers(agent, [readout.session], {}, readout.at)
            return "imported" if goes else None
        if isinstance(decision, NoticeRaised):
            return "notices" if decision.id in self.notices or self._tells_of_it(decision) else None
        if isinstance(decision, NoticeDelivered):
            return _PART if decision.notice in self._gone else None
        if isinstance(decision, TrialStarted):
            return "trials" if decision.trial.hypothesis in self._hypotheses else None
        if isinstance(decision, TrialStopped):
            return _PART if decision.trial in self._gone else None
        if isinstance(decision, ReflectionDecision) and decision.at <= self.now:
            return "reflections" if self.selection.covers_scope(decision.agent, {}) else None
        return None

    def _tells_of_it(self, notice: NoticeRaised) -> bool:
        if notice.hypothesis in self._hypotheses:
            return True
        if notice.kind in _QUOTING and self.quoted.are_in(notice.text):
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
