"""Commands that read logs, and that list what was in them."""

from pathlib import Path
from typing import Annotated

import orjson
import typer

from ....models.events import event_schema
from ....models.text.json_object import Json
from ....projections.queries import facts
from ...services.events import ingest
from ...services.hypotheses import descriptions
from .. import ingest_output, render
from .. import options as o
from ..output import emit, opened, say, text, wants_json

commands = typer.Typer()
PANEL = "Logs"
ImportAgent = Annotated[
    str | None,
    typer.Option(help="Who acted, where the files do not say. By default PROBANDA_AGENT, or the harness."),
]


@commands.command("ingest", rich_help_panel=PANEL)
def ingest_command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH", help="Files, folders, or - for standard input. The format is detected."
        ),
    ],
    agent: ImportAgent = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep reading as they grow, until stopped.")
    ] = False,
    interval: Annotated[
        float, typer.Option(min=0.05, max=3600, help="With --follow: seconds between looks.")
    ] = 1,
    as_json: o.JsonFlag = False,
) -> None:
    """Read what is new in logs: harness sessions, message lists, ATIF, OpenTelemetry or native events."""
    with opened() as app:
        if follow:
            reply = ingest_output.follow_until_stopped(app, paths, agent, interval, quiet=wants_json(as_json))
        else:
            reply = ingest.ingest(app, paths, agent)
    emit(as_json, reply, ingest_output.show_import)


@commands.command(rich_help_panel=PANEL)
def tools(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """Calls and failures for each tool, subagents included."""
    with opened() as app, app.reading() as snapshot:
        rows = facts.tools(*snapshot, agent)
    emit(
        as_json,
        rows,
        lambda _: render.tools(rows) if rows else say(f"No tool call has come from {agent or 'any agent'}."),
    )


@commands.command(rich_help_panel=PANEL)
def asks(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """How much looking came before each question to the user."""
    with opened() as app, app.reading() as snapshot:
        readouts = descriptions.asks(snapshot, agent)
    emit(as_json, readouts, lambda _: _show_asks(readouts, agent))


def _show_asks(readouts: list[Json], agent: str | None) -> None:
    if not readouts:
        say(
            f"No ask tool has been called by {agent or 'any agent'}. A question in plain text leaves no call."
        )
    for each in readouts:
        say(
            each["at"],
            text(f" agent {each['agent']}, session {each['session']}, event {each['event']}", "dim"),
        )
        say(text(each["line"], "" if each["evidence_calls"] else "yellow"), indent=2)


@commands.command(rich_help_panel=PANEL)
def rejected(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """The lines and records that were set aside, each with its place and reason."""
    with opened() as app, app.reading() as snapshot:
        records = descriptions.set_aside(snapshot, agent)
    lines = "\n".join(f"{each['place']}: {each['reason']}" for each in records)
    emit(as_json, records, lambda _: say(lines or "Nothing has been set aside."))


@commands.command(rich_help_panel=PANEL)
def schema() -> None:
    """Print the JSON Schema of events."""
    typer.echo(orjson.dumps(event_schema(), option=orjson.OPT_INDENT_2))
