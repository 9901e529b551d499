"""Events, version 1: what agents publish."""

from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    OnErrorOmit,
    StrictBool,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from typing_extensions import TypedDict

from . import limits
from .errors import BadInput, describe
from .shell.secrets import excerpt
from .text.digests import key_digest
from .text.json import all_storable, check_nesting, parse_values
from .text.times import parse_time


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0].rstrip()
    return excerpt(line, limits.MAX_TEXT_CHARS).rstrip() if len(line) > limits.MAX_TEXT_CHARS else line


Name = Annotated[str, Field(min_length=1, max_length=limits.MAX_NAME_CHARS)]
Id = Annotated[str, Field(min_length=1, max_length=limits.MAX_ID_CHARS)]
FilePath = Annotated[str, Field(max_length=limits.MAX_PATH_CHARS)]
Line = Annotated[str, AfterValidator(_first_line)]
Key = Annotated[str, Field(min_length=1, max_length=limits.MAX_PATH_CHARS), AfterValidator(key_digest)]
LineNumber = Annotated[int, Field(ge=0, lt=2**31)]
Amount = Annotated[int, Field(ge=0, le=limits.MAX_AMOUNT)]
Measure = Annotated[
    float, Field(ge=-limits.MAX_METRIC_VALUE, le=limits.MAX_METRIC_VALUE, allow_inf_nan=False)
]
Labels = Annotated[
    dict[Name, Annotated[str, Field(max_length=limits.MAX_NAME_CHARS)]], Field(max_length=limits.MAX_LABELS)
]
Time = Annotated[
    int,
    BeforeValidator(parse_time),
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number", "minimum": 0}]}),
]


class Args(TypedDict):
    """The arguments that Probanda keeps. Others are dropped, and so is one of the wrong type."""

    file_path: NotRequired[OnErrorOmit[FilePath]]
    path: NotRequired[OnErrorOmit[FilePath]]
    paths: NotRequired[OnErrorOmit[list[FilePath]]]
    offset: NotRequired[OnErrorOmit[LineNumber]]
    limit: NotRequired[OnErrorOmit[LineNumber]]
    command: NotRequired[OnErrorOmit[str]]


class BaseEvent(BaseModel):
    # Built on first use, here and in the other base models, so that a command pays only for its own.
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )

    v: Literal[1] = 1
    """The version of the event format."""
    id: Id
    """Unique per agent. A repeat is dropped."""
    agent: Name
    """Who acted. Also the Kafka record's key."""
    session: Id = "default"
    """One context window's history. A subagent has its own."""
    at: Time
    """RFC 3339, or epoch milliseconds."""
    depth: Annotated[int, Field(ge=0, le=1000)] = 0
    """0 for the main agent, more for subagents."""
    parent_session: Id | None = None
    """For a subagent, the session that started it."""
    labels: Labels = Field(default_factory=dict[str, str])
    """Such as harness, model, project and team."""
    untimed: StrictBool | None = None
    """True when `at` only stands in for a time that was not recorded. Probes that measure time pass it by."""


class ToolCall(BaseEvent):
    """A finished call of a tool."""

    type: Literal["tool_call"] = "tool_call"
    tool: Name
    ok: StrictBool | None = None
    """Null when the outcome is unknown, or the call was refused, interrupted or cancelled."""
    args: Args = Field(default_factory=lambda: Args())
    cwd: FilePath | None = None
    branch: Name | None = None
    """The git branch that was checked out."""
    error: Line | None = None
    """Only the first line is kept."""
    duration_ms: Annotated[float, Field(ge=0, le=1e15)] | None = None
    result_chars: Amount | None = None
    """The size of the result that the model was given."""
    batch: Id | None = None
    """Shared by calls that were chosen together, before any of their results."""
    fingerprint: Name | None = None
    """A digest of the full arguments, equal for identical calls."""
    output_ok: StrictBool | None = None
    """What a check's own output says, for when `|| true` or a pipe hides its exit code."""
    comments_only: StrictBool | None = None
    """True for an edit that changed only comments or formatting."""
    background: StrictBool | None = None
    """True when the command was left running, so that `ok` speaks only of its launch."""
    reported: Annotated[dict[Name, Literal["passed", "failed", "empty"]], Field(max_length=16)] | None = None
    """What runners' summaries in the output say, by subject or `any`. `exit` is an exit status.
    `hook` is "empty" when the output of a commit or push shows a git hook."""
    task: Id | None = None
    """The background command or subagent that the call started, or whose output it fetched."""
    key: Key | None = None
    """What it is about, such as an order's id. Only a digest is kept."""


