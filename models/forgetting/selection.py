"""Which events to forget: as a user names them, and as the log remembers that, in digests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from ..errors import BadInput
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
            (self.since is None or at >= self.since)
            and (self.before is None or at < self.before)
            and (not self.agents or _name_digest(agent) in self.agents)
            and (not self.sessions or any(each and _name_digest(each) in self.sessions for each in sessions))
            and self._is_among(labels)
        )

    def covers_scope(self, agent: str | None, labels: Mapping[str, str]) -> bool:
        """Whether it takes everything that this agent, or any, ever did under these labels."""
        return (
            not self.sessions
            and self.since is None
            and self.before is None
            and (not self.agents or (agent is not None and _name_digest(agent) in self.agents))
            and self._is_among(labels)
        )

    def names_label(self, name: str, value: str) -> bool:
        return _name_digest(name, value) in self.labels

    def _is_among(self, labels: Mapping[str, str]) -> bool:
        return not self.labels or {_name_digest(*label) for label in labels.items()}.issuperset(self.labels)

    def with_session(self, session: str) -> "Selection":
        return self.model_copy(update={"sessions": (*self.sessions, digest(session))})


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
    def names(self) -> set[str]:
        """Those that should be gone afterwards. One that only narrows the choice is not."""
        if self.since is not None or self.before is not None:
            return set()
        return set(self.sessions or self.labels.values() or self.agents)
