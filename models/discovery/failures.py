"""Failures grouped by cause."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..roles.globs import matches_name
from ..text.json_object import Json
from .causes import BLANK, cause_of, even_families, glob_of, says_little, with_constants
from .explicit_errors import rule_in_error
from .fixes import Fix, fix_for
from .history import Call, sessions_of
from .ordinary import blames_the_surroundings, is_ordinary
from .retries import RETRY_RULE, futile_retries, retry_of
from .troubles import MIN_SESSIONS, Search, Trouble, globs, recurs, share, widest_first
from .wording import code, commonest, how_often, named, quoted, rule_from, what_worked

_MIN_TELLING_WORDS = 5
_ALIKE = ("shell", "mutating")  # All tools of these roles count as one.
_HARNESS_ROLES = ("read", "search", "mutating")  # Their trouble is much the same in every project.


def find_fixed_failures(search: Search) -> None:
    """Those with a fix that worked."""
    for tool, causes in _causes_by_tool(search):
        for cause, calls in (*widest_first(_merged(causes)), *widest_first(causes)):
            _add_fixed(search, tool, cause, search.free(calls))


def find_other_failures(search: Search) -> None:
    for tool, causes in _causes_by_tool(search):
        for cause, calls in (*widest_first(_merged(causes)), *widest_first(causes)):
            for name, own in widest_first(_by_name(calls)) if says_little(cause) else [("", calls)]:
                own = search.free(own)
                if recurs(own) and 2 * sum(map(is_ordinary, own)) < len(own):
                    _add(search, tool, cause, name, own, None)


def _causes_by_tool(search: Search) -> list[tuple[str, dict[str, list[Call]]]]:
    tools: defaultdict[str, defaultdict[str, list[Call]]] = defaultdict(lambda: defaultdict(list))
    for call in search.free(search.failures):
        tools[call.role if call.role in _ALIKE else call.tool][cause_of(call.error or "")].append(call)
    return sorted(tools.items())


def _by_name(calls: Sequence[Call]) -> dict[str, list[Call]]:
    names: defaultdict[str, list[Call]] = defaultdict(list)
    for call in calls:
        names[call.name].append(call)
    return names


def _merged(causes: dict[str, list[Call]]) -> dict[str, list[Call]]:
    return {
        shared: sorted((call for each in variants for call in causes[each]), key=lambda call: call.at)
        for shared, variants in even_families({cause: len(calls) for cause, calls in causes.items()}).items()
    }


def _add_fixed(search: Search, tool: str, cause: str, calls: list[Call]) -> None:
    """If no one fix serves them all, each command may have its own."""
    if not says_little(cause) and (fix := _fix(search, calls)):
        _add(search, tool, cause, "", calls, fix)
        return
    for name, own in widest_first(_by_name(calls)) if tool == "shell" or says_little(cause) else ():
        if (len(own) < len(calls) or says_little(cause)) and (fix := _fix(search, own)):
            _add(search, tool, cause, name, own, fix)


def _fix(search: Search, calls: Sequence[Call]) -> Fix | None:
    if len(sessions_of(calls)) < 2:
        return None
    return fix_for(calls, lambda: search.successes_like(calls))


def _add(search: Search, tool: str, cause: str, name: str, seed: Sequence[Call], fix: Fix | None) -> None:
    matcher: Json = {"tool": globs(call.tool for call in seed)}
    matcher |= {"error": glob_of(cause)} if cause else {"outcome": "failed", "unless": [{"error": "*"}]}
    matcher |= {"command": glob_of(name)} if name and tool == "shell" else {}
    glob = glob_of(cause)
    near = [call for call in search.suspects if not call.ok and matches_name(glob, call.error or "")]
    matchers, calls = search.without_taken([matcher], near)
    if not calls or len(calls) > 2 * len(seed):  # The pattern is too loose to stand for this cause.
        return
    said = _said(cause, calls)
    summary = f"{named(calls)} failed {how_often(calls)}" + _with_error(said, calls)
    trouble = Trouble("failure", f"{tool} {name} {cause}", calls, share(matchers, calls), summary)
    if calls[0].role in _HARNESS_ROLES:
        trouble.weight = 0.5
    elif fix or blames_the_surroundings(calls[0]):
        trouble.weight = 2
    if fix:
        trouble.fix = what_worked(fix)
        trouble.rule = rule_from(fix, calls, said) if fix.deserves_a_rule else None
    elif len(sessions_of(calls)) >= MIN_SESSIONS and (rule := rule_in_error(calls)):
        trouble.rule, trouble.weight = rule, max(trouble.weight, 1)
    elif futile := futile_retries(calls):
        trouble.summary += f" An unchanged retry failed again {how_often(futile)}."
        trouble.rule = RETRY_RULE.format(code(commonest(call.name for call in futile)[0][0]))
    elif 2 * sum(bool((again := retry_of(call)) and again.ok) for call in calls) > len(calls):
        trouble.fix, trouble.weight = "An unchanged retry mostly worked, so the cause comes and goes.", 0.5
    search.add(trouble)


def _said(cause: str, calls: Sequence[Call]) -> str:
    errors = [call.error or "" for call in calls]
    return with_constants(errors) if all(cause_of(each) == cause for each in errors) else cause


def _with_error(said: str, calls: Sequence[Call]) -> str:
    """Where the blanks leave too little to go by, the shortest error stands for them all."""
    if said.endswith(BLANK) and len(re.findall(r"[^\W\d_]{2,}", said)) < _MIN_TELLING_WORDS:
        shortest = min(sorted(call.error or "" for call in calls), key=len)
        return f" with errors like {quoted(shortest)}."
    return f" with {quoted(said)}." if said else "."
