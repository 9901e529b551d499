"""Past calls by session, in the little memory that finding trouble needs."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from sys import intern
from typing import Self

from .. import limits
from ..claims.steps import Step, steps_of
from ..events import ToolCall
from ..roles.classify import Roles
from ..roles.paths import resolve
from ..sessions import Seen
from .commands import Command, commands_in, culprit
from .costs import Charge

_NEIGHBOURS = 50
_MAY_SKIP_CHECKS = re.compile(r"--no-verify|--admin|HUSKY=|SKIP=|hooksPath=|commit.{0,200} -[a-z]*n")


@dataclass(slots=True, eq=False)
class Call:
    agent: str
    id: str
    session: str
    """The main session, also for a subagent's call."""
    at: int
    untimed: bool
    """`at` only stands in."""
    tool: str
    role: str
    """`shell` for any command line."""
    ok: bool | None
    error: str | None
    hidden_failure: bool
    line: str
    path: str
    ranged: bool
    cwd: str | None
    key: str | None
    batch: str | None
    identity: int | None
    """Equal for identical calls. None when nothing is known of the arguments."""
    project: str | None
    model: str | None
    duration_ms: float | None
    result_chars: int
    context: list["Call"] = field(repr=False)
    """The calls of its own context window, of which it is number `index`."""
    index: int
    steps: list[Step] | None = None
    """What probes would see. Kept only for calls that may be trouble."""

    @property
    def worked(self) -> bool:
        return self.ok is True and not self.hidden_failure

    @property
    def may_skip_checks(self) -> bool:
        return _MAY_SKIP_CHECKS.search(self.line) is not None

    @property
    def commands(self) -> tuple[Command, ...]:
        return commands_in(self.line, self.cwd) if self.line else ()

    @property
    def command(self) -> Command | None:
        """The one that its outcome is about."""
        return culprit(self.commands, self.error)

    @property
    def name(self) -> str:
        """As people would call it: `git push`, or the tool."""
        return command.head if (command := self.command) else self.tool

    @property
    def charge(self) -> Charge:
        near = self.context[max(0, self.index - _NEIGHBOURS) : self.index + _NEIGHBOURS]
        together = sum(each.batch == self.batch for each in near)
        return Charge(self.agent, self.batch, together, None if self.ok is None else self.duration_ms)

    def came_after(self, name: str, most: int) -> bool:
        """Whether that tool or command had worked within so many calls before it."""
        earlier = (each for each in self.context[max(0, self.index - most) : self.index] if each.worked)
        return any(name in (each.tool, *(command.head for command in each.commands)) for each in earlier)

    def reactions(self, most: int) -> list["Call"]:
        """The next calls. Those of its own batch were chosen before its result, so they are none."""
        later = self.context[self.index + 1 : self.index + 1 + 4 * most]
        return [each for each in later if self.batch is None or each.batch != self.batch][:most]


def sessions_of(calls: Iterable[Call]) -> set[tuple[str, str]]:
    return {(call.agent, call.session) for call in calls}


class History:
    """Takes each session's calls in their order. The order among sessions makes no difference."""

    def __init__(self, roles: Roles | None = None) -> None:
        self._roles = roles or Roles()
        self._contexts: defaultdict[tuple[str, str], list[Call]] = defaultdict(list)
        self.calls: list[Call] = []

    @classmethod
    def of(cls, calls: Iterable[ToolCall]) -> Self:
        history = cls()
        for call in calls:
            history.add(call)
        return history

    def add(self, event: ToolCall) -> None:
        context = self._contexts[event.agent, event.session]
        call = call_of(event, self._roles, context)
        context.append(call)
        self.calls.append(call)


def call_of(event: ToolCall, roles: Roles, context: list[Call]) -> Call:
    """As the next call of the `context`."""
    args, labels = event.args, event.labels
    line, path = args.get("command", ""), args.get("file_path") or args.get("path")
    is_shell = bool(line) and roles.is_shell(event.tool, labels.get("harness"))
    role = "shell" if is_shell else roles.classify(event).role
    role = "shell" if line and role == "unknown" else role
    given = event.fingerprint or (args and repr(sorted(args.items()))) or event.key
    says_failed = event.output_ok is False or "failed" in (event.reported or {}).values()
    call = Call(
        agent=intern(event.agent),
        id=event.id,
        session=intern((event.parent_session or event.session) if event.depth else event.session),
        at=event.at,
        untimed=bool(event.untimed),
        tool=intern(event.tool),
        role=role,
        ok=event.ok,
        error=event.error,
        hidden_failure=event.ok is True and says_failed,
        line=line if role == "shell" else "",
        path=intern(resolve(path, event.cwd)) if path else "",
        ranged="offset" in args or "limit" in args,
        cwd=_shared(event.cwd),
        key=event.key,
        batch=event.batch,
        identity=hash((event.tool, given)) if given else None,
        project=_shared(labels.get("project")),
        model=_shared(labels.get("model")),
        duration_ms=event.duration_ms,
        result_chars=event.result_chars or 0,
        context=context,
        index=len(context),
    )
    if _may_be_trouble(call):
        call.steps = steps_of(Seen(event, event.at, roles.classify(event)))
    return call


def _may_be_trouble(call: Call) -> bool:
    is_huge = call.result_chars > limits.HUGE_RESULT_CHARS
    return not call.worked or is_huge or call.may_skip_checks


def _shared(text: str | None) -> str | None:
    return None if text is None else intern(text)
