"""One path that session after session looks for and does not find. Here the path is the point."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import median

from ..roles.globs import matches_path
from ..roles.paths import resolve
from ..text.json_object import Json
from .causes import BLANK, cause_of, glob_of
from .differences import inside
from .fixes import Fix, fix_for
from .history import Call, sessions_of
from .ordinary import is_ordinary
from .troubles import MIN_SESSIONS, Search, Trouble, globs, recurs, share, widest_first
from .wording import code, commonest, how_often, named, rule_from, what_worked

_MISSING = re.compile(r"(?i)no such file|(?:file|path|directory) (?:does not exist|not found)|ENOENT")
_WORD = re.compile(r"[^\s'\"`:,()]+")
_LOOKS_LIKE_A_PATH = re.compile(r"/|\w\.\w|^\.\w")
_MIN_SESSIONS_WITHOUT_A_FIX = 5
_STANDS_OUT = 3  # Times the sessions of the median missing path.


def find_missing_paths(search: Search) -> None:
    sought = {call: path for call in search.failures if (path := _missing_path(call))}
    groups: defaultdict[str, list[Call]] = defaultdict(list)
    for call, path in sought.items():
        groups["/".join(path.split("/")[-2:])].append(call)
    reach = [len(sessions_of(calls)) for calls in groups.values()]
    usual = median(reach) if len(reach) > _STANDS_OUT else 0
    mentions = {call: f"{call.path} {call.error}".lower() for call in search.failures}
    for tail, own in widest_first(groups):
        if len(sessions_of(search.free(own))) < MIN_SESSIONS:
            continue
        glob, name = glob_of(tail), tail.lower()
        within = [call for call, path in sought.items() if tail in path and matches_path(glob, path)]
        near = [call for call, said in mentions.items() if name in said]  # Matching them all is slow.
        matchers, calls = search.without_taken(_matchers(tail, within), near)
        if not calls or _exists(tail, calls, search):
            continue
        fix = fix_for(own, partial(search.successes_like, own))
        if fix or len(sessions_of(calls)) >= _STANDS_OUT * usual:
            path = commonest(sought[call] for call in own)[0][0]
            search.add(_trouble(tail, path, calls, share(matchers, calls), fix))


def find_guessed_paths(search: Search) -> None:
    """The rest, where the path is another one each time."""
    guesses = [call for call in search.free(search.failures) if _missing_path(call)]
    matcher = {"tool": globs(call.tool for call in guesses), "error": globs(map(_opening, guesses))}
    matchers, calls = search.without_taken([matcher], search.failures) if recurs(guesses) else ([], [])
    if calls:
        paths = commonest(path for call in calls if (path := _missing_path(call)))
        which = code(paths[0][0]) if len(paths) == 1 else f"{len(paths):,} different paths"
        summary = f"{named(calls)} failed {how_often(calls)} on {which} that did not exist."
        search.add(Trouble("missing-path", "", calls, share(matchers, calls), summary, weight=0.5))


def _opening(call: Call) -> str:
    return cause_of(call.error or "").partition(". ")[0].rstrip(f".{BLANK}") + BLANK


def _missing_path(call: Call) -> str | None:
    if not _MISSING.search(call.error or "") or "spawn" in (call.error or "") or is_ordinary(call):
        return None
    if not call.line:
        return inside(call.path, call.cwd) if call.path else None
    words = (word for word in _WORD.findall(call.error or "") if _LOOKS_LIKE_A_PATH.search(word))
    word = next((each for each in words if each.removeprefix("./") in call.line), None)
    return word and inside(resolve(word, call.cwd), call.cwd)


def _matchers(tail: str, calls: Sequence[Call]) -> list[Json]:
    """A file tool has the path among its arguments, and a command in its error."""
    matchers: list[Json] = []
    if tools := [call for call in calls if not call.line]:
        errors = globs(map(_opening, tools))
        matchers.append({"tool": globs(call.tool for call in tools), "path": glob_of(tail), "error": errors})
    halves = [(call.error or "").partition(tail) for call in calls if call.line]
    if lines := [f"{cause_of(a)}{BLANK}{tail}{BLANK}{cause_of(b)}" for a, found, b in halves if found]:
        matchers.append({"tool": globs(call.tool for call in calls if call.line), "error": globs(lines)})
    return matchers


def _exists(tail: str, calls: Sequence[Call], search: Search) -> bool:
    """Whether a file tool has used it since it was first missed. Then it was only not there yet."""
    projects, sought = {call.project for call in calls}, {inside(call.path, call.cwd) for call in calls}
    return any(
        call.ok and call.at >= calls[0].at and call.project in projects and call.role != "search"
        for call in search.calls
        if call.path.endswith(tail) and inside(call.path, call.cwd) in sought | {tail}
    )


def _trouble(tail: str, path: str, calls: Sequence[Call], probe: Json, fix: Fix | None) -> Trouble:
    summary = f"{code(path)} was looked for {how_often(calls)}, and was not there."
    trouble = Trouble("missing-path", tail, calls, probe, summary, weight=2)
    if fix and fix.change.kind != "tool":
        trouble.fix = what_worked(fix)
        if not fix.deserves_a_rule:
            return trouble
        if fix.change.kind == "path":
            trouble.rule = f"Use {code(fix.change.right)}, not {code(path)}, which does not exist."
        else:
            trouble.rule = rule_from(fix, calls, cause_of(calls[-1].error or ""))
    elif len(sessions_of(calls)) >= _MIN_SESSIONS_WITHOUT_A_FIX:
        trouble.rule = f"There is no {code(path)}; do not look for it."
    return trouble
