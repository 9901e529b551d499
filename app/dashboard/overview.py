"""The overview, and the lists of hypotheses and agents."""

from collections import Counter
from collections.abc import Sequence

from ...models.hypotheses.standing import Standing
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import browsing, standings
from ..services.hypotheses.descriptions import listing
from .view import Viewing

_FINDINGS, _OTHERS, _AGENTS, _LISTED = 6, 12, 8, 50
_ORDER = ("finding", "confirmed", "active", "refuted", "archived")


def in_view(view: Viewing) -> list[Standing]:
    """Findings first, and among those a habit that is too frequent, as that is what a rule can mend."""
    covered = [each for each in hypothesis_store.hypotheses(*view.snapshot) if view.covers(each.terms)]

    def urgency(each: Standing) -> tuple[int, bool]:
        return _ORDER.index(each.status), each.status == "finding" and each.call != "above"

    return sorted(standings.standings(*view.snapshot, covered), key=urgency)


def agent_rows(view: Viewing) -> list[Json]:
    """The most recently active first."""
    calls = browsing.calls_by_agent(*view.snapshot, view.agent)
    rows: list[Json] = []
    for each in browsing.agents(*view.snapshot, view.agent):
        row = {"agent": each.agent, "sessions": each.sessions, "last_at": each.last_at}
        own = calls.get(each.agent)
        rows.append(row | {name: getattr(own, name, 0) for name in ("calls", "failures", "unknown")})
    return sorted(rows, key=lambda row: -row["last_at"])


def totals_of(agents: Sequence[Json]) -> Json:
    sums = {name: sum(row[name] for row in agents) for name in ("sessions", "calls", "failures", "unknown")}
    return {**sums, "agents": len(agents), "last_at": agents[0]["last_at"] if agents else None}


def overview(view: Viewing) -> Json:
    found, agents = standings.fitting(*view.snapshot, in_view(view)), agent_rows(view)
    findings = [each for each in found if each.status == "finding"]
    others = [each for each in found if each.status not in ("finding", "archived")]
    shown = listing(view.snapshot, [*findings[:_FINDINGS], *others[:_OTHERS]])
    return {
        "findings": [each for each in shown if each["status"] == "finding"],
        "others": [each for each in shown if each["status"] != "finding"],
        "finding_count": len(findings),
        "other_count": len(others),
        "hypothesis_count": len(found),
        "agents": agents[:_AGENTS],
        "totals": totals_of(agents),
    }


def hypotheses(view: Viewing) -> Json:
    status, words = view.filters.status, (view.filters.q or "").casefold()
    found = [
        each
        for each in in_view(view)
        for terms in [each.revision.terms]
        if words in f"{each.hypothesis.id} {terms.statement} {terms.prediction} {terms.kind}".casefold()
    ]
    wanted = [
        each for each in found if status in ("all", each.status) or (not status and each.status != "archived")
    ]
    page = view.page_of(wanted, _LISTED)
    return {
        "listed": page | {"rows": listing(view.snapshot, page["rows"])},
        "counts": Counter(each.status for each in found),
    }


def agents(view: Viewing) -> Json:
    return {"listed": view.page_of(agent_rows(view), _LISTED)}
