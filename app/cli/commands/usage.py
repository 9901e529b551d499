"""What the agents' requests took."""

from typing import Annotated

import typer

from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.text.wording import counted, some_of
from ...services import usage as service
from .. import options as o
from ..output import emit, opened, say, table, text

commands = typer.Typer()
_SHOWN_GROUPS = 40
_NAMED_MODELS = 5


@commands.command(rich_help_panel="Analysis")
def usage(
    by: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="agent, model, project, day (UTC), session, depth, or any label."),
    ] = None,
    agent: o.Agent = None,
    since: Annotated[str | None, typer.Option(help="A time, or how far back to look, as in 7d.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Tokens, and what they cost where the log or your price table says."""
    with opened() as app:
        reply = service.usage(app, by and storable(by), agent, since)
    emit(as_json, reply, _show)


def _show(reply: Json) -> None:
    if not any(reply[name] for name in service.COUNTS):
        say("No tokens are recorded here. `probanda ingest` reads them from a harness's logs.")
        return
    groups, by = reply.get("groups", []), reply.get("by", "")
    shown = groups[-_SHOWN_GROUPS:] if by == "day" else groups[:_SHOWN_GROUPS]
    has_costs = reply["cost_usd"] is not None
    rows = [_row(each["group"] or "(none)", each, has_costs) for each in shown]
    headings = f"{by.replace('|', ' ').capitalize()}|>Input|>Output|>Cache read|>Cache write"
    table(headings + "|>Cost" * has_costs, [*rows, _row("Total", reply, has_costs)])
    if hidden := len(groups) - len(shown):
        say(text(f"The total includes {counted(hidden, 'more group')}, which --json lists.", "dim"))
    say(text("Input leaves out the tokens that were read from the cache or written to it.", "dim"))
    say(text("A subagent's tokens count only if its own transcript was read.", "dim"))
    if models := [name or "an unnamed model" for name in reply["unpriced_models"]]:
        named = some_of(models, _NAMED_MODELS)
        say(f"No price for {counted(reply['unpriced_tokens'], 'token')}, of {named}.")
        say("To see their cost, add your prices to config.toml, in dollars for a million tokens:")
        say(text('  [prices]\n  "MODEL" = {input = N, output = N, cacheRead = N, cacheWrite = N}', "dim"))


def _row(name: str, figures: Json, has_costs: bool) -> list[str]:
    cells = [name, *(f"{figures[count]:,}" for count in service.COUNTS)]
    if not has_costs:
        return cells
    if figures["cost_usd"] is None:
        return [*cells, "no price"]
    return [*cells, f"{'over ' if figures['unpriced_tokens'] else ''}${figures['cost_usd']:,.2f}"]
