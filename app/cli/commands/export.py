"""Commands for analysts: exports, and the read-only role."""

import io
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

import typer

from ....models.errors import BadInput
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ....projections.registry import VIEWS
from ...services.store import export as exporting
from ...services.store import retention
from .. import options as o
from ..files import whole_or_not_at_all
from ..output import caution, emit, opened, say, wants_json

commands = typer.Typer()
PANEL = "Analysis"
_BY_SUFFIX: dict[str, exporting.Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
}


@commands.command(rich_help_panel=PANEL)
def export(
    view: Annotated[
        str,
        typer.Argument(metavar="VIEW", help=f"One of {', '.join(VIEWS)}.", autocompletion=lambda: [*VIEWS]),
    ],
    form: Annotated[
        Literal["csv", "jsonl", "json", "parquet"] | None,
        typer.Option("--format", help="By default, what the file's name ends in, or else csv."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="In place of standard output.")
    ] = None,
    agent: o.Agent = None,
    bom: Annotated[bool, typer.Option("--bom", help="Mark a CSV file as UTF-8, for Excel.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Write out one of the SQL views."""
    exporting.shape_of(view)
    output = None if output == Path("-") else output
    if output is None and wants_json(as_json):
        if form == "parquet":
            raise BadInput("--json prints JSON; give Parquet a file with -o")
        form = "json"
    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", "csv")
    if form == "parquet" and output is None and sys.stdout.isatty():
        raise BadInput("Parquet is not text; name a file with -o")
    with opened() as app, _standard_output() if output is None else whole_or_not_at_all(output) as out:
        if bom and form == "csv":
            out.write("\ufeff".encode())
        caution(retention.notes(app) if view in retention.DETAIL_VIEWS else ())
        rows = exporting.export(app, view, form, out, agent)
    if output is not None:
        reply = {"view": view, "format": form, "rows": rows, "file": str(output)}
        emit(as_json, reply, lambda _: say(f"Wrote {counted(rows, 'row')} of {view} to {output}."))


class _Terminal(io.BytesIO):
    """Shows control codes, where a file or a pipe gets them as they are."""

    def write(self, data: object, /) -> int:
        assert isinstance(data, bytes)
        say(data.decode().replace("\r\n", "\n").removesuffix("\n"))
        return len(data)


@contextmanager
def _standard_output() -> Generator[BinaryIO]:
    yield _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
    sys.stdout.buffer.flush()


@commands.command("analyst-role", rich_help_panel=PANEL)
def analyst_role(
    only_print: Annotated[bool, typer.Option("--print", help="Print the SQL, and change nothing.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Create a Postgres role that can read the views and nothing else."""
    with opened() as app:
        reply = exporting.analyst_role(app, create=not only_print)
    emit(as_json, reply, _show_statements if only_print else _show_role)


def _show_statements(reply: Json) -> None:
    for statement in reply["statements"]:
        say(f"{statement};")


def _show_role(reply: Json) -> None:
    say(f"The role {reply['role']} can read {len(reply['views'])} views. To give it to a database user:")
    say(f'  GRANT "{reply["role"]}" TO name;')
