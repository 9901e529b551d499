"""Looking at studies, and bringing them into the store."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ....models.errors import Unavailable
from ....models.text.json_object import Json
from .. import options as o
from ..output import caution, emit, opened, say, table
from .experiments import Direction, Workspace, commands, group, perform, show

__all__ = ["commands"]

Stored = Annotated[bool, Option("--stored", help="Read the store, not this workspace.")]


def _show_studies(studies: list[Json]) -> None:
    from ....models.experiments.verdicts import figure

    if not studies:
        say("No study here. `--stored` lists those in the store.")
        return
    rows = (
        (
            *(each["study"], each["name"], f"{each['metric']} ({each['direction']})", each["runs"]),
            *(
                None if each[name] is None else figure(each[name], each["unit"])
                for name in ("baseline", "best")
            ),
        )
        for each in studies
    )
    table("Study|Name|Metric|>Runs|>Baseline|>Best", rows)


@group.command()
def status(
    form: Annotated[
        Literal["trend", "table", "full"], Option("--format", help="How much to show.")
    ] = "trend",
    study: Annotated[str | None, Option(help="Another study's id, or the start of it.")] = None,
    stored: Stored = False,
    workspace: Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """The best, the worst and the trend."""
    if study is None and not stored:
        show(as_json, perform(workspace, "status", format=form))
        return
    from ...experiments import library
    from ...experiments.bench import Bench

    bench = Bench(None, workspace, None)
    wanted = bench.study.id if study is None else study
    studies = (
        [] if stored else [each for each in library.local_studies(bench) if each[0].id.startswith(wanted)]
    )
    if not studies:
        with opened() as app:
            studies = library.stored_studies(app, wanted)
    show(as_json, library.status_of(studies, wanted, form) | {"warnings": bench.warnings})


@group.command("list")
def list_studies(stored: Stored = False, workspace: Workspace = Path(), as_json: o.JsonFlag = False) -> None:
    """This workspace's studies, or with --stored those of the whole fleet."""
    from ...experiments import library
    from ...experiments.bench import Bench

    if stored:
        with opened() as app:
            studies = library.stored_studies(app)
    else:
        studies = library.local_studies(Bench(None, workspace, None))
    emit(as_json, library.listing(studies), _show_studies)


@group.command("import")
def import_log(
    file: Annotated[Path, Argument(metavar="FILE", help="The log. Its format is detected.")],
    direction: Annotated[
        Direction | None, Option(help="Which way is better, if the file does not say.")
    ] = None,
    agent: Annotated[str | None, Option(help="Whose studies they are.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Store a log of pi-autoresearch or dsh-autoresearch, or a results.tsv."""
    from ....models.experiments.requests import Request
    from ...experiments.actions import checked
    from ...experiments.bench import Bench
    from ...experiments.library import import_file

    bench = Bench(None, Path(), checked(Request, {"agent": agent}).agent)
    emit(as_json, import_file(bench, file, direction), _show_studies)
    caution(bench.warnings[:30] + [f"and {len(bench.warnings) - 30} more"] * (len(bench.warnings) > 30))


@group.command()
def sync(workspace: Workspace = Path(), as_json: o.JsonFlag = False) -> None:
    """Send all of .auto/ to the store again. Repeats are dropped there."""
    from ...experiments.bench import Bench
    from ...experiments.delivery import deliver

    bench = Bench(None, workspace, None)
    if not any(bench.folder.finished()):
        _ = bench.study  # Raises if there is none.
    if deliver(bench, everything=True) or bench.warnings:
        raise Unavailable(bench.warnings[-1])
    show(as_json, {"unsent": 0, "warnings": [], "text": "The store has every step."})
