"""Measuring: by running the command here, or from what a caller ran."""

from collections.abc import Callable, Sequence
from statistics import stdev

from ...models.errors import BadInput
from ...models.experiments.measurement import Execution, is_time, measure
from ...models.experiments.output import Output
from ...models.experiments.requests import Executed, Measure, Report, Request
from ...models.experiments.verdicts import best_of, check_comparable, figure
from ...models.shell.secrets import mask_secrets
from ...models.text.json import storable
from ...models.text.json_object import Json
from ...workspace.commands import execute, shell_words
from ...workspace.study import write_model
from .bench import Bench, new_id
from .guards import protected_files

Progress = Callable[[str, int, int], None]


def quietly(what: str, done: int, total: int) -> None:
    pass


def plan(bench: Bench, _: Request) -> Json:
    """What a caller needs to execute a run itself. The command is one more argument after `shell`."""
    checks, shell = bench.checks(), shell_words(bench.config.shell)
    bench.forget("run.json")
    return {
        "shell": shell,
        "timeout_ms": bench.config.experiment_timeout_ms,
        "cwd": str(bench.here),
        "checks": checks,
        "checks_cwd": str(bench.workspace),
        "text": f"Execute the command with {' '.join(shell)}, then record what it did.",
    }


def run(bench: Bench, request: Measure, progress: Progress = quietly) -> Json:
    study, checks_command, shell = bench.study, bench.checks(), shell_words(bench.config.shell)
    usual = bench.config.experiment_timeout_ms / 1000
    bench.forget("run.json")  # If this run comes to nothing, a log must not pick up an earlier one.
    executions: list[Execution] = []
    while len(executions) < request.repeat and all(each.ok for each in executions[-1:]):
        progress("Measuring", len(executions), request.repeat)
        executions.append(
            execute([*shell, request.command], bench.here, request.timeout or usual, study.metric)
        )
    checks = None
    if checks_command and executions[-1].ok:
        progress("Checking", 0, 1)
        checks = execute([*shell, checks_command], bench.workspace, max(usual, request.timeout or 0))
    return conclude(bench, request.command, executions, checks)


def record(bench: Bench, request: Report) -> Json:
    study = bench.study
    executions = [_execution(each, study.metric) for each in request.executions]
    if study.checks and request.checks is None and all(each.ok for each in executions):
        raise BadInput("checks: missing; this study has a checks command, which must be executed too")
    bench.forget("run.json")
    return conclude(bench, request.command, executions, request.checks and _execution(request.checks, ""))


def _execution(executed: Executed, metric: str) -> Execution:
    output = Output(metric)
    output.feed(executed.output.encode())
    output.end()
    return Execution(executed.exit_code, executed.wall_ms, executed.timed_out, output.metrics, output.tail)


def conclude(bench: Bench, command: str, executions: Sequence[Execution], checks: Execution | None) -> Json:
    study = bench.study
    measured = measure(study, new_id(), mask_secrets(command), executions, checks)
    check_comparable(study, measured, best_of(study, bench.results()))
    snapshot = bench.snapshots.save("As measured", protected_files(bench, study.protected))
    folder = storable(bench.here.relative_to(bench.workspace).as_posix())
    write_model(
        bench.folder.local("run.json"), measured.model_copy(update={"snapshot": snapshot, "folder": folder})
    )
    shared = measured.model_dump(include={"command", "value", "source", "samples", "metrics"})
    bench.note("run", status=measured.failure, **shared)

    last = next((each for each in executions if not each.ok), executions[-1])
    spread = stdev(measured.samples) if len(measured.samples) > 1 else None
    sentences = [f"{measured.reason.capitalize()}, so this cannot be kept."] if measured.reason else []
    if measured.value is not None:
        unit = study.unit
        if measured.source == "wall" and not is_time(unit):
            unit = "s"
            bench.warn(f"The command printed no `METRIC {study.metric}=VALUE`, so this is its wall time.")
        how = "one run, so the noise is unknown"
        if spread is not None:
            how = f"mean of {len(measured.samples)}, standard deviation {spread:.3g}"
        what = study.metric if measured.source == "metric" else "wall time"
        sentences.insert(0, f"{what} = {figure(measured.value, unit)} ({how}).")
    return shared | {
        "timed_out": last.timed_out,
        "exit_code": last.exit_code,
        "wall_ms": last.wall_ms,
        "failure": measured.failure,
        "stdev": spread,
        "output": storable(last.output),
        "checks": checks and {"ok": checks.ok, "output": storable(checks.output)},
        "text": " ".join(sentences),
    }
