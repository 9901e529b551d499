"""The lint rules that new code breaks in session after session. One red run is ordinary; this is not."""

import re
from collections import defaultdict

from .. import limits
from .causes import BLANK
from .history import Call, sessions_of
from .troubles import MIN_SESSIONS, Search, Trouble, globs, share, widest_first
from .wording import code, how_often, named

_RULE = re.compile(
    r"\S+:\d+(?::\d+)?: .* \((?P<go>[a-z][a-z\d_]+)\)$"
    r"|\S+:\d+:\d+: (?P<python>[A-Z]{1,4}\d{3,4}):? "
    r"|\d+:\d+ +error .*  (?P<eslint>[@a-z][\w@/-]+)$"
    r"|\S+:\d+:\d+ (?P<biome>lint/[\w/]+)"
)
_COMPILERS = ("typecheck", "compile")
_MOST_NAMED = 4
_MIN_SESSIONS_FOR_A_RULE = 5


def find_lint_rules(search: Search) -> None:
    broken: defaultdict[str, list[Call]] = defaultdict(list)
    for call in search.free(search.failures):
        if (found := _RULE.match(call.error or "")) and (
            rule := found[found.lastindex or 0]
        ) not in _COMPILERS:
            broken[rule].append(call)
    reach = {rule: len(sessions_of(calls)) for rule, calls in widest_first(broken)}
    rules = [rule for rule in reach if reach[rule] >= MIN_SESSIONS][: limits.MAX_PATTERNS]
    if not rules:
        return
    errors = globs(_line_for(rule, broken[rule][0].error or "") for rule in rules)
    matchers, calls = search.without_taken([{"error": errors}], search.failures)
    if not calls:
        return
    worst = ", ".join(f"{code(rule)} ({reach[rule]:,} sessions)" for rule in rules[:_MOST_NAMED])
    summary = f"{named(calls)} failed {how_often(calls)} on the same few lint rules, above all {worst}."
    habitual = [code(rule) for rule in rules[:_MOST_NAMED] if reach[rule] >= _MIN_SESSIONS_FOR_A_RULE]
    draft = f"As you write code, keep to the lint rules that fail most here: {', '.join(habitual)}."
    search.add(Trouble("lint", "", calls, share(matchers, calls), summary, rule=draft if habitual else None))


def _line_for(rule: str, example: str) -> str:
    if example.endswith(f"({rule})"):
        return f"{BLANK} ({rule})"
    return f"{BLANK} {rule}" if example.endswith(rule) else f"{BLANK}:{BLANK} {rule}{BLANK}"
