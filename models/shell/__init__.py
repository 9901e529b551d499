"""What a shell command line does, judged from its text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..acts import Act, Role
from .secrets import mask


@dataclass(frozen=True, slots=True)
class Part:
    program: str
    arguments: tuple[str, ...] = ()
    redirects: tuple[tuple[str, str], ...] = ()
    operator: str = ""


def parse(command: str) -> tuple[Part, ...]:
    pieces = [*re.split(r"(&&|\|\||[|;\n])", command), ""]
    pairs = zip(map(str.split, pieces[::2]), pieces[1::2], strict=True)
    return tuple(Part(words[0], tuple(words[1:]), (), operator) for words, operator in pairs if words)


def classify_command(command: str, cwd: str | None) -> Act:
    names = {name for part in parse(command) for name in (part.program, *part.arguments[:1])}
    if names & {"rm", "mkdir", "commit", "install"}:
        return Act("mutating", may_change_anything=True)
    if names & {"ls", "cat", "which", "Get-Process"}:
        return Act("probing", probing=True)
    return Act("neutral", may_change_anything=True)


class CommandJudge:
    def __init__(self, added: Mapping[str, Role]) -> None:
        self._added = added

    def classify(self, command: str, cwd: str | None) -> Act:
        return classify_command(command, cwd)


def condense(command: str) -> str:
    return mask(command.partition("\n")[0])[:4000]


def exit_is_failure(command: str, exit_code: int) -> bool:
    answers = any(part.program in ("grep", "rg", "diff", "test", "find") for part in parse(command)[-1:])
    return exit_code != 0 and not (exit_code == 1 and answers)
