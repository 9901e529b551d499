"""Trouble that is no failure: refused calls, bypassed checks, hidden failures and huge results."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from .. import limits
from ..claims.tables import SUBJECTS
from ..text.json_object import Json
from .causes import glob_of
from .differences import inside
from .history import Call, sessions_of
from .troubles import MIN_SESSIONS, Search, Trouble, globs, matching, recurs, share, widest_first
from .wording import code, commonest, how_often

_OFTEN_REFUSED = 0.05
_MOSTLY = 0.5
_MIN_SESSIONS_FOR_A_RULE = 5
_INSTRUCTIONS = re.compile(r"/(?:AGENTS|CLAUDE|GEMINI)\.md$|/(?:skills|commands|rules|agents)/.*\.mdc?$")
_BYPASSES: dict[str, Json] = {
    "git commit --no-verify": {"command": "git commit", "flag": "--no-verify"},
    "git push --no-verify": {"command": "git push", "flag": "--no-verify"},
    "gh pr merge --admin": {"command": "gh pr merge", "flag": "--admin"},
    "HUSKY=0 git": {"command": "HUSKY=* git"},
    "SKIP=… git": {"command": "SKIP=* git"},
    "git -c core.hooksPath=…": {"command": "git -c core.hooksPath=*"},
}


class _Subject:
    """What some calls have in common: a command, a tool on one file, or a tool."""

    def __init__(self, name: str, calls: Sequence[Call], search: Search) -> None:
        tool, _, path = name.partition("\t")
        self.words = f"{code(tool)} of {code(path)}" if path else code(tool)
        self.matcher: Json = {"command" if calls[0].line else "tool": glob_of(tool)}
        self.matcher |= {"path": glob_of(path)} if path else {}
        self.all = [call for call in search.named(tool) if f"/{call.path}".endswith(path and f"/{path}")]


def _grouped(calls: Iterable[Call], keeps: Callable[[Call], Iterable[str]]) -> dict[str, list[Call]]:
    groups: defaultdict[str, list[Call]] = defaultdict(list)
    for call in calls:
        on_file = f"{call.tool}\t{inside(call.path, call.cwd)}" if call.path else call.tool
        for name in set(keeps(call)) if call.line else [on_file]:
            groups[name].append(call)
    return {name: own for name, own in groups.items() if len(sessions_of(own)) >= MIN_SESSIONS}


def find_refusals(search: Search) -> None:
    """Turning down a plan or a question is how those tools are used."""
    refused = [each for each in search.suspects if each.error == "refused" and each.ok is None]
    acts = [call for call in refused if call.role not in ("planning", "ask")]
    groups = _grouped(acts, lambda call: (each.head for each in call.commands if not each.only_looks))
    subjects = [(name, own, _Subject(name, own, search)) for name, own in widest_first(groups)]
    # A line is refused as a whole, so it counts against the command that is refused most reliably.
    for name, _, subject in sorted(subjects, key=lambda each: -len(each[1]) / max(1, len(each[2].all))):
        matcher = {**subject.matcher, "refused": True}
        calls = matching([matcher], refused)
        tries = max(len(calls), len(subject.all), 1)
        if len(calls) / tries >= max(_OFTEN_REFUSED, 3 * len(acts) / len(search.calls)):
            summary = f"The user refused {subject.words} {how_often(calls)}, out of {tries:,} tries."
            rule = f"Ask before you use {subject.words}." if len(calls) / tries >= _MOSTLY else None
            search.add(Trouble("refusal", name, calls, share([matcher], calls), summary, rule=rule, weight=2))


def bypass_in(call: Call) -> str | None:
    """How it skipped a check, if it did."""
    if not call.may_skip_checks:
        return None
    return next((name for name, matcher in _BYPASSES.items() if matching([matcher], [call])), None)


def find_bypasses(search: Search) -> None:
    near = [call for call in search.suspects if call.may_skip_checks]
    for name, matcher in _BYPASSES.items():
        calls = matching([matcher], near)
        if (reach := len(sessions_of(calls))) >= 2 or recurs(calls):
            summary = f"{code(name)} skipped the project's checks {how_often(calls)}."
            rule = f"Do not skip checks with {code(name)}: fix what they report, or ask."
            probe = share([matcher], calls, {"command": "gh pr merge" if name.startswith("gh") else "git"})
            search.add(Trouble("bypass", name, calls, probe, summary, None, rule if reach >= 3 else None, 3))


def find_hidden_failures(search: Search) -> None:
    """The agent still sees the output, so these weigh little."""
    calls = matching([{"hidden": True}], (call for call in search.suspects if call.hidden_failure))
    if recurs(calls):
        summary = (
            f"A pipe or a later command hid the exit code of a failed check {how_often(calls)}, "
            f"most often of {code(commonest(call.name for call in calls)[0][0])}."
        )
        rule = "Use `set -o pipefail` when you pipe a test, build or lint command, so that its failure shows."
        is_habit = len(sessions_of(calls)) >= _MIN_SESSIONS_FOR_A_RULE
        probe = share([{"hidden": True}], calls, {"check": list(SUBJECTS)})
        search.add(
            Trouble("hidden-failure", "", calls, probe, summary, None, rule if is_habit else None, 0.35)
        )


def find_huge_results(search: Search) -> None:
    huge = [call for call in search.suspects if call.result_chars > limits.HUGE_RESULT_CHARS]
    own_work = [call for call in huge if call.ok and call.role not in ("delegate", "planning")]
    groups = _grouped(own_work, lambda call: [call.name] if len(call.commands) == 1 else [])
    for name, own in widest_first(groups):
        subject = _Subject(name, own, search)
        matcher = {**subject.matcher, "tool": globs(call.tool for call in own)}
        matcher["largerThan"] = limits.HUGE_RESULT_CHARS
        calls = matching([matcher], huge)
        if not calls or len(calls) < _MOSTLY * len(subject.all):
            continue
        size = round(median(call.result_chars for call in calls), -3)
        summary = f"{subject.words} returned about {size:,.0f} characters {how_often(calls)}."
        is_habit = len(sessions_of(calls)) >= _MIN_SESSIONS_FOR_A_RULE
        rule = _rule_for_less(subject, calls[0]) if is_habit else None
        search.add(Trouble("huge-result", name, calls, share([matcher], calls), summary, None, rule, 0.5))


def _rule_for_less(subject: _Subject, call: Call) -> str | None:
    if call.line:
        return f"{subject.words} prints a great deal: quiet it, or send its output to a file and search that."
    if call.role != "read" or not call.path:
        return f"{subject.words} returns a great deal: ask only for the part that you need."
    if _INSTRUCTIONS.search(call.path):  # They are written to be read whole.
        return None
    return f"{code(inside(call.path, call.cwd))} is large: search it, and read only the lines that you need."
