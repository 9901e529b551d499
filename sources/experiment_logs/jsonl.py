"""The JSON Lines logs of pi-autoresearch, its look-alikes, and dsh-autoresearch."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from ...models.errors import BadInput
from ...models.experiments.measurement import number
from ...models.experiments.records import Direction
from ...models.limits import MAX_LINE_NESTING
from ...models.text.json import all_storable, parse_values
from ...models.text.times import parse_time
from ..fields import first_of
from .draft import Draft, DraftRun, draft_run

Fields = dict[str, Any]

_DIRECTIONS: dict[str, Direction] = {
    "lower": "lower",
    "minimize": "lower",
    "higher": "higher",
    "maximize": "higher",
}
_LATEST_IN_SECONDS = 1e11


def read_jsonl(text: str, problems: list[str]) -> list[Draft]:
    """A config line starts a study. In a log with none, a new segment or metric does."""
    drafts: list[Draft] = []
    configured, segments = False, list[object]()
    for line, fields in _objects(text, problems):
        if fields.get("type") == "config":
            drafts.append(_draft(line, fields))
            configured, segments = True, []
        elif fields.get("type") in (None, "result", "run"):
            try:
                run = _run(fields)
            except BadInput as error:
                problems.append(f"line {line} was skipped: {error}")
                continue
            segment = fields.get("segment"), fields.get("metricName")
            if not drafts or (not configured and segment not in segments):
                drafts.append(_draft(line, fields))
                segments = []
            if segment not in segments:
                if segments:
                    problems.append(
                        f"line {line}: a new segment with no new config; its runs stay in the same study"
                    )
                segments.append(segment)
            drafts[-1].runs.append(run)
    return drafts


def _objects(text: str, problems: list[str]) -> Iterator[tuple[int, Fields]]:
    for line, raw in enumerate(text.split("\n"), 1):
        try:
            values = parse_values(raw.encode(), MAX_LINE_NESTING) if raw.strip() else []
            if not all(isinstance(value, dict) for value in values):
                raise BadInput("expected a JSON object")
        except BadInput as error:
            if '"config"' in raw[:40]:  # Its runs would be judged by the metric and direction before it.
                raise BadInput(f"line {line}: this config line is damaged ({error}); mend it") from None
            problems.append(f"line {line} was skipped: {error}")
        else:
            yield from ((line, all_storable(value)) for value in values)


def _words(fields: Fields, names: str) -> str:
    return "" if (value := first_of(fields, names)) is None else str(value).strip()


def _draft(line: int, fields: Fields) -> Draft:
    return Draft(
        line,
        metric=_words(fields, "metricName metric_name") or "value",
        name=_words(fields, "name"),
        unit=_words(fields, "metricUnit metric_unit unit"),
        direction=_DIRECTIONS.get(_words(fields, "bestDirection best_direction direction").lower()),
    )


def _run(fields: Fields) -> DraftRun:
    value, status = number(_words(fields, "value metric")), fields.get("status")
    if status is None:
        if not isinstance(fields.get("kept"), bool):
            raise BadInput("it has neither `status` nor `kept`")
        status = "keep" if fields["kept"] else "discard"
        if value is None or first_of(fields, "exitCode exit_code"):
            status = "crash"
        if first_of(fields, "timedOut timed_out"):
            status = "timeout"
    others = cast(Fields, fields["metrics"]) if isinstance(fields.get("metrics"), dict) else {}
    metrics = {name: number(str(each)) for name, each in others.items()}
    run = draft_run(status, value, _words(fields, "description idea"), metrics)
    return run._replace(at=_time(first_of(fields, "timestamp ts")), command=_words(fields, "command") or None)


def _time(value: object) -> int | None:
    with suppress(ValueError):
        return parse_time(
            value * 1000 if isinstance(value, int | float) and value < _LATEST_IN_SECONDS else value
        )
    return None
