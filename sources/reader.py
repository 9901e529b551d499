"""What every reader of a log format provides."""

from collections.abc import Iterable
from typing import Any, ClassVar, Protocol

from ..models.events import Event


class Reader(Protocol):
    """Turns the JSON records of one file into events that are safe to log: metadata only, secrets masked."""

    format: ClassVar[str]
    """The format's name, which for a harness is also the default agent."""
    names_agents: ClassVar[bool]
    """Whether the records say who acted. If not, the importer chooses, and a session belongs to one agent."""
    max_line_bytes: ClassVar[int]
    max_nesting: ClassVar[int]

    def __init__(self, path: str, agent: str | None, memory: str | None) -> None:
        """`memory` is what `remember` returned when the file was last read."""

    @classmethod
    def recognises(cls, record: dict[str, Any]) -> bool:
        """Whether this record shows that its file has this format."""
        ...

    def read(self, record: dict[str, Any]) -> Iterable[Event]:
        """The events that this record completes. Raises BadInput for a record that cannot be used."""
        ...

    def pause(self) -> Iterable[Event]:
        """At the file's present end: finished events that were waiting their turn behind an open call."""
        ...

    def abandon(self) -> Iterable[Event]:
        """After `pause`, when the session is over: the calls that never got a result."""
        ...

    @property
    def waiting(self) -> int:
        """How many calls are held back until their result is written."""
        ...

    def remember(self) -> str:
        """What the next run needs in order to go on from here. It is stored, so it holds metadata only."""
        ...
