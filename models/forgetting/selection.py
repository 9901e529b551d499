"""Which events to forget: as a user names them, and as the log remembers that, in digests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from .. import limits
from ..errors import BadInput
from ..events import Event
from ..hypotheses.hypothesis import Frozen
from ..text.digests import fingerprint

NO_SESSION = "default"


def digest(*parts: object) -> str:
    return fingerprint("\0".join(map(str, parts)), 12)


_name_digest = lru_cache(maxsize=16_384)(digest)


class Selection(Frozen):
    """An event of any of these agents and sessions, with all of these labels, in this time."""

    agents: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    since: int | None = None
    before: int | None = None

    def covers(self, agent: str, sessions: Iterable[str | None], labels: Mapping[str, str], at: int) -> bool:
        return (
            self.covers_time(at)
            and (not self.agents or _name_digest(agent) in self.agents)
            and (not self.sessions or any(each and _name_digest(each) in self.sessions for each in sessions))
            and self._is_among(labels)
        )

    def covers_time(self, at: int) -> bool:
        return (self.since is None or at >= self.since) and (self.before is None or at < self.before)

    def covers_scope(self, agent: str | None, labels: Mapping[str, str]) -> bool:
        """Whether it takes everything that this agent, or any, ever did under these labels."""
        return (
            not self.sessions
            and self.since is None
            and self.before is None
            and (not self.agents or (agent is not None and _name_digest(agent) in self.agents))
            and self._is_among(labels)
        )

    def _is_among(self, labels: Mapping[str, str]) -> bool:
        return not self.labels or {_name_digest(*label) for label in labels.items()}.issuperset(self.labels)

    def in_sessions(self, sessions: Iterable[str]) -> Iterator["Selection"]:
        """In place of its own. Each fits in a decision."""
        digests, most = sorted(map(digest, sessions)), limits.MAX_DECISION_ITEMS
        for start in range(0, len(digests), most):
            yield self.model_copy(update={"sessions": tuple(digests[start : start + most])})

    def in_sessions_of(self, sessions: Iterable[tuple[str, str]]) -> Iterator["Selection"]:
        """Each is given after its agent, as ids may repeat."""
        for agent, own in groupby(sorted(sessions), itemgetter(0)):
            its = self.model_copy(update={"agents": (digest(agent),)})
            yield from its.in_sessions(session for _, session in own)


class Selections:
    """Any number of them, each for the events that are dated up to a time. An event meets only its own."""

    def __init__(self, selections: Iterable[tuple[Selection, int]]) -> None:
        self._by_session, self._by_agent, self._by_label = (
            defaultdict[str, list[tuple[Selection, int]]](list) for _ in range(3)
        )
        self._by_time: list[tuple[Selection, int]] = []
        for selection, until in selections:
            if selection.sessions:
                rest = selection.model_copy(update={"sessions": ()})
                for session in selection.sessions:
                    self._by_session[session].append((rest, until))
            elif selection.labels:
                self._by_label[selection.labels[0]].append((selection, until))
            elif selection.agents:
                rest = selection.model_copy(update={"agents": ()})
                for agent in selection.agents:
                    self._by_agent[agent].append((rest, until))
            else:
                self._by_time.append((selection, until))

    def covers(self, event: Event, more_sessions: Sequence[str] = (), *, as_of: int | None = None) -> bool:
        """`as_of` stands in for its date, where that is set against the time of each."""
        possible = list(self._by_time)
        if self._by_agent:
            possible += self._by_agent.get(_name_digest(event.agent), ())
        if self._by_session:
            for session in filter(None, (event.session, event.parent_session, *more_sessions)):
                possible += self._by_session.get(_name_digest(session), ())
        if self._by_label:
            for label in event.labels.items():
                possible += self._by_label.get(_name_digest(*label), ())
        dated = event.at if as_of is None else as_of
        for selection, until in possible:
            if dated <= until and selection.covers(event.agent, (), event.labels, event.at):
                return True
        return False


@dataclass(frozen=True)
class Request:
    agents: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict[str, str])
    since: int | None = None
    before: int | None = None

    def __post_init__(self) -> None:
        if not (self.agents or self.sessions or self.labels) and self.since is None and self.before is None:
            raise BadInput("say what to forget: --agent, --session, --label, --since or --before")
        if self.since is not None and self.before is not None and self.since >= self.before:
            raise BadInput("--since must be earlier than --before")
        if max(len(self.agents), len(self.sessions)) > limits.MAX_DECISION_ITEMS:
            raise BadInput(f"one command takes at most {limits.MAX_DECISION_ITEMS:,} agents or sessions")

    @property
    def selection(self) -> Selection:
        return Selection(
            agents=tuple(map(digest, self.agents)),
            sessions=tuple(map(digest, self.sessions)),
            labels=tuple(digest(*label) for label in self.labels.items()),
            since=self.since,
            before=self.before,
        )

    @property
    def subjects(self) -> set[str]:
        """The names that it is about. One that only narrows the choice is not."""
        return set(self.sessions or self.labels.values() or self.agents)

    @property
    def names(self) -> set[str]:
        """Those that should be gone afterwards."""
        return self.subjects if self.since is None and self.before is None else set()
