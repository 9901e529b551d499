"""The steps of the experiment loop. Their imports wait until one runs."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ....models.errors import BadInput, ProbandaError
from ....models.text.json_object import Json
from ....models.text.times import parse_duration
from .. import options as o
from ..output import caution, emit, progress_bar, say, text, wants_json

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True)
commands.add_typer(
    group, name="experiment", help="Try, measure, keep or revert.", rich_help_panel="Experiments"
)

Workspace = Annotated[Path, Option(help="Work there, not in the current folder.")]
Direction = Literal["lower", "higher"]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="For each execution (600).")]
_COMMAND = Argument(metavar="-- COMMAND", help="One word is a shell line. Several keep their quoting.")


def show(as_json: bool, reply: Json) -> None:
    emit(as_json, reply, lambda _: say(reply["text"]))
    caution(reply["warnings"])


def perform(workspace: Path, action: str, **parameters: Any) -> Json:
    from ...experiments import actions as experiment_actions

    with progress_bar() as progress:
        return experiment_actions.perform(None, workspace, action, parameters, progress)


def _shell_line(words: list[str] | None) -> str | None:
    if not words or len(words) == 1:
        return words[0] if words else None
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@group.command()
def init(
    name: Annotated[str, Argument(metavar="NAME", help="What to call the study.")],
    metric: Annotated[str, Option(help="The name in the command's line `METRIC name=value`.")],
    direction: Annotated[Direction, Option(help="Which way is better.")],
    unit: Annotated[str, Option(help="With ms, s or the like, wall time can be the value.")] = "",
    checks: Annotated[str | None, Option(help="A command that must succeed for a keep.")] = None,
    protect: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="A file, folder or glob whose change forbids a keep. Repeatable."),
    ] = None,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Start a study in this folder."""
    terms = {"metric": metric, "unit": unit, "direction": direction, "checks": checks, "protect": protect}
    show(as_json, perform(workspace, "init", name=name, **terms))


@group.command()
def run(
    command: Annotated[list[str], _COMMAND],
    timeout: Timeout = None,
    repeat: Annotated[int, Option(help="Measure this often, to learn the noise.")] = 1,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Measure a command, then run the checks."""
    reply = perform(workspace, "run", command=_shell_line(command), timeout=timeout, repeat=repeat)
    if not wants_json(as_json):
        failed = reply["checks"]["output"] if reply["failure"] == "checks_failed" else ""
        for output in filter(None, (reply["output"], failed)):
            say("\n".join(output.splitlines()[-20:]))
    show(as_json, reply)


@group.command()
def log(
    idea: Annotated[str, Option(help="What was tried.")],
    value: Annotated[float | None, Option(help="Your own figure. A measured one wins.")] = None,
    auto_revert: Annotated[bool | None, Option(help="Revert a loss at once.")] = None,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Record the last run, judge it, and commit .auto/."""
    reply = perform(workspace, "log", idea=idea, value=value, auto_revert=auto_revert)
    show(as_json, reply)
    if "revert_error" in reply:
        raise ProbandaError("the files still hold the idea that lost")


@group.command()
def revert(workspace: Workspace = Path(), as_json: o.JsonFlag = False) -> None:
    """Return to the last kept state. What goes is saved under a git ref."""
    show(as_json, perform(workspace, "revert"))


@group.command()
def finish(
    commit: Annotated[bool, Option("--commit", help="Also commit the kept changes, and only those.")] = False,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Put the study away, so that another can start."""
    show(as_json, perform(workspace, "finish", commit=commit))


@group.command()
def loop(
    command: Annotated[list[str] | None, _COMMAND] = None,
    propose: Annotated[str | None, Option(help="Reads the charter and history, and changes files.")] = None,
    rounds: Annotated[int | None, Option(help="Stop after this many (20, with no other limit).")] = None,
    budget: Annotated[str | None, Option(help="Start no round after this long: 90s, 8h.")] = None,
    max_losses: Annotated[int | None, Option(help="Stop after this many losses in a row.")] = None,
    repeat: Annotated[int | None, Option(help="Measure this often in each round (1).")] = None,
    timeout: Timeout = None,
    propose_timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For the proposer (1800).")
    ] = None,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Propose, measure, log, keep or revert, and again. It resumes a loop that was interrupted."""
    from ...experiments.bench import Bench
    from ...experiments.loop import loop as run_loop

    milliseconds = None if budget is None else parse_duration(budget) or parse_duration(f"{budget}s")
    if budget is not None and not milliseconds:
        raise BadInput("--budget: expected a length of time, such as 90s, 30m or 8h")
    limits = {"rounds": rounds, "budget": milliseconds and milliseconds / 1000, "max_losses": max_losses}
    running = {"command": _shell_line(command), "repeat": repeat, "timeout": timeout}
    parameters = {"propose": propose, "propose_timeout": propose_timeout, **limits, **running}
    bench = Bench(None, workspace, None)
    reply = run_loop(bench, parameters, lambda line: typer.echo(text(line).plain, err=True))
    show(as_json, reply | {"warnings": bench.warnings})
    if reply["stopped"] == "proposer":
        raise ProbandaError("the proposer failed three times in a row")
