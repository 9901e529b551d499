"""What a study keeps in `.auto/`, version 1. Unknown fields are ignored."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from .. import limits
from ..errors import describe
from ..events import Id, Measure, Name, Time
from ..text.json import storable

Direction = Literal["lower", "higher"]
Failure = Literal["crashed", "timed_out", "checks_failed"]
Status = Literal["kept", "discarded", Failure]
Source = Literal["metric", "wall", "supplied", "imported"]
Index = Annotated[int, Field(ge=0, lt=2**31 - 1)]
ObjectName = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    v: Literal[1] = 1


class Study(Record):
    id: Id
    name: Name
    metric: Name
    unit: Annotated[str, Field(max_length=limits.MAX_NAME_CHARS)] = ""
    direction: Direction
    agent: Name
    started: Time
    checks: str | None = None
    checks_masked: bool = False
    """The command held a secret. The whole of it is in `local/`, which git does not see."""
    protected: list[str] = Field(default_factory=list[str])
    """Files, folders and globs. A run that changes one is never kept."""
    snapshot: ObjectName | None = None
    """The workspace at the start."""

    def gain(self, value: float, over: float) -> float:
        return over - value if self.direction == "lower" else value - over


class Reading(Record):
    command: str | None = None
    value: Measure | None = None
    """The mean of the samples. None after a crash or a timeout."""
    source: Source | None = None
    samples: Annotated[list[Measure], Field(max_length=limits.MAX_REPEATS)] = Field(
        default_factory=list[float]
    )
    metrics: Annotated[dict[Name, Measure], Field(max_length=limits.MAX_METRICS)] = Field(
        default_factory=dict[str, float]
    )


class Run(Reading):
    """Measured, and not yet logged."""

    id: Id
    failure: Failure | None = None
    reason: str | None = None
    tree: ObjectName | None = None
    """Stands for `snapshot` in a run from an older release."""
    snapshot: ObjectName | None = None
    """The files as they were measured."""
    folder: str = ""
    """Where the command ran, within the study's folder."""


class Result(Reading):
    """A line of `log.jsonl`."""

    index: Index
    idea: Annotated[str, Field(max_length=limits.MAX_PROSE_CHARS)]
    unit: str = ""
    kept: bool
    status: Status
    timestamp: str
    reason: str = ""
    noise: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    supplied: Measure | None = None
    mismatch: bool = False
    flags: list[str] = Field(default_factory=list[str])
    """Why it may not be comparable with the best before it."""
    id: Id
    agent: Name
    snapshot: ObjectName | None = None
    """Of a kept result: the state that a revert returns to."""

    @property
    def is_sound(self) -> bool:
        """It ran to the end, passed the checks and gave a value."""
        return self.status in ("kept", "discarded") and self.value is not None


def read_results(lines: Iterable[str], place: str) -> tuple[list[Result], list[str]]:
    """The results, and a warning for each damaged line. A line that a merge repeated counts once."""
    results: dict[str, Result] = {}
    warnings: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            result = Result.model_validate_json(storable(line))
        except ValidationError as error:
            warnings.append(f"{place}, line {number} is damaged and was skipped: {describe(error)}")
        else:
            results.setdefault(result.id, result)
    return list(results.values()), warnings
