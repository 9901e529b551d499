"""A trial's results in words."""

from ..errors import BadInput
from ..hypotheses.hypothesis import Terms
from ..probes.base import Probe
from ..probes.registry import build_probe
from ..stats.rates import percent
from ..text.json_object import Json
from ..text.wording import counted
from .results import Results

STRENGTH = "A rule that a hook gives and the same rule in a file may differ in strength."
_OPENINGS = {"helps": "The rule helps.", "harms": "The rule harms.", "undecided": "Undecided."}


def rate_words(terms: Terms) -> tuple[str, str]:
    try:
        return build_probe(terms.kind, terms.parameters).rate_words()
    except BadInput:  # Its plugin is not installed here.
        return Probe.unit, Probe.hit


def points(difference: float, low: float, high: float) -> str:
    return f"{100 * difference:+.1f} points (95% interval {100 * low:+.1f} to {100 * high:+.1f})"


def call_in_words(terms: Terms, results: Results) -> str:
    shown, (unit, hit) = results.violations, rate_words(terms)
    given, others = shown.with_rule, shown.without
    if given.mean is None or others.mean is None:
        lacking = "with" if others.sessions else "without" if given.sessions else "with or without"
        return f"Undecided: no session {lacking} the rule has ended yet."
    return (
        f"{_OPENINGS[results.call]} The share of {unit} that {hit} was {percent(given.mean)} in "
        f"{counted(given.sessions, 'session')} with it, and {percent(others.mean)} in {others.sessions:,} "
        f"without: {points(shown.difference or 0, shown.low or 0, shown.high or 0)}."
    )


def contrast_in_words(contrast: Json) -> str:
    if contrast["difference"] is None:
        return "not measured"
    return points(contrast["difference"], contrast["low"], contrast["high"])


def what_else_moved(trial: Json) -> list[tuple[str, ...]]:
    """For a described trial, rows of: what, with the rule, without it, the difference and the verdict."""
    names = {
        "chances": f"Sessions with any {trial['unit']}",
        "failures": "Failed calls",
        "tokens": "Tokens per session",
        "score": "Task score",
    }
    return [_beside(name, title, trial["beside"].get(name)) for name, title in names.items()]


def _beside(name: str, title: str, contrast: Json | None) -> tuple[str, ...]:
    if contrast is None or contrast["difference"] is None:
        why = "one arm has none" if contrast else "no session reported it"
        return title, "-", "-", f"not measured: {why}", ""
    means, shown = (contrast[arm]["mean"] for arm in ("with", "without")), contrast["shift"] or "undecided"
    if name == "tokens":
        return title, *(f"{mean:,.0f}" for mean in means), f"{contrast['difference']:+,.0f}", shown
    return title, *map(percent, means), contrast_in_words(contrast), shown


def cautions(terms: Terms, results: Results) -> list[str]:
    """What should be known before the call is acted on."""
    (unit, _), beside = rate_words(terms), results.beside
    shifts = {name: contrast.shift for name, contrast in beside.items()}
    found = {
        f"Fewer sessions have any {unit} with the rule. It may work by making the agent do less.": (
            shifts.get("chances") == "lower"
        ),
        "More calls fail with the rule.": shifts.get("failures") == "higher",
        "Sessions tend to take more tokens with the rule.": shifts.get("tokens") == "higher",
        "Tasks score lower with the rule.": shifts.get("score") == "lower",
        f"No session has had any {unit} yet, so there is nothing to compare.": (
            "chances" in beside and not (beside["chances"].with_rule.mean or beside["chances"].without.mean)
        ),
    }
    return [caution for caution, applies in found.items() if applies]
