"""Matchers in plain words."""

from collections.abc import Iterable, Sequence

from ..text.wording import either
from .matchers import Conditions, Matcher

_MAX_ALTERNATIVES = 3
_ROLES = {
    "read": ("a read", "reads"),
    "search": ("a search", "searches"),
    "probing": ("an inspection command", "inspection commands"),
    "looking": ("a read, search or inspection", "reads, searches and inspections"),
    "mutating": ("a change", "changes"),
    "planning": ("a plan", "plans"),
    "ask": ("a question to the user", "questions to the user"),
    "delegate": ("a task for a subagent", "tasks for subagents"),
    "neutral": ("a neutral call", "neutral calls"),
    "unknown": ("a call of an unknown tool", "calls of unknown tools"),
}
_CHECKS = {
    "tests": ("a test run", "test runs"),
    "build": ("a build", "builds"),
    "lint": ("a lint run", "lint runs"),
    "types": ("a type check", "type checks"),
}
_OUTCOMES: dict[tuple[str, ...], str] = {
    ("ok",): "that succeeded",
    ("failed",): "that failed",
    ("unknown",): "with an unknown outcome",
    ("ok", "unknown"): "that did not fail",
    ("failed", "unknown"): "that did not succeed",
    ("failed", "ok"): "with a known outcome",
}
_HAS: dict[tuple[str, ...], str] = {
    ("ok",): "has passed",
    ("ok", "unknown"): "has run without failing",
    (): "has run",
}


def one(matchers: Sequence[Matcher]) -> str:
    """As in "a read of `migrations`"."""
    return _either(_phrase(each, plural=False) for each in matchers)


def many(matchers: Sequence[Matcher]) -> str:
    """As in "reads of `migrations`"."""
    return _either(_phrase(each, plural=True) for each in matchers)


def the_last(matchers: Sequence[Matcher]) -> str:
    """As in "the last read of `migrations`"."""
    phrases = (_phrase(each, plural=False) for each in matchers)
    return "the last " + _either(phrase.removeprefix("a ").removeprefix("an ") for phrase in phrases)


def has_happened(matchers: Sequence[Matcher]) -> str:
    """As in "`make test` has passed"."""
    outcomes = {_outcomes(each) for each in matchers}
    are_runs = all(each.command or each.check for each in matchers)
    if are_runs and len(outcomes) == 1 and (verb := _HAS.get(outcomes.pop())):
        return f"{one([each.model_copy(update={'outcome': None}) for each in matchers])} {verb}"
    return one(matchers)


def as_done(matchers: Sequence[Matcher]) -> list[Matcher]:
    """Without the condition that the action did not fail, which goes without saying."""
    return [
        each.model_copy(update={"outcome": None}) if _outcomes(each) in _HAS else each for each in matchers
    ]


def code(text: str) -> str:
    return f"`{text.replace('`', chr(39))}`"


def _phrase(matcher: Conditions, *, plural: bool) -> str:
    noun, takes_object = _noun(matcher, plural)
    given = {
        "with": matcher.flag,
        "of" if takes_object else "on": matcher.path,
        "in": matcher.cwd,
        "on branch": matcher.branch,
    }
    words = [noun, *(f"{lead} {_codes(values)}" for lead, values in given.items() if values)]
    if matcher.error:
        words.append(f"that failed with {_codes(matcher.error)}")
    elif outcome := _OUTCOMES.get(_outcomes(matcher)):
        words.append(outcome)
    if matcher.refused:
        words.append(f"that {'were' if plural else 'was'} refused")
    if matcher.exact:
        words.append("with no further arguments")
    if matcher.hidden:
        words.append("whose failure was hidden")
    if matcher.larger_than is not None:
        words.append(f"with a result of over {matcher.larger_than:,} characters")
    if matcher.piped is not None:
        words.append("after a pipe" if matcher.piped else "outside a pipe")
    if isinstance(matcher, Matcher) and matcher.unless:
        words.append(f"(except {_either(_phrase(each, plural=plural) for each in matcher.unless)})")
    return " ".join(words)


def _noun(matcher: Conditions, plural: bool) -> tuple[str, bool]:
    """The noun, and whether a path is what it is "of"."""
    if matcher.turn_end:
        return ("a finished turn", "finished turns")[plural], False
    if matcher.message:
        return f"{('a message', 'messages')[plural]} from the {matcher.message}", False
    if matcher.claim:
        about = "" if matcher.claim == ("*",) else f" about {_codes(matcher.claim)}"
        return ("a claim", "claims")[plural] + about, False
    if matcher.command:
        return ("", "runs of ")[plural] + _codes(matcher.command), False
    if matcher.check:
        return _either(_CHECKS[subject][plural] for subject in matcher.check), False
    if matcher.tool:
        return f"{('a call', 'calls')[plural]} of {_codes(matcher.tool)}", False
    if matcher.edit:
        return ("an edit", "edits")[plural], True
    if matcher.role:
        return _either(_ROLES[role][plural] for role in matcher.role), True
    return (("a command", "commands") if matcher.flag else ("a call", "calls"))[plural], False


def _outcomes(matcher: Conditions) -> tuple[str, ...]:
    return tuple(sorted(set(matcher.outcome or ())))


def _codes(patterns: Sequence[str]) -> str:
    return _either(map(code, patterns))


def _either(phrases: Iterable[str]) -> str:
    *others, last = dict.fromkeys(phrases)
    if len(others) > _MAX_ALTERNATIVES:
        others, last = others[:_MAX_ALTERNATIVES], f"{len(others) + 1 - _MAX_ALTERNATIVES} others"
    return either([*others, last])
