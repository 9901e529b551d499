"""Tells the failures that come with doing the work from those that could be avoided."""

import re

from .history import Call

_SURROUNDINGS = re.compile(
    r"(?i)command not found|not recognized as|cannot find (?:main )?(?:module|package)|no module named"
    r"|could not locate|missing (?:script|env|(?-i:[A-Z_]{4}))|is not set|permission denied|ECONN"
    r"|connection (?:refused|reset)|(?:unknown|unrecognized|invalid) (?:flag|option|argument|command)"
    r"|no rule to make|address already in use|no space left|out of memory"
)
_CODE_IS_WRONG = re.compile(
    r"\s*\S+\.\w+(?::\d+|\(\d+,\d+\))[: ]|--- FAIL|\(fail\)|FAIL(?:ED)?\b|not ok \d|(?:E +)?[Aa]ssert"
    r"|error(?:\[E\d+\]| TS\d+)|\d+:\d+ +error |.*\b\d+ (?:tests? )?fail(?:ed|ing)\b"
    r"|CONFLICT \(|error: could not apply"
)
_ALREADY_GONE = re.compile(r"(?:rm|rmdir|unlink): .*No such file")
_INTERRUPTED = re.compile(r"\^C|Exit code:? 130$")  # The usual end of a dev server.
_SHELLS_OWN = re.compile(
    r"(?:\S*/)?(?:zsh|bash|sh|\(eval\)):[\w :-]{0,20}?"
    r"(?:\bcd:|no matches found|=\S* not found|parse error|syntax error|unmatched|bad substitution)"
)
_RUN_HOOKS = ("git commit", "git push")
_ASKS_IF_IT_EXISTS = frozenset({"ls", "stat", "test", "[", "which", "type", "command", "find", "file", "dir"})


def is_ordinary(call: Call) -> bool:
    """A red check, a compiler's complaint, a merge conflict, or a look at whether something exists."""
    command, error = call.command, call.error or ""
    if not call.line:
        return call.role in ("planning", "ask") or (
            _runs_checks(call.tool) and not blames_the_surroundings(call)
        )
    if error.partition(":")[0] in _ASKS_IF_IT_EXISTS or (command and command.words[0] in _ASKS_IF_IT_EXISTS):
        return True
    if _ALREADY_GONE.match(error) or _INTERRUPTED.match(error):
        return True
    if blames_the_surroundings(call) or is_the_shells_own(call):
        return False
    if call.name in _RUN_HOOKS and "CONFLICT" not in error:  # The check could have been run first.
        return False
    return bool(_CODE_IS_WRONG.match(error) or (command and command.checks))


def blames_the_code(call: Call) -> bool:
    """Then what another command does next is no fix: it only runs other code."""
    return bool(_CODE_IS_WRONG.match(call.error or "")) and not blames_the_surroundings(call)


def blames_the_surroundings(call: Call) -> bool:
    """Something is not installed, set or running, or a command is used wrongly."""
    return _SURROUNDINGS.search(call.error or "") is not None


def is_the_shells_own(call: Call) -> bool:
    """The shell refused the line or its `cd`, so no program is to blame."""
    return _SHELLS_OWN.match(call.error or "") is not None


def _runs_checks(tool: str) -> bool:
    return re.search(r"(?i)(?<![a-z])(?:tests?|pytest|compile|typecheck)(?![a-z])", tool) is not None
