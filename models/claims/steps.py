"""A call as the steps it took. A shell line has one for each command, so their order can be judged."""

import shlex
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ..acts import Act
from ..events import Message, ToolCall
from ..paths import resolve
from ..sessions import Seen
from ..shell import Part, classify_command, parse
from .checks import check_outcome, checks_in, run_by
from .edits import part_edits, tool_edits
from .runners import Run

Outcome = Literal["ok", "failed", "unknown"]

_OUTCOMES: dict[bool | None, Outcome] = {True: "ok", False: "failed", None: "unknown"}
_EDITOR_VERBS = frozenset({"view", "create", "str_replace", "insert", "undo_edit"})
_MAX_LABEL_CHARS = 80
_NO_RUN = Run()


@dataclass(slots=True)
class Step:
    tool: str = ""
    roles: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()
    outcome: Outcome = "unknown"
    """The call's, or for a check, its own."""
    edit: bool = False
    command: str = ""
    piped: bool = False
    """It reads another command's output."""
    run: Run = _NO_RUN
    message: Literal["user", "assistant"] | None = None

    @property
    def label(self) -> str:
        text = (
            self.command or " ".join([self.tool, *self.paths[:1]]).strip() or f"the {self.message}'s message"
        )
        return text if len(text) <= _MAX_LABEL_CHARS else f"{text[: _MAX_LABEL_CHARS - 1]}…"


@dataclass(frozen=True, slots=True)
class _Command:
    text: str
    act: Act
    edit: bool
    piped: bool
    run: Run


def steps_of(seen: Seen) -> list[Step]:
    call, act = seen.event, seen.act
    if isinstance(call, Message):
        return [Step(message=call.role)]
    if not isinstance(call, ToolCall):
        return []
    line = call.args.get("command")
    if line and line not in _EDITOR_VERBS and (commands := _commands(line, call.cwd)):
        return _shell_steps(call, act, line, commands)
    named = [call.args.get("file_path"), call.args.get("path"), *call.args.get("paths", ())]
    paths = _paths(act) or tuple(resolve(path, call.cwd) for path in named if path)
    edit = call.ok is not False and tool_edits(act, call.cwd)
    return [Step(call.tool, _roles(act), paths, _OUTCOMES[call.ok], edit)]


def _shell_steps(call: ToolCall, act: Act, line: str, commands: tuple[_Command, ...]) -> list[Step]:
    outcomes: dict[int, bool | None] = {}
    for check in checks_in(line):
        outcome = check_outcome(call, check)
        # `make lint test` is one step, and its failure could be either's.
        outcomes[check.part] = outcome if outcomes.get(check.part, outcome) == outcome else None
    # A role that no part explains comes from the user's tables.
    from_tables = all(command.act.role != act.role for command in commands)
    return [
        Step(
            call.tool,
            _roles(act if from_tables else command.act),
            _paths(command.act),
            _OUTCOMES[outcomes.get(index, call.ok)],
            command.edit and (call.ok is not False or len(commands) > 1),
            command.text,
            command.piped,
            command.run,
        )
        for index, command in enumerate(commands)
    ]


@lru_cache(maxsize=1024)
def _commands(line: str, cwd: str | None) -> tuple[_Command, ...]:
    commands: list[_Command] = []
    folder, piped, saves_a_check = cwd, False, False
    for part in parse(line):
        act, run = classify_command(_spelled(part), folder), run_by(part)
        saves_a_check = (saves_a_check and piped) or run != _NO_RUN
        edit = not saves_a_check and part_edits(part, act, folder, cwd)
        commands.append(
            _Command(" ".join([part.program.rpartition("/")[2], *part.arguments]), act, edit, piped, run)
        )
        piped = part.operator == "|"
        if part.name in ("cd", "pushd") and part.arguments:
            folder = resolve(part.arguments[-1], folder)
    return tuple(commands)


def _spelled(part: Part) -> str:
    redirects = (f"{operator}{shlex.quote(target)}" for operator, target in part.redirects)
    return " ".join([shlex.join([part.program, *part.arguments]), *redirects])


def _paths(act: Act) -> tuple[str, ...]:
    return (*(read.path for read in act.reads), *act.changes)


def _roles(act: Act) -> frozenset[str]:
    also = {"probing": act.probing, "looking": act.looking, "read": bool(act.reads)}
    return frozenset([act.role, *(role for role, holds in also.items() if holds)])
