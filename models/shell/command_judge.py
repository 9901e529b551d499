"""The act of a command line, with a bounded memory of recent lines."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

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
        self._remembered = _remembering(tuple(self._added.items()))

    def classify(self, command: str, cwd: str | None) -> Act:
        short = len(command) <= limits.MAX_COMMAND_CHARS
        return self._remembered(command, cwd) if short else _classify(self._added, command, cwd)


@lru_cache(maxsize=4)
def _remembering(added: tuple[tuple[str, Role], ...]) -> Callable[[str, str | None], Act]:
    """Judges with the same additions share a memory, so a report does not judge again what its import did."""
    return lru_cache(maxsize=limits.REMEMBERED_LINES)(partial(_classify, dict(added)))


def _classify(added: Mapping[str, Role], command: str, cwd: str | None) -> Act:
    # Judging only what would be logged makes a raw line and its logged form agree.
    return judge(essentials(command)[0], cwd, added)


_BUILT_IN = CommandJudge({})


def classify_command(command: str, cwd: str | None) -> Act:
    return _BUILT_IN.classify(command, cwd)
