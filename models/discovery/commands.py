"""The commands of a shell line that do its work, and the short names that people know them by."""

import re
from functools import lru_cache
from typing import NamedTuple

from .. import limits
from ..claims.runners import run_of
from ..roles.paths import resolve
from ..shell import classify_command, parse
from ..shell.arguments import takes_files

_ASIDES = frozenset({"", "cd", "pushd", "popd", "echo", "printf", "export", "set", "true", "sleep", "pwd"})
_SUBCOMMAND = re.compile(r"[a-z][a-z:_-]*[a-z0-9]?")
_WITH_TWO_WORDS = frozenset({"run", "exec", "pr", "issue", "mod", "compose", "pip", "repo", "-m"})
_CHANGES_FOLDER = ("git", "make")


class Command(NamedTuple):
    words: tuple[str, ...]
    folder: str
    """Where it runs."""
    head: str
    """The program and its subcommands, as in `git push` or `npm run lint`."""

    @property
    def checks(self) -> tuple[str, ...]:
        run = run_of(self.words)
        return run.subjects or (("any",) if run.vague else ())

    @property
    def only_looks(self) -> bool:
        return classify_command(" ".join(self.words), None).looking


@lru_cache(maxsize=limits.REMEMBERED_LINES)  # Each trouble goes through all the lines again.
def commands_in(line: str, cwd: str | None) -> tuple[Command, ...]:
    """Without changes of folder, messages and the filters after a pipe."""
    commands: list[Command] = []
    folder, piped = resolve(".", cwd), False
    for part in parse(line):
        arguments, place = part.arguments, folder
        if part.name in ("cd", "pushd") and arguments:
            folder = resolve(arguments[-1], folder)
        if part.name in _CHANGES_FOLDER and arguments[:1] == ("-C",) and arguments[1:]:
            arguments, place = arguments[2:], resolve(arguments[1], folder)
        if part.name not in _ASIDES and not piped:
            commands.append(Command((part.program, *arguments), place, _head(part.program, arguments)))
        piped = part.operator == "|"
    return tuple(commands)


def _head(program: str, rest: tuple[str, ...]) -> str:
    if program == "cargo" and rest and rest[0].startswith("+"):  # A toolchain.
        program, rest = f"{program} {rest[0]}", rest[1:]
    if takes_files(program) or not rest or not (rest[0] == "-m" or _SUBCOMMAND.fullmatch(rest[0])):
        return program
    two = rest[0] in _WITH_TWO_WORDS and rest[1:] and _SUBCOMMAND.fullmatch(rest[1])
    return " ".join([program, *rest[: 2 if two else 1]])


def culprit(commands: tuple[Command, ...], error: str | None) -> Command | None:
    """The command that an error names, or else the last check, or else the last."""
    if len(commands) == 1:
        return commands[0]
    said = {word.strip("'\"`:,()") for word in (error or "").split()}
    named = [each for each in commands if not said.isdisjoint(each.words)]
    suspects = named or [each for each in commands if each.checks] or commands
    return suspects[-1] if suspects else None
