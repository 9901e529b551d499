"""The figures of one agent's last 24 hours, gathered one event at a time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..discovery.history import call_of
from ..events import Event, Experiment, Message, ToolCall
from ..roles.acts import Act
from ..roles.classify import Roles
from .troubles import Troubles

_ROLES = Roles()


def is_talk(event: Event, act: Act) -> bool:
    """A person's prompt to the main agent, or their answer to its question. Notices are neither."""
    if event.depth:
        return False
    if isinstance(event, ToolCall):
        return act.role == "ask" and event.ok is True
    return isinstance(event, Message) and event.role == "user"


@dataclass
class Figures:
    """Of main sessions only."""

    events: int = 0
    succeeded: int = 0
    failed: int = 0
    unknown: int = 0
    troubles: Troubles = field(default_factory=Troubles)
    replies: int = 0
    user_messages: int = 0
    asks: int = 0
    delegations: int = 0
    writes: int = 0
    experiments_kept: int = 0
    files: set[str] = field(default_factory=set[str])
    tools: set[str] = field(default_factory=set[str])
    _calls: Counter[str] = field(default_factory=Counter[str])

    def step(self, event: Event, act: Act, *, ahead: bool = False) -> None:
        """Takes every event since the start, in log order. `ahead`: its time has not come yet."""
        if isinstance(event, ToolCall):
            self._calls[event.tool] += 1
        if event.depth or ahead:
            return
        if isinstance(event, ToolCall):
            self.events += 1
            self._call(event, act)
        elif isinstance(event, Message):
            self.events += 1
            self.user_messages += event.role == "user"
            self.replies += event.role == "assistant"
        elif isinstance(event, Experiment) and event.source != "imported":
            self.events += 1
            self.experiments_kept += event.step == "log" and event.status == "kept"

    def _call(self, call: ToolCall, act: Act) -> None:
        self.troubles.step(call_of(call, _ROLES, []))
        self.tools.add(call.tool)
        self.asks += act.role == "ask"
        self.delegations += act.role == "delegate"
        if call.ok is None:
            self.unknown += 1
        elif not call.ok:
            self.failed += 1
        else:
            self.succeeded += 1
            self.writes += act.role == "mutating"
            self.files.update(act.changes)

    def new_tools(self, calls_ever: Mapping[str, int]) -> list[str]:
        """A tool is new if all its calls, at any depth, lie since the start."""
        return sorted(tool for tool in self.tools if calls_ever.get(tool, 0) <= self._calls[tool])
