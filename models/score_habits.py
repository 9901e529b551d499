"""The habits that are set against sessions' scores, and the words for what goes with what."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from .hypotheses.hypothesis import Terms
from .hypotheses.wording import rate_words_of
from .stats.associations import Association, Confounder
from .stats.rates import Shares
from .text.wording import counted, quoted


class Habit(NamedTuple):
    kind: Literal["use", "failure", "violation"]
    subject: str
    """A tool, or for a violation a hypothesis."""


class Tally(NamedTuple):
    trials: int
    hits: int


def habits_of(
    own_tools: Mapping[str, Tally],
    own_rates: Mapping[str, Tally],
    tools: Sequence[str],
    hypotheses: Mapping[str, Terms],
) -> dict[Habit, bool]:
    """One session's. Only a session that called a tool could see it fail, and likewise for a hypothesis."""
    habits = {Habit("use", tool): tool in own_tools for tool in tools}
    for tool, calls in own_tools.items():
        if calls.trials and Habit("use", tool) in habits:
            habits[Habit("failure", tool)] = calls.hits > 0
    for name, rate in own_rates.items():
        habits[Habit("violation", name)] = rate.hits / rate.trials > _allowed(hypotheses[name])
    return habits


def _allowed(terms: Terms) -> float:
    """A bound of 100% could not be passed."""
    return terms.bound if terms.decide == "rate" and terms.bound < 1 else 0


def _sessions_in_words(habit: Habit, hypotheses: Mapping[str, Terms]) -> tuple[str, str]:
    """Those with it, and those without."""
    name = quoted(habit.subject)
    if habit.kind == "use":
        return f"that called {name}", f"that never called {name}"
    if habit.kind == "failure":
        return f"in which {name} failed", f"in which {name} never failed"
    terms = hypotheses[habit.subject]
    unit, hit = rate_words_of(terms)
    bound = f"{_allowed(terms) * 100:g}% of"
    many, few = (f"over {bound}", f"at most {bound}") if _allowed(terms) else ("some", "no")
    return f"in which {many} {unit} {hit} ({habit.subject})", f"in which {few} {unit} {hit} ({habit.subject})"


def association_in_words(found: Association[Habit], hypotheses: Mapping[str, Terms]) -> str:
    """It speaks of the side that scored lower."""
    gap, (having, lacking) = found.difference, _sessions_in_words(found.habit, hypotheses)
    sign = 1 if (gap.difference or 0) <= 0 else -1
    which, lower, higher = (
        (having, found.having, found.lacking) if sign > 0 else (lacking, found.lacking, found.having)
    )
    low, high = sorted((sign * gap.low + 0.0, sign * gap.high + 0.0))
    figures = (
        f"Sessions {which} scored {_mean(lower)}, against {_mean(higher)} "
        f"({-abs(gap.difference or 0):+.2f}, 95% interval {low:+.2f} to {high:+.2f})."
    )
    return f"{figures} {_confounder_in_words(found.confounder, sign)}" if found.confounder else figures


def _mean(scores: Shares) -> str:
    return f"{scores.mean:.2f} over {counted(scores.sessions, 'session')}"


def _confounder_in_words(confounder: Confounder, sign: int) -> str:
    alike = "about as many calls" if confounder.label is None else f"the same {quoted(confounder.label)}"
    if confounder.difference is None:
        return f"But sessions with {alike} never differ in this, so the two cannot be told apart."
    gap = sign * confounder.difference + 0.0
    return f"But among sessions with {alike} the gap is {gap:+.2f}, so it may come from that."
