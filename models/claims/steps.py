"""A call as the steps it took. A shell line has one for each command, so their order can be judged."""

import shlex
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .. import limits
from ..events import Message, ToolCall
from ..roles.acts import Act
from ..roles.classify import Roles
from ..roles.paths import resolve
from ..sessions import Seen
from ..shell import Part, classify_command, condense, parse
from .checks import Check, check_outcome, checks_among, run_by
from .edits import part_edits, tool_edits
from .runners import NO_RUN, Run

Outcome = Literal["ok", "failed", "unknown"]

_OUTCOMES: dict[bool | None, Outcome] = {True: "ok", False: "failed", None: "unknown"}
_ROLES = Roles()
_MAX_LABEL_CHARS = 80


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
    run: Run = NO_RUN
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
    checks: tuple[Check, ...]


def steps_of(seen: Seen) -> list[Step]:
    call, act = seen.event, seen.act
    if isinstance(call, Message):
        return [Step(message=call.role)]
    if not isinstance(call, ToolCall):
        return []
    line = call.args.get("command")
    if line and _may_be_shell(call):
        short = line if len(line) <= limits.MAX_COMMAND_CHARS else condense(line)
        if commands := _commands(short, call.cwd):
            return _shell_steps(call, act, commands)
    named = [call.args.get("file_path"), call.args.get("path"), *call.args.get("paths", ())]
    paths = _paths(act) or tuple(resolve(path, call.cwd) for path in named if path)
    edit = call.ok is not False and tool_edits(act, call.cwd)
    return [Step(call.tool, _roles(act), paths, _OUTCOMES[call.ok], edit)]


def _may_be_shell(call: ToolCall) -> bool:
    """Editors have a `command` too. A tool that no built-in table lists may be a shell of the user's."""
    return _ROLES.is_shell(call.tool, call.labels.get("harness")) or _ROLES.classify(call).role == "unknown"


def _outcome(call: ToolCall, command: _Command) -> Outcome:
    # `make lint test` is one step, and its failure could be either's.
    outcomes = {check_outcome(call, check) for check in command.checks} or {call.ok}
    return _OUTCOMES[outcomes.pop() if len(outcomes) == 1 else None]


def _shell_steps(call: ToolCall, act: Act, commands: tuple[_Command, ...]) -> list[Step]:
    # A role that no part explains comes from the user's tables.
    from_tables = all(command.act.role != act.role for command in commands)
    return [
        Step(
            call.tool,
            _roles(act if from_tables else command.act),
            _paths(command.act),
            _outcome(call, command),
            command.edit and (call.ok is not False or len(commands) > 1),
            command.text,
            command.piped,
            command.run,
        )
        for command in commands
    ]


@lru_cache(maxsize=1024)
def _commands(line: str, cwd: str | None) -> tuple[_Command, ...]:
    commands: list[_Command] = []
    folder, piped, saves_a_check = cwd, False, False
    parts = parse(line)
    runs = [run_by(part) for part in parts]
    checks = checks_among(parts, runs)
    for index, (part, run) in enumerate(zip(parts, runs, strict=True)):
        act = classify_command(_spelled(part), folder)
        saves_a_check = (saves_a_check and piped) or run != NO_RUN
        edit = not saves_a_check and part_edits(part, act, folder, cwd)
        text = " ".join([part.program.rpartition("/")[2], *part.arguments])
        own = tuple(check for check in checks if check.part == index)
        commands.append(_Command(text, act, edit, piped, run, own))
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
