"""A command line as a flat list of the programs that it runs."""

from collections.abc import Iterator
from functools import lru_cache

from .. import limits
from ..light_typing import NamedTuple
from .scanner import scan
from .tree import ELLIPSIS, HOLE, Command, Redirect, Script, Word
from .wrappers import name_of, program_index

_SUBSTITUTION = f"$({ELLIPSIS})"


class Part(NamedTuple):
    program: str
    """As written, past keywords, settings and wrappers. Empty when the part only redirects."""
    arguments: tuple[str, ...] = ()
    redirects: tuple[Redirect, ...] = ()
    operator: str = ""
    """`&&`, `||`, `|`, `&` or `;`, which also stands for a new line. Empty at the end of the line."""

    @property
    def name(self) -> str:
        """The program without its folder, version or `.exe`, in lower case."""
        return name_of(self.program)


def parse(command: str) -> tuple[Part, ...]:
    """The parts in the order they start, so a substitution comes before the part that holds it."""
    return _remembered(command) if len(command) <= limits.MAX_REMEMBERED_CHARS else _parse(command)


def _parse(command: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    for simple, operator in simple_commands(scan(command)):
        words = [_text(word) for word in simple.words[program_index(simple.words) :]]
        if words or simple.redirects:
            redirects = [Redirect(redirect, _text(target)) for redirect, target in simple.redirects]
            parts.append(Part(words[0] if words else "", tuple(words[1:]), tuple(redirects), operator))
    if parts and parts[-1].operator == ";":
        parts[-1] = parts[-1]._replace(operator="")
    return tuple(parts)


_remembered = lru_cache(maxsize=2048)(_parse)


def simple_commands(script: Script, after: str = ";") -> Iterator[tuple[Command, str]]:
    """Each command with the operator after it. A group's last command takes the group's operator."""
    for count, command in enumerate(script, 1):
        operator = after if count == len(script) and command.operator == ";" else command.operator
        if not (inside := command.nested):
            yield command, operator
            continue
        group = group_of(command)
        for nested in inside:
            if nested.script is not group:
                yield from simple_commands(nested.script)
        if group is None:
            yield command, operator
        elif command.redirects:
            yield from simple_commands(group)
            yield Command((), command.redirects), operator
        else:
            yield from simple_commands(group, operator)


def group_of(command: Command) -> Script | None:
    """The script in `( ... )` or `{ ... }`, when that stands in place of a program."""
    start = program_index(command.words)
    if start < len(command.words) and (word := command.words[start]).text.startswith(HOLE):
        return word.nested[0].script if word.nested[0].is_group else None
    return None


def _text(word: Word) -> str:
    return word.text.replace(HOLE, _SUBSTITUTION)
