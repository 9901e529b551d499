"""What a probe is: frozen parameters, a small state, and one step per event."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ..sessions import Seen
from ..text.times import DAY, parse_duration

Verdict = Literal["violated", "survived"]
Polarity = Literal["violation-refutes", "violation-supports"]
State = TypeVar("State")


def _milliseconds(value: object) -> object:
    spelled = parse_duration(value) if isinstance(value, str) else None
    return value if spelled is None else spelled


Duration = Annotated[int, BeforeValidator(_milliseconds), Field(ge=0, le=3660 * DAY)]
"""Milliseconds. Users may also write `90s` or `10m`."""
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Out(Protocol):
    """Where a step reports. Everything is attributed to the event being stepped."""

    def evidence(self, verdict: Verdict, summary: str, **facts: Any) -> None:
        """One piece for the count rule: a line for people, and JSON values for programs."""

    def trial(self, hit: bool) -> None:
        """One chance to violate, for the rate. A hit took it."""

    def skip(self, reason: str) -> None:
        """The event could not be judged."""

    def outcome(self, group: str, calls: int, failures: int) -> None:
        """Calls made under one of the probe's two `groups`."""


class Parameters(BaseModel):
    """Spelled in camelCase outside Python."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, validate_by_name=True, defer_build=True
    )


class Probe(Parameters, Generic[State]):
    """Subclasses declare their parameters as fields. `step` must be pure: no I/O, clock or randomness."""

    kind: ClassVar[str]
    machine: ClassVar[str] = "custom"
    """The stream table that holds its states."""
    per: ClassVar[Literal["session", "agent"]] = "session"
    follows_subagents: ClassVar[bool] = False
    """Subagents step their parent's state, even when only main sessions are in scope for evidence."""
    default_polarity: ClassVar[Polarity] = "violation-refutes"
    default_decide: ClassVar[Literal["count", "never"]] = "count"
    unit: ClassVar[str] = "trials"
    hit: ClassVar[str] = "were violations"
    """With `unit`, words a rate: "12% of reads were repeats"."""
    groups: ClassVar[tuple[str, str] | None] = None
    """Two conditions whose failure rates can be compared, the wanted one first."""

    @abstractmethod
    def start(self) -> State:
        """The empty state: a dataclass of JSON values. States are stored, so new fields need defaults."""

    @abstractmethod
    def step(self, state: State, seen: Seen, out: Out) -> None:
        """Advance `state` in place by one event in scope, of any type but a session's end."""

    @abstractmethod
    def needs(self) -> str:
        """Completes "Evidence needs ...", to explain why there is none."""

    def open_trials(self, state: State, seen: Seen) -> Sequence[bool]:
        """For each undecided trial, whether it is a hit if the stretch ends with `seen`. Changes nothing."""
        return ()

    def end(self, state: State, seen: Seen, out: Out) -> None:
        """Evidence that a session's end settles. Its trials are `open_trials`, as the session may go on."""

    def in_words(self) -> str | None:
        """What it checks, where its parameters say more than its kind."""
        return None

    def rate_words(self) -> tuple[str, str]:
        """`unit` and `hit`, for these parameters."""
        return self.unit, self.hit

    @property
    def measures_time(self) -> bool:
        """Then it is given no event that lacks a time of its own. Durations are named `..._ms`."""
        return any(name.endswith("_ms") and value is not None for name, value in self)

    def default_bound(self) -> float:
        """The rate that a hypothesis is compared with, unless it names its own."""
        return 0.2
