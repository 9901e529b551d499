"""The command that publishes a synthetic fleet."""

import sys
from typing import Annotated, Any

import typer

from ....models.events import encode_event
from ....models.hypotheses.proposals import moment
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ...services.events import simulate as simulating
from ...services.events.publish import Publication
from ...wiring import wall_clock
from .. import options as o
from ..output import emit, opened, progress_bar, say

commands = typer.Typer()


def _rate(of: str) -> Any:
    return typer.Option(help=f"The share of {of}.", rich_help_panel="True rates")


@commands.command(rich_help_panel="Operations")
def simulate(
    agents: Annotated[int, typer.Option(help="How many.")] = 5,
    sessions: Annotated[int, typer.Option(help="For each agent.")] = 20,
    calls: Annotated[int, typer.Option(help="For each session.")] = 20,
    seed: Annotated[int, typer.Option(help="The same seed gives the same events.")] = 0,
    prefix: Annotated[str, typer.Option(help="The start of the agents' names.")] = "sim",
    start: Annotated[str | None, typer.Option(help="By default, so that it ends before today.")] = None,
    failure_rate: Annotated[float | None, _rate("calls that fail")] = None,
    redundant_read_rate: Annotated[float | None, _rate("reads that are redundant")] = None,
    unplanned_rate: Annotated[float | None, _rate("bursts with no plan")] = None,
    unprobed_rate: Annotated[float | None, _rate("bursts that change before they look")] = None,
    unbacked_claim_rate: Annotated[float | None, _rate("claims with no check behind them")] = None,
    correlation: Annotated[float | None, typer.Option(help="Of calls within a session.")] = None,
    change_after: Annotated[
        float | None, typer.Option(help="The share of the sessions after which rates change.")
    ] = None,
    change_factor: Annotated[
        float | None, typer.Option(help="What they are multiplied by then (0.5).")
    ] = None,
    print_events: Annotated[
        bool, typer.Option("--print", help="Print JSON Lines, and store nothing.")
    ] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Publish a synthetic fleet with known true rates."""
    given, now = dict(locals()), wall_clock()
    fleet = simulating.fleet_from({**given, "start": moment(start, now, "--start")}, now)
    if print_events:
        with progress_bar() as progress:
            for batch in simulating.batches(fleet, progress):
                sys.stdout.buffer.writelines(encode_event(event) + b"\n" for event in batch)
        return
    with opened() as app:
        publication = Publication(app)
        for batch in simulating.batches(fleet, app.progress):
            publication.send(batch)
        reply = {**publication.finish().json(), **simulating.truth(fleet)}
    emit(as_json, reply, _show_simulation)


def _show_simulation(reply: Json) -> None:
    repeats = counted(reply["duplicates"], "was", "were")
    say(f"Published {counted(reply['accepted'], 'synthetic event')} ({repeats} there already).")
    say("True rates: " + ", ".join(f"{name} {rate:.0%}" for name, rate in reply["trueRates"].items()) + ".")
    if reply["changeAt"]:
        say(f"They are multiplied by {reply['changeFactor']} from {reply['changeAt']}.")
    say("See what Probanda makes of them: probanda report")
