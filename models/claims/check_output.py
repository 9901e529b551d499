"""What a command's output says about checks: the runners' own summaries, and an echoed exit status."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..text.lazy_pattern import lazy_pattern

# Runners print their summary last. The start is kept too, for compilers, which stop at the first error.
_HEAD_CHARS = 4_000
_TAIL_CHARS = 16_000
_MAX_LINE_CHARS = 300
_LOG_ENDINGS = (".output", ".out", ".log", ".txt")
# Every summary holds one of these. A hook compiles no pattern for output that has none.
_STEMS = (
    *("pass", "fail", "ok", "err", "succe", "test", "issue", "offens", "problem", "example", "deselected"),
    *("built in", "complete!", "finished", "***", "stopped", "panic", ".go:", "exit", "rc", "status"),
)
# Hook managers name themselves, and task runners echo the script that they start.
_HOOK_SIGNS = ("husky", "lint-staged", "lefthook", "pre-commit", "pre-push", "staged files", "\n$ ", "\n> ")

_COLOUR = lazy_pattern(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
# What stands before a runner's line: a file viewer's line number, then a task runner's tag.
_PREFIX = r"(?:\d+[\t→]\s*)?(?:(?:[\w@/.-]+[: ][a-z][\w:-]*:|\[[\w:-]+\])\s+)?"
_SOME = r"[1-9]\d{0,8}"
_COUNTS = r"(?:\d+ \w+, )*"
_EXAMPLES = r"(?:doctests?|propert(?:y|ies)|examples?|tests?|runs?|assertions?)"

# By subject and result, in the order tried. "any" is for lines that several kinds of check print.
# All are matched at the start of a line, so a test's name or a log message does not count.
_SUMMARIES: dict[str, tuple[str, ...]] = {
    "tests_failed": (
        rf"(?:=+ )?{_COUNTS}{_SOME} (?:failed(?:,| in | \(|$)|errors? in [\d.]+s)",  # pytest, Playwright
        r"--- FAIL: |FAIL$|FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])",  # go
        r"FAILED \((?:failures|errors)=",  # unittest
        rf"(?:Tests?|Test Suites|Test Files):?\s+{_COUNTS}{_SOME} failed",  # Jest, Vitest
        rf"{_SOME} (?:failing|fail)$|[#\u2139] fail {_SOME}$|not ok \d",  # Mocha, Bun, node, TAP
        r"test result: FAILED|error: test failed",  # cargo
        rf"(?:Executed )?(?:\d+ {_EXAMPLES}, )+(?:with )?{_SOME} failures?",  # ExUnit, RSpec, XCTest
        rf"(?:\d+ {_EXAMPLES}, )+0 failures, {_SOME} (?:errors?|invalid)",  # Minitest, ExUnit
        rf"Tests run: \d+, Failures: (?:{_SOME}|0, Errors: {_SOME})",  # Maven
        rf"Failed! +- Failed:|\*\* TEST FAILED|\d+% tests passed, {_SOME} tests? failed",  # .NET, CTest
    ),
    "tests_empty": (
        r"(?:=+ )?(?:no tests ran|\d+ deselected) in [\d.]+s|Ran 0 tests|NO TESTS RAN",  # pytest, unittest
        r"(?:ok|\?)\s+\S+\s.*\[no test(?:s to run| files)\]|testing: warning: no tests to run",  # go
        r"test result: ok\. 0 passed|No tests (?:found|to run|were found)|No test files found",
        r"0 pass(?:ing\b|$)|[#\u2139] pass 0$|0 (?:examples|tests), 0 failures",  # Bun, node, RSpec
        r"Tests run: 0,|Tests are skipped",  # Maven
    ),
    "tests_passed": (
        rf"(?:=+ )?{_SOME} passed(?:, \d+ \w+)*(?: in [\d.]+ ?s| \([\d.]+m?s?\)|$)",  # pytest, Playwright
        r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))",  # go
        rf"Tests:?\s+{_COUNTS}{_SOME} passed|{_SOME} passing\b",  # Jest, Vitest, Mocha
        rf"test result: ok\. {_SOME} passed|Result: {_SOME} passed \(",  # cargo, newer ExUnit
        rf"(?:Executed )?(?:\d+ {_EXAMPLES}, )+(?:with )?0 failures",
        rf"Tests run: {_SOME}, Failures: 0, Errors: 0, Skipped: \d+$",  # Maven's total, not one class's
        rf"Passed! +- Failed:|\*\* TEST SUCCEEDED|100% tests passed|OK \({_SOME} tests?",
    ),
    "tests_unfailed": (r"0 fail$|[#\u2139] fail 0$",),  # Bun and node print it after no test too.
    "lint_failed": (
        rf"✖ \d+ problems? \({_SOME} errors?|{_SOME} issues?[:.]$",  # ESLint, golangci-lint
        rf"\d+ files? inspected, {_SOME} offenses?",  # RuboCop
        rf"Found \d+ errors? \(\d+ fixed, {_SOME} remaining",  # ruff
    ),
    "lint_passed": (
        r"All checks passed!|0 issues\.$|\d+ files? inspected, no offenses",
        r"Found \d+ errors? \(\d+ fixed, 0 remaining",
    ),
    "types_failed": (
        rf"Found {_SOME} errors? in \d+ files? \(|{_SOME} errors?, \d+ warnings?, ",  # mypy, pyright
    ),
    "types_passed": (r"Success: no issues found|0 errors, \d+ warnings?, ",),
    "build_failed": (r"error: could not compile|Failed to compile|ninja: build stopped",),
    "build_passed": (
        r"Build (?:succeeded|complete!)|\*\* BUILD SUCCEEDED|(?:✓ )?(?:built in \d|Compiled successfully)",
        r"Finished (?!`?test).*target\(s\) in ",  # cargo prints the `test` profile before the tests start.
    ),
    "any_failed": (
        rf"(?:=+ )?{_COUNTS}{_SOME} (?:failed|errors?)\b|FAIL(?:ED|URES?)?(?:$|[:!\s])",
        rf"(?:\*\* )?(?:BUILD|Build) FAIL(?:ED|URE)|Found {_SOME} errors?(?:\.| in .*)?$",
        r"error\[E\d+\]|\S+(?::\d+|\(\d+,\d+\))(?::| -) (?:fatal )?error\b|\S+\.go:\d+:\d+: ",  # compilers
        r"g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |panic: |ERROR task failed|ERROR +run failed",
        r'error: script "\S+" exited with code|\S.{11,}+(?<=\.{5}Failed)',  # Bun, pre-commit
    ),
    "any_passed": (
        r"BUILD SUCCESS|\W{0,3}All tests passed|0 errors, \d+ warnings|No issues found|Found 0 errors",
        r"Tasks: +(?P<done>\d+) successful, (?P=done) total",  # Turborepo
        r"\S.{11,}+(?<=\.{5}Passed)",  # pre-commit
    ),
    "any_unfailed": (r"PASS$|OK(?: \(.*\))?$",),
    "exit_status": (
        r"(?i:(?:[\w-]+[ _]){0,2}?(?:exit(?:[ _]?(?:code|status))?|rc|status(?==))[:= ]+\d{1,3})$",
    ),
}
_SUMMARY = lazy_pattern(
    _PREFIX + "(?:" + "|".join(f"(?P<{name}>{'|'.join(lines)})" for name, lines in _SUMMARIES.items()) + ")"
)
_ONLY_ERRORS = lazy_pattern(rf"{_SOME} errors?")  # Bun counts errors outside tests after its "0 fail".
_WORST_FIRST = ("failed", "passed", "empty")


def may_show_checks(args: Mapping[str, object], task: object) -> bool:
    """Whether a call's output is worth reading: a command's, a task's, or a log file."""
    return bool(task or args.get("command")) or str(args.get("file_path")).endswith(_LOG_ENDINGS)


