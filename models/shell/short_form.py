"""Shortens a command line that is too long to log."""

from .. import limits
from ..roles.acts import Role
from .judge import judge
from .parts import simple_commands
from .tree import DROPPED, Command, Script, Word, render

_SAMPLE_CHARS = 200
_HEAD_CHARS = limits.MAX_COMMAND_CHARS - 5 * _SAMPLE_CHARS


def abridged(script: Script) -> Script:
    """The commands that fit, then a sample of each role among the rest, so that the line keeps its role."""
    room, fitting = _HEAD_CHARS, 0
    while fitting < len(script) and (room := room - len(render((script[fitting],))) - 2) > 0:
        fitting += 1
    samples: dict[Role, Command] = {}
    for command, _ in simple_commands(script[fitting:]):
        sample = _sample(command)
        samples.setdefault(judge((sample,), None, {}).role, sample)
    return (*script[:fitting], *samples.values(), Command((DROPPED,)))


def _sample(command: Command) -> Command:
    words: list[Word] = []
    room = _SAMPLE_CHARS - 20
    for word in command.words:
        room -= 0 if word.nested else len(render((Command((word,)),)))
        if (room := room - 2) < 0:
            words.append(DROPPED)
            break
        words.append(DROPPED if word.nested else word)
    targets = tuple((operator, target._replace(nested=())) for operator, target in command.redirects)
    writes = judge((Command((), targets),), None, {}).role == "mutating"
    return (
        Command(tuple(words), ((">", DROPPED),) if writes else ()) if words or writes else Command((DROPPED,))
    )
