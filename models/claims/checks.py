"""The checks that a shell line runs, and what its exit code can say about each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ..shell import Part, parse
from .runners import Run, run_of
from .tables import Subject

if TYPE_CHECKING:  # The small client has no pydantic.
    from ..events import ToolCall

# These print a verdict per package, so a selection of their lines cannot show success.
_REPORTS_IN_PIECES = frozenset({"go", "cargo", "dotnet", "mvn", "gradle", "make"})
_NEVER_FAIL = frozenset({"tail", "head", "tee", "cat"})
_GIT_HOOKS = re.compile(r"\bgit (?:-[Cc] \S+ )*(?:commit|push)\b(?![^;&|]* --no-verify)")


@dataclass(frozen=True, slots=True)
class Check:
    subject: Subject
    masked: bool = False
    """The line can exit with 0 although this check failed."""
    last: bool = True
    """Nothing after it can fail, so a failed line means that this check did not succeed."""
    output_shows_success: bool = True
    """False when output that reads as a success may be another check's, or only a part of it."""
    output_shows_failure: bool = True
    shown_whole: bool = True
    """False when a filter passes on only some of its lines, which then cannot show success."""
    echoed: Literal["own", "pipeline"] | None = None
    """Whose exit status an `echo` right after it would print."""
    gates: tuple[Subject, ...] = ()
    """The checks that run only if this one succeeds."""
    needs_summary: bool = False
    """It can succeed without running a test."""
    part: int = 0
    """Its place among the line's parts."""


def checks_in(command: str) -> tuple[Check, ...]:
    """The test runs, builds, linters and type checkers in a shell line, in order."""
    parts = parse(command)
    return checks_among(parts, [run_by(part) for part in parts])


def checks_among(parts: Sequence[Part], runs: Sequence[Run]) -> tuple[Check, ...]:
    """`runs` has one for each part."""
    found: list[tuple[int, Subject]] = [
        (index, subject) for index, run in enumerate(runs) for subject in run.subjects
    ]
    if not found:
        return ()
    alone = len({subject for _, subject in found}) == 1
    fates = _fates(parts)
    return tuple(
        Check(
            subject,
            masked=fates[index][0],
            last=fates[index][1] and subject == found[-1][1],
            output_shows_success=subject == found[-1][1] and not _cut_short(parts, index),
            output_shows_failure=alone,
            shown_whole=not _cut_short(parts, index),
            echoed=_echoed(parts, index),
            gates=tuple(other for at, other in found if other != subject and _gates(parts, index, at)),
            needs_summary=subject == "tests" and runs[index].may_run_nothing,
            part=index,
        )
        for index, subject in found
    )


def check_outcome(call: "ToolCall", check: Check) -> bool | None:
    """Whether the check succeeded. None when neither the exit code nor the output settles it."""
    reported = call.reported or {}
    own = reported.get(check.subject)
    if call.background or (own == "empty" and call.ok is not False):
        return None
    if check.needs_summary and own is None and call.ok is not False:
        return None
    if call.ok is not None and not check.masked and (call.ok or check.last):
        # In `lint && test`, the tests did not fail if they never started.
        stopped_before = not call.ok and not check.output_shows_failure and reported and own != "failed"
        return None if stopped_before else call.ok
    status = reported.get("exit") if check.echoed and call.ok else None
    if status == "failed" or (status and check.echoed == "own"):
        return status == "passed"
    if own == "failed":
        return False
    if any(subject in reported for subject in check.gates):
        return True
    if own == "passed":
        return True if check.shown_whole and reported.get("any") != "failed" else None
    settles = check.output_shows_success if call.output_ok else check.output_shows_failure
    return call.output_ok if settles else None


def runs_git_hooks(command: str) -> bool:
    return _GIT_HOOKS.search(command) is not None


def run_by(part: Part) -> Run:
    return run_of((part.program, *part.arguments))


def _fates(parts: Sequence[Part]) -> list[tuple[bool, bool]]:
    """For each part: is its failure hidden, and does the line's failure point at it? Read from the end."""
    options = _options(parts)
    fates: list[tuple[bool, bool]] = []
    hidden, last = False, True  # Both are about the pipeline being read.
    rest_hides = False
    for index in reversed(range(len(parts))):
        operator = parts[index].operator
        errexit, pipefail = options[index]
        following = parts[index + 1] if index + 1 < len(parts) else None
        if operator == "|":
            fates.append((fates[-1][0] or not pipefail if fates else True, last))
            continue
        if operator == "&":
            hidden = rest_hides = True
        elif following is None:
            hidden = rest_hides = False
        elif operator == "&&":
            hidden = rest_hides
            last = last and following.program in ("echo", "printf", "true", "cd", "popd")
        elif operator == "||":
            hidden = following.program not in ("exit", "false") or following.arguments == ("0",)
            rest_hides = rest_hides or hidden
        else:
            # `set -e` stops at a failed command, but not at one in the middle of an `&&` list.
            hidden, rest_hides, last = not errexit, True, False
        maybe_skipped = index > 0 and parts[index - 1].operator == "||"
        fates.append((hidden or maybe_skipped, last))
    return fates[::-1]


def _options(parts: Sequence[Part]) -> list[tuple[bool, bool]]:
    """Whether `set -e` and `set -o pipefail` hold at each part."""
    errexit = pipefail = False
    options: list[tuple[bool, bool]] = []
    for part in parts:
        switch_on = False
        for word in part.arguments if part.program == "set" else ():
            if word.startswith(("-", "+")):
                switch_on = word[0] == "-"
            if word == "pipefail":
                pipefail = switch_on
            elif word == "errexit" or (word.startswith(("-", "+")) and "e" in word):
                errexit = switch_on
        options.append((errexit, pipefail))
    return options


def _echoed(parts: Sequence[Part], index: int) -> Literal["own", "pipeline"] | None:
    """An echo's words are not logged, so only its place tells whose status it printed."""
    end = index
    while parts[end].operator == "|" and end + 1 < len(parts) and parts[end + 1].name in _NEVER_FAIL:
        end += 1
    after = [part.name for part in parts[end + 1 :]]
    if parts[end].operator != ";" or after[:1] not in (["echo"], ["printf"]):
        return None
    if not _NEVER_FAIL.union(("echo", "printf", "exit")).issuperset(after):
        return None
    return "own" if end == index else "pipeline"


def _gates(parts: Sequence[Part], index: int, later: int) -> bool:
    return index < later and all(part.operator == "&&" for part in parts[index:later])


def _cut_short(parts: Sequence[Part], index: int) -> bool:
    if parts[index].name not in _REPORTS_IN_PIECES:
        return False
    while index + 1 < len(parts) and parts[index].operator == "|":
        index += 1
        if parts[index].name in ("head", "grep", "rg"):
            return True
    return False