def reported_in(output: str) -> dict[str, str]:
    """The value of a call's `reported`: for each subject, the worst result that a line gives."""
    is_cut = len(output) > _HEAD_CHARS + _TAIL_CHARS
    if is_cut:
        output = output[:_HEAD_CHARS].rpartition("\n")[0] + "\n" + output[-_TAIL_CHARS:].partition("\n")[2]
    said: dict[str, set[str]] = {}
    statuses: list[str] = []
    previous = ""
    for match in _summaries(output):
        subject, result = (match.lastgroup or "").split("_")
        if subject == "exit":
            statuses.append(match[0])
        elif previous == "unfailed" and _ONLY_ERRORS.fullmatch(match.string):
            said.setdefault("tests", set()).add("failed")
        elif result != "unfailed" or previous != "empty":
            said.setdefault(subject, set()).add("passed" if result == "unfailed" else result)
        previous = result
    reported = {subject: min(results, key=_WORST_FIRST.index) for subject, results in said.items()}
    if is_cut and reported.get("tests") == "empty":  # The tests may be in the part that was not read.
        del reported["tests"]
    lowered = f"\n{output.lower()}"
    if any(sign in lowered for sign in _HOOK_SIGNS):  # It is kept only for a commit or a push.
        reported["hook"] = "empty"
    return reported | _echoed_status(statuses, output)


def verdict_of(reported: Mapping[str, str]) -> bool | None:
    """False if any runner reports a failure, True if one reports success, and otherwise None."""
    results = {result for subject, result in reported.items() if subject not in ("exit", "hook")}
    if "failed" in results:
        return False
    return True if results == {"passed"} else None


def _summaries(output: str) -> "list[re.Match[str]]":
    lowered = output.lower()
    if not any(stem in lowered for stem in _STEMS):
        return []
    lines = (_COLOUR.sub("", output) if "\x1b" in output else output).splitlines()
    return [match for line in lines if (match := _summary_in(line.strip()[:_MAX_LINE_CHARS]))]


@lru_cache(maxsize=16_384)  # A check that is run again prints most of its lines again.
def _summary_in(line: str) -> "re.Match[str] | None":
    return _SUMMARY.match(line)


def _echoed_status(labelled: list[str], output: str) -> dict[str, str]:
    """`echo "exit: $?"`, or a bare `echo $?` on the last line. Of several, none is known to be a check's."""
    last_line = output.rstrip().rpartition("\n")[2]
    if len(labelled) == 1:
        line = labelled[0]
    elif not labelled and last_line.isdigit() and len(last_line) <= 3:
        line = last_line
    else:
        return {}
    status = line[len(line.rstrip("0123456789")) :]
    return {"exit": "failed" if status.strip("0") else "passed"}