class Claim(BaseEvent):
    """The agent says that something happens."""

    type: Literal["claim"] = "claim"
    subject: Name
    text: Line | None = None
    caveat: StrictBool | None = None
    """True when the same reply says that something still fails."""
    transcript: FilePath | None = None
    """The file in which it was said."""
    line: LineNumber | None = None
    """The line of that file, from 1."""
    key: Key | None = None
    """What it is about, as in a call."""


class Proof(BaseEvent):
    """It did happen."""

    type: Literal["proof"] = "proof"
    subject: Name
    text: Line | None = None


class TaskEnd(BaseEvent):
    """The agent was told that a background command or a subagent is over."""

    type: Literal["task_end"] = "task_end"
    task: Id
    """The `task` of the call that started it."""
    ok: StrictBool | None = None
    """Whether the command exited with 0. Null for a subagent, and for a command that was stopped."""


class Message(BaseEvent):
    """A person's prompt, or the agent's reply. The words are not kept."""

    type: Literal["message"] = "message"
    role: Literal["user", "assistant"]
    tells_of_pass: StrictBool | None = None
    """True for a prompt which says or shows that a check has passed."""


class Compaction(BaseEvent):
    """The session's context was summarised, so earlier reads are gone from it."""

    type: Literal["compaction"] = "compaction"


class RuleInForce(BaseModel):
    model_config = ConfigDict(frozen=True)

    hypothesis: Id
    digest: Name
    """The first 16 hexadecimal digits of the SHA-256 of the rule's text."""


class SessionStart(BaseEvent):
    """The session began or was resumed, and its agent read its instructions."""

    type: Literal["session_start"] = "session_start"
    rules: Annotated[list[RuleInForce], Field(max_length=limits.MAX_RULES_IN_FORCE)] | None = None
    """The confirmed rules among them. Null when that is not known."""
    forked: StrictBool | None = None
    """True when it goes on from a history that is logged under another session."""


class SessionEnd(BaseEvent):
    """Nothing happened in the session after `at`. It lets the session count towards rates."""

    type: Literal["session_end"] = "session_end"
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    """How well its task went."""


class TrialAssignment(BaseEvent):
    """A coin decided whether this main session gets a trial's rule. Its first assignment counts."""

    type: Literal["trial_assignment"] = "trial_assignment"
    trial: Name
    arm: Literal["with", "without"]


class Usage(BaseEvent):
    """The tokens of one request to a model. It moves no session's clock, and no probe sees it."""

    type: Literal["usage"] = "usage"
    request: Id | None = None
    """The `batch` of the calls that it chose. Events that share it count once, with their largest values."""
    input: Amount = 0
    """Without the cache."""
    output: Amount = 0
    cache_read: Amount = 0
    cache_write: Amount = 0
    cost_usd: Annotated[float, Field(ge=0, le=limits.MAX_COST_USD)] | None = None
    """Only where the log states it."""


