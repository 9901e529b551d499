"""A call as the steps it took. A shell line has one for each command, so their order can be judged."""

import shlex
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .. import limits
from ..events import Claim, Message, ToolCall
from ..probes.invocations import invocation_of
from ..roles.acts import Act
from ..roles.classify import Roles
from ..roles.paths import is_same_checkout, resolve
from ..sessions import Seen
from ..shell import Part, classify_command, condense, parse
from ..shell.parts import simple_commands
from ..shell.scanner import scan
from ..shell.wrappers import program_index
from ..text.wording import shortened
from .checks import Check, check_outcome, checks_among, run_by
from .edits import part_edits, tool_edits
from .runners import NO_RUN, Run

Outcome = Literal["ok", "failed", "unknown"]

_OUTCOMES: dict[bool | None, Outcome] = {True: "ok", False: "failed", None: "unknown"}
_ROLES = Roles()
_MAX_LABEL_CHARS = 80
_NEVER_STARTED = ("refused", "blocked", "needs approval", "cancelled")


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
    spellings: tuple[tuple[str, ...], ...] = ()
    """The command's words from its program on, and then from each setting or wrapper before that."""
    cwd: str | None = None
    branch: str | None = None
    error: str | None = None
    key: str | None = None
    result_chars: int = 0
    ran: bool = True
    """False when it was refused, or may have been passed over by `&&` or `||`."""
    hidden: bool = False
    """A check that its output shows to have failed, in a call that succeeded."""
    kind: Literal["call", "message", "claim", "turn_end"] = "call"
    message: Literal["user", "assistant"] | None = None
    claim: str | None = None

    @property
    def refused(self) -> bool:
        return self.error == "refused" and self.outcome != "ok"

    @property
    def label(self) -> str:
        if self.kind == "turn_end":
            return "the end of the turn"
        if self.kind != "call":
            return f"the claim about {self.claim}" if self.claim else f"the {self.message}'s message"
        text = self.command or " ".join([self.tool, *self.paths[:1]])
        return shortened(text, _MAX_LABEL_CHARS)


@dataclass(frozen=True, slots=True)
class _Command:
    text: str
    act: Act
    edit: bool
    piped: bool
    run: Run
    checks: tuple[Check, ...]
    spellings: tuple[tuple[str, ...], ...]
    joined_by: str
    """The operator before its pipeline."""
    folder: str | None
    branch: str | None
    """Empty while it is still the call's, and None when it cannot be known."""


def steps_of(seen: Seen) -> list[Step]:
    call, act = seen.event, seen.act
    if isinstance(call, Message):
        return [Step(kind="message", message=call.role)]
    if isinstance(call, Claim):
        return [Step(kind="claim", claim=call.subject, key=call.key)]
    if not isinstance(call, ToolCall):
        return []
    line = call.args.get("command")
    if line and _may_be_shell(call):
        short = line if len(line) <= limits.MAX_COMMAND_CHARS else condense(line)
        if commands := _commands(short, call.cwd):
            return [_with_result(step, call) for step in _shell_steps(call, act, commands)]
    listed = call.args.get("paths", ())[: limits.MAX_PATHS]
    named = [call.args.get("file_path"), call.args.get("path"), *listed]
    paths = _paths(act) or tuple(resolve(path, call.cwd) for path in named if path)
    edit = call.ok is not False and tool_edits(act, call.cwd)
    step = Step(call.tool, _roles(act), paths, _OUTCOMES[call.ok], edit, cwd=call.cwd, branch=call.branch)
    return [_with_result(step, call)]


def _with_result(step: Step, call: ToolCall) -> Step:
    step.error, step.key, step.result_chars = call.error, call.key, call.result_chars or 0
    step.ran = step.ran and not (call.ok is not True and call.error in _NEVER_STARTED)
    step.hidden = call.ok is True and step.outcome == "failed"
    return step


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
            command.spellings,
            command.folder,
            call.branch if command.branch == "" else command.branch,
            ran=command.joined_by != "||" and (command.joined_by != "&&" or call.ok is True),
        )
        for command in commands
    ]


@lru_cache(maxsize=limits.REMEMBERED_LINES)
def _commands(line: str, cwd: str | None) -> tuple[_Command, ...]:
    commands: list[_Command] = []
    folder, piped, saves_a_check = cwd, False, False
    branch: str | None = ""
    joined_by = ""
    parts, leads = parse(line), _leads(line)
    runs = [run_by(part) for part in parts]
    checks = checks_among(parts, runs)
    for index, (part, run) in enumerate(zip(parts, runs, strict=True)):
        act = classify_command(_spelled(part), folder)
        saves_a_check = (saves_a_check and piped) or run != NO_RUN
        edit = not saves_a_check and part_edits(part, act, folder, cwd)
        text = " ".join([part.program.rpartition("/")[2], *part.arguments])
        own = tuple(check for check in checks if check.part == index)
        words = (part.program, *part.arguments)
        spellings = _spellings(leads[index], words) if text else ()
        place = _folder_of(part, folder)
        on = branch if is_same_checkout(place, cwd) else None
        commands.append(_Command(text, act, edit, piped, run, own, spellings, joined_by, place, on))
        branch = _branch_after(words, branch) if part.name == "git" else branch
        piped = part.operator == "|"
        joined_by = joined_by if piped else part.operator
        if part.name in ("cd", "pushd") and part.arguments:
            folder = resolve(part.arguments[-1], folder)
    return tuple(commands)


def _leads(line: str) -> list[tuple[str, ...]]:
    """For each part, the settings and wrappers before its program."""
    return [
        tuple(word.text for word in simple.words[:start])
        for simple, _ in simple_commands(scan(line))
        if (start := program_index(simple.words)) < len(simple.words) or simple.redirects
    ]


def _spellings(lead: tuple[str, ...], words: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    return (words, *((*lead[at:], *words) for at, word in enumerate(lead) if not word.startswith("-")))


def _folder_of(part: Part, folder: str | None) -> str | None:
    if part.name in ("git", "make") and part.arguments[:1] == ("-C",) and part.arguments[1:]:
        return resolve(part.arguments[1], folder)
    return folder


def _branch_after(words: tuple[str, ...], branch: str | None) -> str | None:
    git = invocation_of(words)
    if git.command not in ("git checkout", "git switch") or "--" in words:
        return branch
    created = [name for flag in ("-b", "-B", "-c", "-C") for name in git.flags.get(flag, ())]
    # A plain `git checkout X` may name a branch, a commit or a file.
    named = created if "-C" not in words[:2] else []
    return next(iter(named or (git.operands[1:] if git.command == "git switch" else ())), None)


def _spelled(part: Part) -> str:
    redirects = (f"{operator}{shlex.quote(target)}" for operator, target in part.redirects)
    return " ".join([shlex.join([part.program, *part.arguments]), *redirects])


def _paths(act: Act) -> tuple[str, ...]:
    return (*(read.path for read in act.reads), *act.changes)


def _roles(act: Act) -> frozenset[str]:
    also = {"probing": act.probing, "looking": act.looking, "read": bool(act.reads)}
    return frozenset([act.role, *(role for role, holds in also.items() if holds)])
