"""The little that is kept of a call's output. A hook loads this, so it imports little."""

import re

from ..models import limits
from ..models.shell.secrets import excerpt
from ..models.text.lazy_pattern import lazy_pattern

_SCANNED_CHARS = 20_000  # Of each end: compilers stop at their first error, and test runners sum up last.
_MATCHED_CHARS = 400


def _any_of(*patterns: str) -> re.Pattern[str]:
    return lazy_pattern("|".join(f"(?:{pattern})" for pattern in patterns))


_COLOUR = lazy_pattern(r"\x1b\[[0-9;?]*[A-Za-z]")
_TASK_PREFIX = _any_of(
    r"\[[a-z][\w:.-]{0,40}\] ",  # mise, concurrently
    r"@?[\w./-]{1,60}:[a-z][\w:-]{0,40}: ",  # Turborepo, Lerna
    r"@[\w./-]{1,60} [a-z][\w:-]{0,40}: ",  # Bun's workspaces
    r"[\w.-]{1,60}-\d +\| ",  # Docker Compose
)
_SAYS_NOTHING = _any_of(
    r"(?i:[\W_]*+(?:errors?|failures?)?[\W_]*+$)",
    r'Traceback \(|\s*File "|[$>+#?•] |\s*\d+ +[|│]|(?i:hint|note|warning|usage):',
    r"ok\s|=== [A-Z]|\s*(?:--- PASS|\(pass\)|✓|✔)|.*\bPASSED\b|.*\b(?:INFO|DEBUG|WARN)\b",
)
# What a runner adds about a failure that something else has explained.
_ONLY_A_VERDICT = _any_of(
    r"\s*ERROR +(?:task|run) failed|error: (?:script \S+ exited|[Rr]ecipe \S+ failed|could not compile)",
    r"g?make(?:\[\d+\])?: \*\*\* \[|npm (?:ERR!|error) (?:code|errno|syscall|path|A complete log|Lifecycle)",
    r"\s*ELIFECYCLE|error Command failed with|ninja: build stopped|husky - |ERROR: command finished with",
    r"error: (?:failed to push some refs|could not apply|aborting due to|test failed)",
    r"FAIL(?:ED|URE)?(?:$|\t|: Build| \()|(?:\[\w+\] )?BUILD FAIL|\s*\u00d7 Some errors",
    r"[\s=✖]*+(?:Found |Tests?:? +)?\d+ (?:fail|error|problem|issue|pass)",
)
# Best first. Passing tests log errors too, so a failed test's name comes before any message.
_CAUSES = (
    _any_of(r"--- FAIL: |\(fail\) |FAILED \S+::|not ok \d|(?:FAIL|ERROR): test|\s*● .* \u203a "),
    _any_of(
        r"\S+\.\w+(?::\d+:\d+|\(\d+,\d+\)): (?!warning|note)\S",
        r"\s*\S+\.\w+:\d+(?::\d+)?(?::| -) (?:fatal )?error\b|\s+\d+:\d+ +error ",
        r"(?:E +)?(?:[\w.]*(?:Error|Exception)|(?:\w+:? )?(?:error|fatal|panic)(?:\[\w+\]| TS\d+)?): \S",
        r"CONFLICT \(|\s*! \[(?:remote )?rejected\]|\s*\u00d7 \w|\[ERROR\] \w",
        r"\S.*(?:command not found|No such file or directory|Permission denied|import cycle)",
    ),
    lazy_pattern(
        r"(?i)(?!\s).*?(?:error|fail|fatal|panic|exception|denied|not found|no such|cannot|can't|could not"
        r"|unable to|conflict|timed out|unknown (?:flag|option|command)|unrecognized|invalid|refus)"
    ),
    lazy_pattern(r"[a-z][\w.-]{0,30}: \S+ \w|\S+\.\w+:\d+: "),  # As Unix programs complain.
)


def telling_line(output: str) -> str | None:
    """The line that best names the cause of a failure, with secrets masked."""
    lines = _lines(output)
    said = [line for line in lines if not _SAYS_NOTHING.match(line, 0, _MATCHED_CHARS)]
    line = _cause(said) or next(iter(said or lines), "")
    if line.endswith(("following issue:", "following issues:")) and line != lines[-1]:
        line += " " + lines[lines.index(line) + 1]
    return excerpt(line.strip(), limits.MAX_TEXT_CHARS).strip() or None


def _lines(output: str) -> list[str]:
    output = output.partition("\nString: ")[0]  # An editor goes on to quote the file.
    if len(output) > 2 * _SCANNED_CHARS:
        head = output[:_SCANNED_CHARS]  # Whole lines, as half a secret may not look like one.
        output = (head.rpartition("\n")[0] or head) + "\n" + output[-_SCANNED_CHARS:].partition("\n")[2]
    lines = _COLOUR.sub("", output).splitlines()
    bare = (line[prefix.end() :] if (prefix := _TASK_PREFIX.match(line)) else line for line in lines)
    return [line.rstrip() for line in bare if line.strip()]


def _cause(lines: list[str]) -> str | None:
    verdicts = dict.fromkeys(line for line in lines if _ONLY_A_VERDICT.match(line, 0, _MATCHED_CHARS))
    for pattern in _CAUSES:
        for line in lines:
            if line not in verdicts and pattern.match(line, 0, _MATCHED_CHARS):
                return line
    return next(iter(verdicts), None)


def lines_read(first: object, count: object, total: object) -> tuple[int, int | None] | None:
    """A read stops at the end of the file, and of a long file it may return less than was asked for."""
    if not (isinstance(first, int) and isinstance(count, int) and 0 <= first < 2**31 and 0 < count < 2**31):
        return None
    first = max(first, 1)
    return first, None if isinstance(total, int) and first + count > total else count
