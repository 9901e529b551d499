"""What a check's own output says about its result."""

import re

from ..text.lazy_pattern import lazy_pattern

# Runners print their summary last. The start is kept too, for compilers, which stop at the first error.
_HEAD_CHARS = 4_000
_TAIL_CHARS = 16_000
_MAX_LINE_CHARS = 300

_COLOUR = lazy_pattern(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
_SOME = r"[1-9]\d{0,8}"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy_pattern("|".join(f"(?:{pattern})" for pattern in patterns))


# Both are matched at the start of a line, so a test's name or a log message does not count.
_FAILED = _any_of(
    rf"(?:=+ )?(?:\d+ \w+, )*{_SOME} (?:failed|errors?)\b",  # pytest, Playwright, pyright
    r"(?:--- )?FAIL(?:ED|URES?)?(?:$|[:!\s])",  # go, unittest, Jest, PHPUnit, Gradle
    rf"(?:Tests?|Test Suites|Test Files):?\s+(?:\d+ \w+, )*{_SOME} failed",  # Jest, Vitest
    rf"{_SOME} (?:failing|fail)$|[#\u2139] fail {_SOME}$|not ok \d",  # Mocha, Bun, node, TAP
    r"test result: FAILED|error(?:\[E\d+\]|: could not compile|: test failed)",  # cargo
    rf"(?:Executed )?\d+ (?:examples?|tests?|runs?), (?:\d+ assertions, |with )?{_SOME} failures?",
    rf"\d+ runs?, \d+ assertions, 0 failures, {_SOME} errors?",  # Minitest
    r"(?:\[\w+\] |\*\* )?(?:BUILD|Build|TEST) FAIL(?:ED|URE)|Failed! +- Failed:|Failed to compile",
    rf"\d+% tests passed, {_SOME} tests? failed",  # CTest
    rf"Found {_SOME} errors?(?:\.| in .*)?$",  # ruff, mypy, tsc
    rf"Found \d+ errors? \(\d+ fixed, {_SOME} remaining",
    rf"✖ \d+ problems? \({_SOME} errors?|{_SOME} issues?[:.]$",  # ESLint, golangci-lint
    rf"\d+ files? inspected, {_SOME} offenses?",  # RuboCop
    r"\S+(?::\d+|\(\d+,\d+\))(?::| -) (?:fatal )?error\b|\S+\.go:\d+:\d+: ",  # compilers
    r"g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |ninja: build stopped|panic: ",
)
_PASSED = _any_of(
    rf"(?:=+ )?{_SOME} passed(?:, \d+ \w+)*(?: in [\d.]+ ?s| \([\d.]+m?s?\)|$)",  # pytest, Playwright
    r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$|OK(?: \(.*\))?$",  # go, unittest, PHPUnit
    rf"Tests:?\s+(?:\d+ \w+, )*{_SOME} passed",  # Jest, Vitest
    rf"{_SOME} passing\b|0 fail$|[#\u2139] fail 0$",  # Mocha, Bun, node
    rf"test result: ok\. {_SOME} passed",  # cargo
    rf"(?:Executed )?{_SOME} (?:examples?|tests?|runs?), (?:\d+ assertions, |with )?0 failures",
    r"(?:\[\w+\] |\*\* )?(?:BUILD|TEST) SUCCE(?:SS|EDED)|Build (?:succeeded|complete!)|Passed! +- Failed:",
    r"100% tests passed|All tests passed|(?:✓ )?(?:built in \d|Compiled successfully)",
    r"All checks passed!|Success: no issues found|0 errors, \d+ warnings|0 issues\.$|No issues found",
    r"Found 0 errors|Found \d+ errors? \(\d+ fixed, 0 remaining|\d+ files? inspected, no offenses",
)
# cargo prints it after a build, but also before the tests start.
_CARGO_FINISHED = lazy_pattern(r"Finished (?!`?test).*target\(s\) in ")


def output_verdict(output: str) -> bool | None:
    """False if any known runner reports a failure, True if one reports success, and otherwise None."""
    if len(output) > _HEAD_CHARS + _TAIL_CHARS:
        output = output[:_HEAD_CHARS].rpartition("\n")[0] + "\n" + output[-_TAIL_CHARS:].partition("\n")[2]
    verdict = None
    for raw in _COLOUR.sub("", output).splitlines():
        line = raw.strip()[:_MAX_LINE_CHARS]
        if _FAILED.match(line):
            return False
        if _PASSED.match(line) or _CARGO_FINISHED.match(line):
            verdict = True
    return verdict
