"""Tells a failure from a program that answers "no"."""

from .arguments import split
from .effects import spellings
from .parts import group_of
from .programs import ANSWER_WITH_EXIT_1, names
from .scanner import scan
from .tree import Command, Script
from .wrappers import name_of, program_index

_SUCCEED = names("echo printf true : sleep pwd write-output write-host done fi")


def exit_is_failure(command: str, exit_code: int) -> bool:
    """Any code but 0 is a failure, except 1 from `grep`, `diff`, `test` and the like."""
    return not _answers(scan(command)) if exit_code == 1 else exit_code != 0


def _answers(script: Script) -> bool:
    """Whether the command that decides the exit code says "no" with 1."""
    at = len(script) - 1
    # In `grep -q x file && echo found`, a 1 cannot come from the echo.
    while (
        at > 0
        and _name(script[at]) in _SUCCEED
        and (script[at - 1].operator == "&&" or _ends_loop(script[at]))
    ):
        at -= 1
    if at < 0:
        return False
    command = script[at]
    if command.words and command.words[0].text == "!":
        return True
    if (group := group_of(command)) is not None:
        return _answers(group)
    words = command.words[program_index(command.words) :]
    if not words:  # `found=$(grep x file)` exits as its substitution does.
        return bool(command.nested) and _answers(command.nested[-1].script)
    arguments = split(_name(command), words[1:])
    keys = spellings(_name(command), arguments)
    reads_setting = "git config" in keys and len(arguments.operands) == 2
    return reads_setting or words[-1].text == "]]" or not ANSWER_WITH_EXIT_1.isdisjoint(keys)


def _ends_loop(command: Command) -> bool:
    return _name(command) in ("done", "fi")


def _name(command: Command) -> str:
    start = program_index(command.words)
    return name_of(command.words[start].text) if start < len(command.words) else ""
