"""A command as its program reads it, so that a pattern matches wherever the flags stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

from ..roles.globs import matches_command
from ..shell.wrappers import name_of
from .command_syntax import (
    COMMON_VALUED,
    MANY_TARGETS,
    ONE_DASH_WORDS,
    OPTIONAL_RUN,
    PASS_FLAGS_ON,
    SYNONYMS,
    VALUED,
)

_MAX_UNKNOWN_CLUSTER = 3  # For a program in no table, `-rf` is two flags and `-force` is one.


@dataclass(slots=True)
class Invocation:
    """Shared through a cache, so never change one."""

    name: str
    operands: list[str] = field(default_factory=list[str])
    """Subcommands and other words, without the flags' values."""
    flags: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    """Each flag under all of its names, with the values that it was given."""

    @property
    def command(self) -> str:
        """Its key in the tables."""
        own = " ".join([self.name, *self.operands[:1]])
        return own if own in VALUED or own in SYNONYMS or self.name == "git" else self.name

    def has_flags_of(self, pattern: "Invocation") -> bool:
        return all(
            any(
                fnmatchcase(flag, wanted)
                and all(any(fnmatchcase(value, glob) for value in values) for glob in globs)
                for flag, values in self.flags.items()
            )
            for wanted, globs in pattern.flags.items()
        )


@lru_cache(maxsize=4096)
def invocation_of(words: tuple[str, ...]) -> Invocation:
    """`words` starts with the program."""
    found = Invocation(name_of(words[0]))
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            found.operands.extend(() if found.name in PASS_FLAGS_ON else rest)
        elif word.startswith("-") and word != "-":
            for flag, value in _flags(found, word, rest):
                for name in _names_of(flag, found.command):
                    found.flags.setdefault(name, []).extend([] if value is None else [value])
        elif found.command == "git push" and word.startswith("+"):  # A forced refspec.
            found.flags |= {"-f": [], "--force": []}
            found.operands.append(word[1:])
        else:
            found.operands.append(word)
    return found


def _flags(so_far: Invocation, word: str, rest: Iterator[str]) -> Iterator[tuple[str, str | None]]:
    valued = VALUED.get(so_far.command, frozenset[str]())
    if not _is_cluster(so_far.name, word):
        flag, equals, value = word.partition("=")
        takes_next = flag in valued or flag in COMMON_VALUED
        yield flag, value if equals else next(rest, None) if takes_next else None
        return
    for at, letter in enumerate(word[1:], 2):
        flag, attached = f"-{letter}", word[at:]
        if flag in valued:
            yield flag, attached or next(rest, None)
            return
        if f"{flag}=" in valued or not attached[:1].isalpha():
            yield flag, attached.removeprefix("=") or None
            return
        yield flag, None


def _is_cluster(name: str, word: str) -> bool:
    if not word[1].isalpha() or name in ONE_DASH_WORDS:
        return False
    return name in VALUED or len(word) <= 1 + _MAX_UNKNOWN_CLUSTER


def _names_of(flag: str, command: str) -> tuple[str, ...]:
    return next((group for group in SYNONYMS.get(command, ()) if flag in group), (flag,))


def is_command(pattern: str, words: tuple[str, ...], *, exact: bool = False) -> bool:
    """Whether the pattern's words start the command, or are all of it, and its flags stand anywhere in it."""
    program, wanted = words[0], tuple(pattern.split())
    if not exact and matches_command(pattern, " ".join([program.rpartition("/")[2], *words[1:]])):
        return True
    if not _is_program(wanted[0], program):
        return False
    actual, asked = invocation_of(words), invocation_of((program, *wanted[1:]))
    if not actual.has_flags_of(asked):
        return False
    if exact and len(_task(actual)) != len(_task(asked)):
        return False
    if actual.name in MANY_TARGETS and asked.operands and set(asked.operands) <= set(actual.operands):
        return True
    return _starts(asked.operands, actual.operands) or _starts(_task(asked), _task(actual))


def has_flag(pattern: str, words: tuple[str, ...]) -> bool:
    """The pattern is read as the command's own program would read it."""
    actual = invocation_of(words)
    asked = invocation_of((*actual.command.split(), *pattern.split()))
    values = asked.operands[len(actual.command.split()) - 1 :]
    if values:  # Of a flag that no table knows to take one.
        return fnmatchcase(f"{' '.join(words)} ".replace("=", " "), f"* {' '.join(pattern.split())} *")
    return bool(asked.flags) and actual.has_flags_of(asked)


def _is_program(wanted: str, program: str) -> bool:
    if "/" in wanted:
        return "/" in program and fnmatchcase(f"/{program}", f"*/{wanted.removeprefix('./').lstrip('/')}")
    return wanted in (program.rpartition("/")[2], name_of(program))


def _starts(globs: Sequence[str], operands: Sequence[str]) -> bool:
    return len(globs) <= len(operands) and all(map(fnmatchcase, operands, globs))


def _task(invocation: Invocation) -> list[str]:
    """The operands without a `run` that makes no difference."""
    name, (first, second, *_) = invocation.name, [*invocation.operands, "", ""]
    is_optional = name in OPTIONAL_RUN or (name == "npm" and second in ("test", "start"))
    return invocation.operands[1 if first == "run" and second[:1].isalpha() and is_optional else 0 :]
