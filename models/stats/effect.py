"""Whether a stretch of a session ran under a rule."""

from collections import defaultdict
from collections.abc import Iterable

from ..engine.meter import Sample
from ..events import RuleInForce, SessionStart
from ..text.digests import sha256


def digest_of(rule: str) -> str:
    """Tells one rule of a hypothesis from its others."""
    return sha256(" ".join(rule.split()))[:16]


class Exposure:
    def __init__(self, hypothesis: str, rule: str, starts: Iterable[SessionStart]) -> None:
        wanted = RuleInForce(hypothesis=hypothesis, digest=digest_of(rule))
        self._records: defaultdict[tuple[str, str], list[tuple[int, bool]]] = defaultdict(list)
        for start in sorted(starts, key=lambda start: (start.at, start.id)):
            if start.rules is not None:
                self._records[start.agent, start.session].append((start.at, wanted in start.rules))

    def of(self, agent: str, session: str, sample: Sample) -> bool | None:
        """None without a record. A resumed session has one for each start, and a subagent its parent's."""
        records = self._records.get((agent, session)) or self._records.get(
            (agent, session.partition("/")[0]), []
        )
        earlier = [in_force for at, in_force in records if at <= sample.started_at]
        within = (in_force for at, in_force in records if at <= sample.ended_at)
        return earlier[-1] if earlier else next(within, None)