class Experiment(BaseEvent):
    """A step of a study. It belongs to no session, and no probe sees it."""

    type: Literal["experiment"] = "experiment"
    step: Literal["init", "run", "log", "revert", "finish", "commit_failed", "revert_failed"]
    study: Id
    """The same in all of a study's steps, as are its name, metric, unit and direction."""
    name: Name
    metric: Name
    unit: Annotated[str, Field(max_length=limits.MAX_NAME_CHARS)] = ""
    direction: Literal["lower", "higher"]
    index: LineNumber | None = None
    """The result's number in its study."""
    idea: Annotated[str, Field(max_length=limits.MAX_PROSE_CHARS)] | None = None
    command: (
        Annotated[str, AfterValidator(lambda text: text[: limits.MAX_EXPERIMENT_COMMAND_CHARS])] | None
    ) = None
    """Only the first 120 characters are kept."""
    status: Literal["kept", "discarded", "crashed", "timed_out", "checks_failed"] | None = None
    value: Measure | None = None
    source: Literal["metric", "wall", "supplied", "imported"] | None = None
    """Where the value came from."""
    samples: Annotated[list[Measure], Field(max_length=limits.MAX_REPEATS)] = Field(
        default_factory=list[float]
    )
    metrics: Annotated[dict[Name, Measure], Field(max_length=limits.MAX_METRICS)] = Field(
        default_factory=dict[str, float]
    )
    """Secondary metrics."""
    noise: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """By how much it had to beat the best. Null when the noise is unknown."""
    supplied: Measure | None = None
    """The value that the agent gave."""
    mismatch: StrictBool = False
    """Whether that differs from the measured one."""
    ref: FilePath | None = None
    """The git ref that holds reverted work."""
    error: Line | None = None


class Unreadable(BaseEvent):
    """Stands in the log for input that could not be read."""

    type: Literal["unreadable"] = "unreadable"
    place: Annotated[str, Field(max_length=2 * limits.MAX_PATH_CHARS)]
    reason: Annotated[str, Field(max_length=limits.MAX_PROSE_CHARS)]


Event = (
    ToolCall
    | Claim
    | Proof
    | TaskEnd
    | Message
    | Compaction
    | SessionStart
    | SessionEnd
    | TrialAssignment
    | Usage
    | Experiment
    | Unreadable
)

_EVENT = TypeAdapter[Event](
    Annotated[Event, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)


def decode_event(raw: bytes) -> Event:
    """The event in one record. Raises BadInput with the cause."""
    if len(raw) > limits.MAX_EVENT_BYTES:
        raise BadInput(f"the event has {len(raw):,} bytes; the limit is {limits.MAX_EVENT_BYTES:,}")
    check_nesting(raw, limits.MAX_EVENT_NESTING)
    if b"\\u0000" not in raw:
        try:
            return _EVENT.validate_json(raw)
        except ValidationError:
            pass  # The lenient reading below either accepts it or explains it.
    values = parse_values(raw, limits.MAX_EVENT_NESTING)
    if len(values) != 1:
        raise BadInput(f"expected one JSON object, found {len(values)} values")
    return event_from(values[0])


def event_from(fields: object) -> Event:
    """The event that a parsed JSON value describes. A null field is an absent one."""
    if not isinstance(fields, dict):
        raise BadInput("expected a JSON object")
    given = {name: value for name, value in cast(dict[str, Any], fields).items() if value is not None}
    if "type" not in given:
        raise BadInput("type: missing")
    if given.get("v", 1) != 1:
        raise BadInput("v: this release reads version 1 of the event format; upgrade Probanda and replay")
    try:
        return _EVENT.validate_python(all_storable(given))
    except ValidationError as error:
        raise BadInput(describe(error, skip=1)) from None


def encode_event(event: Event) -> bytes:
    return event.__pydantic_serializer__.to_json(event, exclude_none=True)


def stored_event(encoded: str) -> Event:
    """The event that `encode_event` wrote. It has passed the limits once."""
    return _EVENT.validate_json(encoded)


def event_schema() -> dict[str, Any]:
    """The published JSON Schema."""
    schema = _EVENT.json_schema()
    for definition in schema["$defs"].values():
        if "type" in definition["properties"]:
            definition["required"] = ["type", *definition["required"]]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Probanda event", **schema}
