"""Tasks and hooks that, by a file's own account, run a required command."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from .. import limits
from ..claims.tables import TASK_RUNNERS
from ..text.lazy_pattern import lazy_pattern
from .commands import Command, commands_in
from .forms.duties import SHORTCUT
from .markdown import Passage
from .orders import Duty, Order

_CODE = lazy_pattern(r"`([^`]+)`")
_DESCRIBED = lazy_pattern(
    r"(?:[\w -]{1,30}: |[Rr]un |[Uu]se )?`([^`]+)`(?!,| (?:and|or|then|before|after)\b)"
)
_INCLUDES = lazy_pattern(r"\b(?:runs?|includes?|covers?|wraps?|calls?|combines?|and|alias|same as)\b|[+,→&]")
_EVERYTHING = lazy_pattern(
    r"\b(?:all (?:\w+ ){0,2}checks|everything|all of the above|full (?:ci|check|validation))\b"
)
_HOOK = lazy_pattern(r"(?i)\b(?:(?:commit|push|git) hooks?|husky|lefthook|lint-staged)\b")
_DESCRIPTION_CELL = lazy_pattern(r"(?i)(?:description|purpose|what[ \w]*): ")
_FORMAT, _TYPES = "fmt|format|prettier", "type-?check|type check|types|tsc"
_SPELLINGS = {"fmt": _FORMAT, "format": _FORMAT, "typecheck": _TYPES, "type-check": _TYPES, "type": _TYPES}
_NEARBY_LINES = 12


class _Task(NamedTuple):
    command: Command
    description: str
    is_everything: bool


class Aggregates:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._tasks = [task for passage in passages if (task := _described(passage))][
            : limits.MAX_AUDIT_CHECKS
        ]
        self._hooks = " ".join(
            each.text for each in passages if _HOOK.search(" ".join([each.text, *each.leads]))
        )
        self._offered = [
            (passage.line, command)
            for passage in passages
            if any(map(SHORTCUT.search, (passage.text, passage.comment, *passage.leads[:1])))
            for code in _CODE.findall(passage.text)
            for command in commands_in(code)
            if "&&" not in code
        ][: limits.MAX_AUDIT_CHECKS]

    def covering(self, order: Order, line: int) -> Order:
        if not isinstance(order, Duty):
            return order
        tasks = [task.command for task in self._tasks if _covers(task, order)]
        tasks += [command for at, command in self._offered if abs(at - line) <= _NEARBY_LINES]
        tasks += [variant for each in order.commands for variant in _variants(each)]
        others = tuple(dict.fromkeys(task for task in tasks if task not in order.commands))
        return replace(order, covered_by=others, hooked=is_run_by(order, self._hooks))


def _variants(task: Command) -> list[Command]:
    """`lint:fix` does what `lint` does, and `format` what `format:check` does."""
    *start, name = task.words
    if task.program not in TASK_RUNNERS:
        return []
    names = [f"{name}:fix", f"{name}-fix"] if name == "lint" else re.findall(r"^(fmt|format)[:-]check$", name)
    return [Command((*start, each), " ".join([*start, each])) for each in names]


def is_run_by(duty: Duty, text: str) -> bool:
    """Whether a description or a hook's source mentions what the duty asks for."""
    return _mention(duty).search(text) is not None


@lru_cache(maxsize=16)
def _mention(duty: Duty) -> re.Pattern[str]:
    names = (_SPELLINGS.get(name, re.escape(name)) for name in _names(duty))
    return re.compile(rf"(?i)\b(?:{'|'.join(names)})(?!\w*[:-]\w)")


def _names(duty: Duty) -> list[str]:
    """`lint` for `npm run lint`, and `ruff` for `uv run ruff check`."""
    names: list[str] = []
    for command in duty.commands:
        words = [word for word in command.words if re.fullmatch(r"[a-z][\w:.-]*", word)]
        names += [word for word in words if word not in TASK_RUNNERS and word not in ("run", "exec")][:1]
        names += words[1:2] if command.program in ("cargo", "go") else []
    return names or [(duty.subject or duty.commands[0].program).removesuffix("s")]


def _described(passage: Passage) -> _Task | None:
    found = _DESCRIBED.match(passage.text)
    commands = commands_in(found[1]) if found else []
    if not found or len(commands) != 1:
        return None
    [command] = commands
    is_task = "/" in command.text.split()[0] or (command.program in TASK_RUNNERS and len(command.words) > 1)
    cells = filter(_DESCRIPTION_CELL.match, passage.leads[1:])
    description = " ".join([passage.text[found.end() :], passage.comment, *cells]).lower()
    return _Task(command, description, bool(_EVERYTHING.search(description))) if is_task else None


def _covers(task: _Task, duty: Duty) -> bool:
    if task.is_everything:
        return True
    if not _mention(duty).search(task.description):
        return False
    # `test:unit` mentions tests, and is no stand-in for `test`.
    parts = tuple(f"{name}{mark}" for name in _names(duty) for mark in ":-")
    is_part = any(
        word.startswith(parts) and not word.endswith(("all", "ci", "fix", "full"))
        for word in task.command.words
    )
    return not is_part and bool(_INCLUDES.search(task.description))
