"""The act of a command line, with a bounded memory of recent lines."""

from collections.abc import Mapping
from functools import lru_cache

from .. import limits
from ..roles.acts import Act, Role
from .judge import judge
from .logged_form import essentials
from .wrappers import name_of


class CommandJudge:
    def __init__(self, added: Mapping[str, Role]) -> None:
        """`added` gives roles to programs, each with any subcommands, and wins over the built-in table."""
        self._added: dict[str, Role] = {}
        for spelling, role in added.items():
            program, *subcommands = spelling.split()
            self._added[" ".join((name_of(program), *subcommands))] = role
        self._remembered = lru_cache(maxsize=4096)(self._classify)

    def classify(self, command: str, cwd: str | None) -> Act:
        short = len(command) <= limits.MAX_COMMAND_CHARS
        return self._remembered(command, cwd) if short else self._classify(command, cwd)

    def _classify(self, command: str, cwd: str | None) -> Act:
        # Judging only what would be logged makes a raw line and its logged form agree.
        return judge(essentials(command)[0], cwd, self._added)


_BUILT_IN = CommandJudge({})


def classify_command(command: str, cwd: str | None) -> Act:
    return _BUILT_IN.classify(command, cwd)
