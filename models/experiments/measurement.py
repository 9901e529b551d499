"""From what commands did to what they measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean

from ..errors import BadInput
from ..limits import MAX_METRIC_VALUE, MAX_METRICS
from .records import Failure, Run, Study

_MILLISECONDS_IN = {
    unit: size
    for size, units in (
        (1e-6, "ns nanosecond nanoseconds"),
        (1e-3, "us \u00b5s \u03bcs microsecond microseconds"),
        (1, "ms msec millisecond milliseconds"),
        (1000, "s sec secs second seconds"),
        (60_000, "min mins minute minutes"),
        (3_600_000, "h hr hour hours"),
    )
    for unit in units.split()
}
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Execution:
    exit_code: int | None
    wall_ms: float
    timed_out: bool = False
    metrics: dict[str, str] = field(default_factory=dict[str, str])
    output: str = ""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def ending(self) -> str:
        if self.timed_out:
            return "timed out"
        killed = self.exit_code is None or self.exit_code < 0
        return "was killed" if killed else f"exited with {self.exit_code}"


def is_time(unit: str) -> bool:
    return unit.strip().lower() in _MILLISECONDS_IN


def number(text: str, unit: str = "") -> float | None:
    """A finite number, which its unit may follow."""
    digits = text.strip().removesuffix(unit).strip()
    return float(digits) if _NUMBER.fullmatch(digits) and abs(float(digits)) <= MAX_METRIC_VALUE else None


def no_metric(study: Study, why: str) -> BadInput:
    return BadInput(f"no metric: the command printed no line `METRIC {study.metric}=VALUE`, and {why}")


def measure(
    study: Study, run_id: str, command: str, executions: Sequence[Execution], checks: Execution | None
) -> Run:
    """Raises BadInput when the command succeeded and its value cannot be used."""
    if failed := next((each for each in executions if not each.ok), None):
        failure: Failure = "timed_out" if failed.timed_out else "crashed"
        return Run(id=run_id, command=command, failure=failure, reason=f"the command {failed.ending}")
    printed = [each.metrics[study.metric] for each in executions if study.metric in each.metrics]
    if 0 < len(printed) < len(executions):
        raise no_metric(study, "other repeats did")
    scale = _MILLISECONDS_IN.get(study.unit.strip().lower(), 1000)
    samples = [_value(study, text) for text in printed] or [each.wall_ms / scale for each in executions]
    failed_checks = f"the checks {checks.ending}" if checks and not checks.ok else None
    return Run(
        id=run_id,
        command=command,
        value=mean(samples),
        source="metric" if printed else "wall",
        samples=samples,
        metrics=_secondary(study, executions),
        failure="checks_failed" if failed_checks else None,
        reason=failed_checks,
    )


def _value(study: Study, text: str) -> float:
    if (value := number(text, study.unit)) is None:
        raise BadInput(f"METRIC {study.metric}={text[:40]} is not a finite number, such as 12.5 or 1e-3")
    return value


def _secondary(study: Study, executions: Sequence[Execution]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for each in executions:
        for name, text in each.metrics.items():
            if name != study.metric and (value := number(text)) is not None:
                values.setdefault(name, []).append(value)
    return {name: mean(found) for name, found in list(values.items())[:MAX_METRICS]}
