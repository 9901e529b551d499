"""Commands that read logs, and that list what was in them."""

from pathlib import Path
from typing import Annotated

import orjson
import typer

from ....models.events import event_schema
from ....models.stats.rates import percent
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ....projections.queries import facts
from ...services import report
from ...services.events import ingest
from ...services.hypotheses import descriptions
from ...services.store.status import roles_warning
from .. import ingest_output, render
from .. import options as o
from ..files import whole_or_not_at_all
from ..output import emit, opened, say, text, wants_json, warn

commands = typer.Typer()
PANEL = "Logs"
ImportAgent = Annotated[
    str | None,
    typer.Option(help="Who acted, where the files do not say. By default PROBANDA_AGENT, or the harness."),
]


@commands.command("report", rich_help_panel=PANEL)
def report_command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files or folders. With none, nothing is read."),
    ] = None,
    agent: ImportAgent = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page to share.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Read logs, add the starter hypotheses once, and show where each stands."""
    with opened() as app:
        reply = report.report(app, paths or [], agent)
        reply["warnings"] = [*filter(None, [roles_warning(app, app.pipeline.builder.position())])]
        if html is not None:
            from ...dashboard.shared_report import shareable_report  # Only this pays for the templates.

            with whole_or_not_at_all(html) as file:
                file.write(shareable_report(app).encode())
            reply["html"] = str(html)
    emit(as_json, reply, _show_report)


def _show_report(reply: Json) -> None:
    if reply["ingest"]["files"]:
        ingest_output.show_import({**reply["ingest"], "notes": []})
    open_ones = counted(reply["openSessions"], "is", "are")
    still_open = f" {open_ones} still open, and not yet in the rates." * bool(reply["openSessions"])
    say(
        f"In the store: {counted(reply['calls'], 'tool call')} in {counted(reply['sessions'], 'session')} of "
        f"{counted(reply['agents'], 'agent')}.{still_open}"
    )
    if reply["calls"]:
        say()
        render.hypotheses(reply["hypotheses"], "Every hypothesis is archived.")
        say()
        render.tools(sorted(reply["tools"], key=lambda row: -row["failures"])[:6])
        say()
        unplaced = (
            f" ({', '.join(reply['unknownRoleTools'][:5])}); [roles] in config.toml can give them one"
            * bool(reply["unknownRoleTools"])
        )
        say(f"{percent(reply['unknownRoleShare'])} of calls came from tools with no known role{unplaced}.")
    if asks := reply["asks"]["total"]:
        say(
            f"{reply['asks']['withoutLooking']:,} of {counted(asks, 'question')} to the user came before "
            "any looking (probanda asks)."
        )
    for warning in [*reply["notes"], *reply["warnings"]]:
        warn(warning)
    if "html" in reply:
        say(f"Wrote the report to {reply['html']}.")
    say()
    say(text("What to do next", "bold"))
    for step in reply["next"]:
        say(f"  {step['what']}:")
        say(text(f"    {step['command']}", "cyan"))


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
    """Read what is new in logs: Claude Code, Codex, DSH, Copilot CLI, OpenTelemetry or native events."""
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
