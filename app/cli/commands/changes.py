"""What got worse."""

from itertools import groupby
from typing import Annotated

import typer

from ....models.hypotheses.proposals import moment
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ...services import changes as service
from .. import options as o
from ..output import emit, opened, say, text

commands = typer.Typer()
_SHOWN = 20
_SECTIONS = {
    "worse": ("Got worse", "✗ ", "bold red"),
    "better": ("Got better", "✓ ", "bold green"),
    "past": ("Earlier changes", "· ", "dim"),
}


@commands.command(rich_help_panel="Analysis")
def changes(
    agent: o.Agent = None,
    since: Annotated[str | None, typer.Option(help="A time, or how far back to look, as in 7d.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """What got worse: the tools and hypotheses whose rates changed, and the label that changed with them."""
    with opened() as app, app.reading() as snapshot:
        found = service.changes(snapshot, agent, moment(since, app.now(), "--since"))
    emit(as_json, found, _show)


def _section(change: Json) -> str:
    return change["direction"] if change["ongoing"] else "past"


def _show(found: list[Json]) -> None:
    if not found:
        say("No change was found in any tool's or hypothesis's rate.")
        say(
            text(
                "Even a total failure takes about 20 ended sessions before it, and 10 since, to show.", "dim"
            )
        )
        return
    for section, own in groupby(found[:_SHOWN], _section):
        heading, mark, style = _SECTIONS[section]
        say(text(heading, "bold"))
        for each in own:
            say(text(mark, style), each["summary"], indent=2)
        say()
    if rest := found[_SHOWN:]:
        say(text(f"--json lists {counted(len(rest), 'more change')}.", "dim"))
    say(text("This shows no cause: the tasks may have changed, as well as the agent or the tool.", "dim"))
