"""The discoveries of a scope, as every front shows them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ....models import limits
from ....models.discovery.history import sessions_of
from ....models.discovery.ranking import Discovery, ranked, troubles_in
from ....models.discovery.wording import commonest
from ....models.hypotheses.hypothesis import Hypothesis
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ....models.text.wording import counted
from ....projections import hypothesis_store
from ....projections.horizon import expired_before
from ....projections.queries.recent_calls import Scope
from ...wiring import Probanda
from ..store import retention
from .costs import cost_json, requests_of
from .reading import past_of

_MOST_LABELS = 10
_MOST_CALLS = 500
EVERYTHING = Scope()


@dataclass(frozen=True)
class Discovered:
    discoveries: list[Json]
    """Worst first."""
    calls: int
    sessions: int
    projects: int
    since: int | None
    note: str | None
    """Says so when older calls were left out."""
    latest_calls: Mapping[str, list[tuple[str, str]]]
    """For each discovery, the agents and ids of its latest calls, the newest first."""

    @property
    def extent(self) -> str:
        return f"{counted(self.calls, 'call')} of {counted(self.sessions, 'session')}"


def discover(app: Probanda, scope: Scope = EVERYTHING) -> Discovered:
    """Stores nothing."""
    app.pipeline.fold_decisions()
    return discoveries_in(app, scope)


def discoveries_in(app: Probanda, scope: Scope) -> Discovered:
    """From the database alone, so it works while the log is unreachable."""
    with app.reading() as snapshot:
        past = past_of(app, snapshot, scope)
        troubles = troubles_in(past.history)
        requests = requests_of(app, snapshot, (call.charge for each in troubles for call in each.calls))
        adopted = adoptions(hypothesis_store.hypotheses(*snapshot), scope.agent)
        expired = retention.note(snapshot) if (scope.since or 0) < (expired_before(*snapshot) or 0) else None
    calls = past.history.calls
    note = (
        f"Only the newest {limits.MAX_DISCOVERY_CALLS:,} calls were read, back to "
        f"{format_time(past.scope.since or 0)}. --agent and --label reach further back."
    )
    return Discovered(
        [_described(each, adopted) for each in ranked(troubles, past.history, requests)],
        len(calls),
        len(sessions_of(calls)),
        len({call.project for call in calls}),
        past.scope.since,
        note if past.is_cut else expired,
        {each.id: [(call.agent, call.id) for call in each.calls[-_MOST_CALLS:]][::-1] for each in troubles},
    )


def adoptions(hypotheses: Iterable[Hypothesis], agent: str | None) -> dict[str, Hypothesis]:
    """By the discovery's id. An agent's own comes before the fleet's."""
    own = [each for each in hypotheses if each.id.startswith("d-") and each.terms.agent in (None, agent)]
    return {each.id.partition(".")[0]: each for each in sorted(own, key=lambda each: each.id)}


def _described(discovery: Discovery, adopted: Mapping[str, Hypothesis]) -> Json:
    trouble, calls = discovery.trouble, discovery.trouble.calls
    name = commonest(call.name for call in calls)[0][0]
    example = next(call for call in reversed(calls) if call.name == name)
    hypothesis, times = adopted.get(trouble.id), trouble.times
    return {
        "id": trouble.id,
        "kind": trouble.kind,
        "summary": trouble.summary,
        "calls": len(calls),
        "sessions": len(sessions_of(calls)),
        "firstSeen": format_time(times[0]) if times else None,
        "lastSeen": format_time(times[-1]) if times else None,
        "stopped": discovery.stopped,
        "example": {
            "tool": example.tool,
            "command": example.line or None,
            "path": example.path or None,
            "error": example.error,
            "agent": example.agent,
            "session": example.session,
            "event": example.id,
        },
        "projects": _labels(call.project for call in calls),
        "models": _labels(call.model for call in calls),
        "fix": trouble.fix,
        "rule": trouble.rule,
        **cost_json(discovery.cost),
        "probe": trouble.probe,
        "adopted": hypothesis
        and {"id": hypothesis.id, "rules": [rule.text for rule in hypothesis.standing_rules]},
    }


def _labels(values: Iterable[str | None]) -> list[str]:
    return [value for value, _ in commonest(each for each in values if each)[:_MOST_LABELS]]
