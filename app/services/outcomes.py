"""Which habits go with failed tasks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from ...models.hypotheses.hypothesis import Terms
from ...models.score_habits import Habit, association_in_words, habits_of
from ...models.stats.associations import FEWEST_SESSIONS, Association, ScoredSession, associations
from ...models.stats.rates import Shares
from ...models.text.json_object import Json
from ...models.text.wording import counted
from ...projections import hypothesis_store
from ...projections.queries import standings
from ...projections.queries.scored_sessions import MOST_SESSIONS, Scored, has_scores, scored_sessions
from ..wiring import Snapshot

MOST_TOOLS = 100
_NO_SCORES = (
    "No session has a score. Send one from 0 to 1 as `score` in its session_end event, "
    "or with the client's end(score=...)."
)
_NO_CAUSE = "This shows no cause: a hard task may bring both the habit and the failure."


def outcomes(snapshot: Snapshot, agent: str | None = None, since: int | None = None) -> Json:
    behind = standings.unsettled(*snapshot)
    hypotheses = [
        each
        for each in hypothesis_store.hypotheses(*snapshot)
        if each.stage != "archived"
        and each.current.key not in behind
        and (agent is None or each.terms.agent in (None, agent))
    ]
    terms = {each.id: each.terms for each in hypotheses}
    scored = scored_sessions(*snapshot, {each.current.key: each.id for each in hypotheses}, agent, since or 0)
    found, compared = associations(_with_habits(scored, terms))
    shown = sum(each.is_shown for each in found)
    mean = round(fmean(each.score for each in scored), 4) if scored else None
    full = sum(each.score == 1 for each in scored)
    notes = [_NO_CAUSE] if shown else []
    if len(scored) == MOST_SESSIONS:
        notes.append(f"Only the latest {MOST_SESSIONS:,} scored sessions were read.")
    return {
        "sessions": len(scored),
        "meanScore": mean,
        "fullScores": full,
        "compared": compared,
        "summary": _NO_SCORES if mean is None else _summary(len(scored), mean, full, compared, shown),
        "habits": [_described(each, terms) for each in found],
        "notes": notes,
    }


def pointer_to_outcomes(snapshot: Snapshot) -> list[str]:
    pointer = "Some sessions have a score. To see which habits go with failed tasks: probanda outcomes"
    return [pointer] if has_scores(*snapshot) else []


def _with_habits(scored: Sequence[Scored], terms: Mapping[str, Terms]) -> list[ScoredSession[Habit]]:
    users = Counter(tool for each in scored for tool in each.tools)
    tools = sorted(users, key=lambda tool: (-users[tool], tool))[:MOST_TOOLS]
    return [
        ScoredSession(
            each.score,
            habits_of(each.tools, each.rates, tools, terms),
            sum(calls.trials for calls in each.tools.values()),
            each.labels,
        )
        for each in scored
    ]


def _summary(sessions: int, mean: float, full: int, compared: int, shown: int) -> str:
    have = counted(sessions, "session has", "sessions have")
    extent = f"{have} a score. The mean is {mean:.2f}, and {full:,} scored 1."
    if not compared:
        return (
            f"{extent} To be compared, a habit needs {FEWEST_SESSIONS} sessions with it and as many without."
        )
    among = f"{extent} Of {counted(compared, 'habit')} compared,"
    if not shown:
        return f"{among} none is shown to go with the score. It takes a large gap, or hundreds of sessions."
    return f"{among} {counted(shown, 'goes', 'go')} with the score."


def _described(found: Association[Habit], terms: Mapping[str, Terms]) -> Json:
    def side(scores: Shares) -> Json:
        return {"sessions": scores.sessions, "meanScore": round(scores.mean or 0, 4)}

    kind, subject = found.habit
    return {
        "kind": kind,
        "tool": None if kind == "violation" else subject,
        "hypothesis": subject if kind == "violation" else None,
        "with": side(found.having),
        "without": side(found.lacking),
        "difference": found.difference.model_dump(),
        "shown": found.is_shown,
        "confounder": found.confounder and found.confounder._asdict(),
        "summary": association_in_words(found, terms),
    }
