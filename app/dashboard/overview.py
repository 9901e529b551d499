"""The overview, and the lists of hypotheses and agents."""

from collections import Counter
from collections.abc import Sequence

from ...models.hypotheses.standing import Standing
from ...models.report import plain_rate_words, quotes_logs
from ...models.stats.rates import rate_of
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import browsing, standings
from ...projections.queries.agent_totals import shares_of_agent
from ..http.access import Caller
from ..services.hypotheses.descriptions import listing
from .attention import attention
from .view import Viewing

_FINDINGS, _OTHERS, _AGENTS, _LISTED = 6, 12, 8, 50
MOST_SESSIONS_READ = 100_000  # For one agent's rates on a page. Past it, the fleet's are shown as such.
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


def short_rate_words(standing: Standing) -> tuple[str, str]:
    """A discovery's statement has said what the trouble is, and its probe's words say it again at length."""
    unit, hit = plain_rate_words(standing)
    return unit, "showed this trouble" if quotes_logs(standing.hypothesis.id) else hit


def hypothesis_rows(view: Viewing, found: Sequence[Standing]) -> list[Json]:
    """With the words for each rate. Under an agent's name, a fleet's hypothesis has that agent's `own`."""
    rows = [
        row | {"words": " ".join(short_rate_words(each)), "own": None}
        for each, row in zip(found, listing(view.snapshot, found), strict=True)
    ]
    shared = [(each, row) for each, row in zip(found, rows, strict=True) if row["agent"] is None]
    if view.agent is not None and shared:
        sessions = sum(each.sessions for each in browsing.agents(*view.snapshot, view.agent))
        for each, row in shared[: MOST_SESSIONS_READ // max(1, sessions)]:
            shares = shares_of_agent(*view.snapshot, each.revision.key, view.agent)
            row["own"] = rate_of(shares, each.revision.terms.bound).model_dump()
    return rows


def overview(view: Viewing, caller: Caller) -> Json:
    found, agents = standings.fitting(*view.snapshot, in_view(view)), agent_rows(view)
    findings = [each for each in found if each.status == "finding"]
    others = [each for each in found if each.status not in ("finding", "archived")]
    shown = hypothesis_rows(view, [*findings[:_FINDINGS], *others[:_OTHERS]])
    return {
        "findings": [each for each in shown if each["status"] == "finding"],
        "others": [each for each in shown if each["status"] != "finding"],
        "finding_count": len(findings),
        "other_count": len(others),
        "hypothesis_count": len(found),
        "agents": agents[:_AGENTS],
        "totals": totals_of(agents),
        "attention": attention(view, caller) if agents else None,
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
        "listed": page | {"rows": hypothesis_rows(view, page["rows"])},
        "counts": Counter(each.status for each in found),
    }


def agents(view: Viewing) -> Json:
    return {"listed": view.page_of(agent_rows(view), _LISTED)}
