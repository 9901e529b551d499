"""Checks a review against the evidence. Warnings inform the reviewer and never stop one."""

from collections.abc import Iterable

from ..errors import Refused
from ..stats.rates import percent
from ..text.wording import counted
from .hypothesis import Action, Hypothesis, Review, Terms
from .standing import Reading, Standing

_SETTLED_BEFORE_HINT = 3


def review_of(standing: Standing, action: Action, at: int, by: str, resolution: str | None) -> Review:
    if action == "confirm" and standing.status != "finding":
        raise Refused(f"only a finding can be confirmed, and {standing.hypothesis.id} is {_where(standing)}")
    return Review(
        action=action,
        at=at,
        by=by,
        revision=standing.revision.number,
        support=standing.support,
        refute=standing.refute,
        call=standing.call,
        against_evidence=action in ("confirm", "refute") and standing.points_to not in (None, action),
        resolution=resolution,
    )


def _where(standing: Standing) -> str:
    terms = standing.revision.terms
    if standing.status != "active":
        return standing.status
    if terms.decide == "never":
        return "active: it has not been broken"
    if terms.decide == "rate":
        return f"active: its rate cannot yet be told from {percent(terms.bound)}"
    return (
        f"active, with {standing.support + standing.refute} of "
        f"{counted(terms.threshold, 'piece')} of evidence"
    )


def polarity_warning(reading: Reading, action: Action) -> str | None:
    if action not in ("confirm", "refute"):
        return None
    terms, points_to = reading.revision.terms, reading.points_to
    if terms.decide == "rate":
        figures = f"the rate is {reading.call} its bound of {percent(terms.bound)}"
    elif terms.decide == "never":
        figures = f"it was broken {counted(reading.totals.violated, 'time')}"
    else:
        figures = f"{reading.support} support and {reading.refute} refute"
        if reading.lean == "balanced":
            return f"The evidence is balanced: {figures}. It suggests refine, not {action}."
    if points_to in (None, action):
        return None
    return (
        f"The evidence suggests {points_to}, not {action}: {figures}. "
        f"If that looks backwards, check the polarity ({terms.polarity})."
    )


def disagreement(reading: Reading) -> str | None:
    """Says so when the count and the rate point different ways."""
    if reading.revision.terms.decide == "never":
        return None
    if reading.by_lean is None or reading.by_lean == reading.by_rate:
        return None
    count = f"the count ({reading.support} support, {reading.refute} refute) suggests {reading.by_lean}"
    bound = percent(reading.revision.terms.bound)
    if reading.by_rate is None:
        return f"The rate does not back the count: {count}, but the rate cannot yet be told from {bound}."
    return (
        f"The count and the rate disagree: {count}, "
        f"but the rate is {reading.call} {bound}, which suggests {reading.by_rate}."
    )


def refine_hint(terms: Terms, others: Iterable[Hypothesis]) -> str | None:
    settled = [
        other.id
        for other in others
        if other.stage in ("confirmed", "refuted")
        and (other.terms.kind, other.terms.agent, other.terms.labels)
        == (terms.kind, terms.agent, terms.labels)
    ]
    if len(settled) < _SETTLED_BEFORE_HINT:
        return None
    return (
        f"{len(settled)} {terms.kind} hypotheses in this scope are already confirmed or refuted "
        f"({', '.join(settled[-5:])}). Refining one of them may tell you more."
    )


_DRAFTS = {
    "read-repeat": (
        "Before reading a file, check whether those lines are already in your context and unchanged."
    ),
    "plan-before-action": "Write a short plan before any task that needs five or more tool calls.",
    "probe-before-action": "Check the current state with a read-only command before changing anything.",
    "tool-failure-rate": (
        "When {tool} fails, read the error and change your approach before calling it again."
    ),
    "claim-vs-evidence": "Do not report {subject} as scheduled until you have seen it run.",
    "claim-backed": "Say that a check passes only after running it since your last edit.",
}


def draft_rule(terms: Terms) -> str:
    if terms.kind not in _DRAFTS:
        return f"Keep in mind: {terms.statement}"
    return _DRAFTS[terms.kind].format(
        tool=terms.parameters.get("tool") or "a tool", subject=terms.parameters.get("subject") or "a task"
    )
