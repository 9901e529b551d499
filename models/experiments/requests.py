"""The settings, and the parameters of each action. Names may be in camelCase or snake_case."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from .. import limits
from ..events import Name
from ..text.json import all_storable
from .records import Direction

_WEEK_SECONDS = 7 * 24 * 3600


def _finite(value: float) -> float:
    if not abs(value) <= limits.MAX_METRIC_VALUE:
        raise ValueError(f"not a finite number of at most {limits.MAX_METRIC_VALUE:g}")
    return value


def _metric_name(name: str) -> str:
    if "=" in name or not name.isprintable():
        raise ValueError("must fit in a line `METRIC name=value`, so no `=` and no line break")
    return name


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Command = Annotated[Words, Field(max_length=limits.MAX_RUN_COMMAND_CHARS)]
Pattern = Annotated[str, Field(min_length=1, max_length=limits.MAX_PATH_CHARS)]
Seconds = Annotated[float, Field(gt=0, le=_WEEK_SECONDS)]
Repeats = Annotated[int, Field(ge=1, le=limits.MAX_REPEATS)]


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, validate_by_name=True, defer_build=True
    )


class ExperimentConfig(_Strict):
    shell: Words | None = None
    """`sh`, `bash`, `pwsh`, `cmd` or a path to one. None: `sh`, or `cmd` on Windows."""
    auto_revert: bool = False
    experiment_timeout_ms: Annotated[int, Field(ge=1, le=_WEEK_SECONDS * 1000)] = 600_000


class Request(_Strict):
    agent: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        return all_storable({name: value for name, value in given.items() if value is not None})


class Init(Request):
    name: Annotated[Words, Field(max_length=limits.MAX_NAME_CHARS)]
    metric: Annotated[Words, Field(max_length=limits.MAX_NAME_CHARS), AfterValidator(_metric_name)]
    unit: Annotated[str, Field(max_length=limits.MAX_NAME_CHARS)] = ""
    direction: Direction
    checks: Command | None = None
    protect: Annotated[list[Pattern], Field(max_length=limits.MAX_PROTECTED_PATHS)] = []


class Measure(Request):
    command: Command
    timeout: Seconds | None = None
    repeat: Repeats = 1


class Executed(_Strict):
    """What a command did that the caller ran."""

    exit_code: int | None = None
    wall_ms: Annotated[float, Field(ge=0, le=1e15)]
    timed_out: bool = False
    output: str = ""


class Report(Request):
    command: Command
    executions: Annotated[list[Executed], Field(min_length=1, max_length=limits.MAX_REPEATS)]
    checks: Executed | None = None


class Log(Request):
    idea: Annotated[Words, Field(max_length=limits.MAX_PROSE_CHARS)]
    value: Annotated[float, AfterValidator(_finite)] | None = None
    auto_revert: bool | None = None


class Finish(Request):
    commit: bool = False


class Show(Request):
    format: Literal["trend", "table", "full"] = "trend"


class Loop(Request):
    """What is absent comes from the loop that is being resumed."""

    propose: Command
    command: Command
    timeout: Seconds | None = None
    propose_timeout: Seconds = 1800
    repeat: Repeats = 1
    rounds: Annotated[int, Field(ge=1)] | None = None
    budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Seconds."""
    max_losses: Annotated[int, Field(ge=1)] | None = None
