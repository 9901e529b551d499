"""The table of actions, and what all of them share: checked parameters, the lock, and delivery."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from ...models.errors import BadInput, ProbandaError, describe
from ...models.experiments.display import as_text
from ...models.experiments.requests import Finish, Init, Log, Measure, Report, Request, Show
from ...models.experiments.summary import history, summarise
from ...models.text.json_object import Json
from ...workspace.study import read_text
from . import runs, steps
from .bench import Bench
from .delivery import deliver
from .finish import finish

if TYPE_CHECKING:
    from ..wiring import Probanda

Asked = TypeVar("Asked", bound=Request)


def checked(model: type[Asked], parameters: Mapping[str, Any]) -> Asked:
    try:
        return model.model_validate(dict(parameters))
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def _status(bench: Bench, request: Show) -> Json:
    study, results = bench.study, bench.results()
    status = summarise(study, results) | {"history": history(study, results)}
    status["unlogged_run"] = bench.pending() is not None
    for each in [each for each in results if each.kept and each.flags][-3:]:
        bench.warn(f"Run {each.index} was kept, but {'; and '.join(each.flags)}.")
    if request.format == "full":
        status["charter"] = read_text(bench.folder.charter).encode(errors="replace").decode()
    return status | {"text": as_text(status, request.format)}


def perform(
    app: "Probanda | None",
    here: Path,
    action: str,
    parameters: Mapping[str, Any],
    progress: runs.Progress = runs.quietly,
) -> Json:
    actions: dict[str, tuple[type[Request], Callable[[Bench, Any], Json]]] = {
        "init": (Init, steps.init),
        "run": (Measure, partial(runs.run, progress=progress)),
        "plan": (Request, runs.plan),
        "record": (Report, runs.record),
        "log": (Log, steps.log),
        "status": (Show, _status),
        "revert": (Request, steps.revert),
        "finish": (Finish, finish),
    }
    if action not in actions:
        raise BadInput(f"action: expected one of {', '.join(actions)}")
    model, step = actions[action]
    request = checked(model, parameters)
    bench = Bench(app, here, request.agent, new=action == "init")
    try:
        with nullcontext() if action == "status" else bench.locked():
            reply = step(bench, request)
    except ProbandaError:
        if action == "revert":  # Its failure is an event too.
            deliver(bench)
        raise
    return reply | {"unsent": deliver(bench), "warnings": bench.warnings}
