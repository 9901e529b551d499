"""A study's records as events, and back."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ..events import Experiment
from ..limits import MAX_ID_CHARS, MAX_PROSE_CHARS
from ..shell.secrets import mask, mask_secrets
from ..text.times import format_time, parse_time
from .records import Result, Study

_SHARED = {
    "index",
    "idea",
    "command",
    "status",
    "value",
    "source",
    "samples",
    "metrics",
    "noise",
    "supplied",
    "mismatch",
}


def step_event(study: Study, step: str, key: str, at: int, agent: str, **fields: Any) -> Experiment:
    """The id follows from the study and the key, so a step that is sent twice counts once."""
    for name in ("idea", "command", "error"):
        if text := fields.get(name):  # Masked before it is cut, as half a secret may no longer look like one.
            fields[name] = (mask_secrets if name == "command" else mask)(text)[:MAX_PROSE_CHARS]
    terms = study.model_dump(include={"name", "metric", "unit", "direction"})
    head = {
        "id": f"{study.id}:{step}:{key}"[-MAX_ID_CHARS:],
        "agent": agent,
        "at": at,
        "step": step,
        "study": study.id,
    }
    return Experiment.model_validate(head | terms | fields)


def start_event(study: Study) -> Experiment:
    return step_event(study, "init", "0", study.started, study.agent)


def result_event(study: Study, result: Result) -> Experiment:
    at = study.started
    with suppress(ValueError):
        at = parse_time(result.timestamp)
    return step_event(study, "log", result.id, at, result.agent, **result.model_dump(include=_SHARED))


def from_events(steps: Sequence[Experiment]) -> tuple[Study, list[Result]]:
    first = steps[0]
    terms = first.model_dump(include={"name", "metric", "unit", "direction", "agent"})
    study = Study(id=first.study, started=first.at, **terms)
    logged = sorted((each for each in steps if each.step == "log"), key=lambda each: each.index or 0)
    return study, [_result(each) for each in logged]


def _result(event: Experiment) -> Result:
    status = event.status or "discarded"
    fields = {"index": 0, "idea": ""} | event.model_dump(include=_SHARED, exclude_none=True)
    if status in ("crashed", "timed_out"):
        fields["value"] = None
    own = {"status": status, "kept": status == "kept", "timestamp": format_time(event.at)}
    return Result.model_validate(fields | own | {"id": event.id, "agent": event.agent, "unit": event.unit})
