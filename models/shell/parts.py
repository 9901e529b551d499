"""A command line as a flat list of the programs that it runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from .scanner import scan
from .tree import ELLIPSIS, HOLE, Command, Redirect, Script, Word
from .wrappers import name_of, program_index


@dataclass(frozen=True, slots=True)
class Part:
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
    found = [
        (simple.words[program_index(simple.words) :], simple.redirects, operator)
        for simple, operator in simple_commands(scan(command))
    ]
    found = [(words, redirects, operator) for words, redirects, operator in found if words or redirects]
    return tuple(
        Part(
            _text(words[0]) if words else "",
            tuple(map(_text, words[1:])),
            tuple(Redirect(redirect, _text(target)) for redirect, target in redirects),
            "" if operator == ";" and count == len(found) else operator,
        )
        for count, (words, redirects, operator) in enumerate(found, 1)
    )


def simple_commands(script: Script, after: str = ";") -> Iterator[tuple[Command, str]]:
    """Each command with the operator after it. A group's last command takes the group's operator."""
    for count, command in enumerate(script, 1):
        operator = after if count == len(script) and command.operator == ";" else command.operator
        group = group_of(command)
        for nested in command.nested:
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
    return word.text.replace(HOLE, f"$({ELLIPSIS})")
