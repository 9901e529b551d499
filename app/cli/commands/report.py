"""The command for a first look."""

from pathlib import Path
from typing import Annotated

import typer

from ...services.store.status import roles_warning
from .. import options as o
from ..files import whole_or_not_at_all
from ..output import emit, opened
from .ingest import PANEL, ImportAgent

commands = typer.Typer()


@commands.command("report", rich_help_panel=PANEL)
def report_command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files or folders. With none, nothing is read."),
    ] = None,
    agent: ImportAgent = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page to share.")] = None,
    workspace: Annotated[Path, typer.Option(help="The repository whose own rules are checked.")] = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Read logs, and show what goes wrong, what it costs and what to write."""
    from ...services import report  # The help page does not pay for the grammar of rules.
    from ..report_output import show_report

    with opened() as app:
        reply = report.report(app, paths or [], agent, workspace)
        reply["warnings"] = [*filter(None, [roles_warning(app, app.pipeline.builder.position())])]
        if html is not None:
            from ...dashboard.shared_report import shareable_report  # Only this pays for the templates.

            with whole_or_not_at_all(html) as file:
                file.write(shareable_report(app, reply["attention"]).encode())
            reply["html"] = str(html)
    emit(as_json, reply, show_report)
