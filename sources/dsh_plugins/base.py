"""What the readers of the plugins' files share."""

from collections.abc import Iterable
from datetime import date
from typing import ClassVar, NamedTuple

from ...models import limits
from ...models.hypotheses.import_plans import Foreign
from ...models.hypotheses.imports import ImportedReadout
from ..reader import Found

DEFAULT_AGENT = "dsh"
"""As for DSH's session logs, so that an imported hypothesis goes on with their calls."""


class ReflectionState(NamedTuple):
    last_date: date | None
    sent: int


class Belonging(NamedTuple):
    """Something in a file that is no event. It goes into the decisions log."""

    agent: str
    item: Foreign | ImportedReadout | ReflectionState


class PluginReader:
    names_agents: ClassVar[bool] = True
    """These files have no sessions of their own that a second name would count twice."""
    max_record_bytes: ClassVar[int] = limits.MAX_LINE_BYTES
    max_nesting: ClassVar[int] = limits.MAX_EVENT_NESTING

    def __init__(self, agent: str | None, now: int, memory: str | None) -> None:
        self.agent = agent or DEFAULT_AGENT
        self.now = now
        self.belongings: list[Belonging] = []

    def pause(self, idle_since: int | None) -> Iterable[Found]:
        return ()

    @property
    def waiting(self) -> int:
        return 0

    def remember(self) -> str | None:
        return None
