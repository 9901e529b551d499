"""Commands that question history and store nothing."""

from typing import Annotated

import typer

from ....models.errors import BadInput
from ....models.hypotheses.proposals import Proposal, moment
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ...services import analysis
from ...services import outcomes as scored
from ...wiring import wall_clock
from .. import completion, render
from .. import options as o
from ..output import emit, opened, say, table, text, warn
from ..terms import TermFlags, with_terms

commands = typer.Typer()
PANEL = "Analysis"
_TERMS_TO_SWEEP = ("bound", "threshold")


@commands.command(rich_help_panel=PANEL)
@with_terms(without=("statement", "prediction", "source"))
def backtest(
    terms: TermFlags,
    like: Annotated[
        str | None,
        typer.Argument(
            metavar="ID",
            help="A hypothesis whose terms to start from.",
            autocompletion=completion.hypothesis_ids,
        ),
    ] = None,
    until: Annotated[str | None, typer.Option(help="The range's end, which is left out.")] = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="NAME=A,B,C", help="Values of a parameter, side by side.")
    ] = None,
    stored_roles: Annotated[
        bool, typer.Option("--stored-roles", help="Ignore edits to the tool roles since the last replay.")
    ] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Run a probe over past events: all of them, unless --since or --until say otherwise."""
    if like is None and terms.kind is None:
        raise BadInput("backtest needs --kind, or the id of a hypothesis")
    name, listed = next(iter(o.pairs("--sweep", [sweep] if sweep else None).items()), ("", ""))
    values = [value.strip() for value in listed.split(",")]
    proposals = [_swept(terms, name, value) for value in values] if name else [terms.proposal()]
    with opened() as app:
        end = moment(until, app.now(), "until")
        results = analysis.backtests(app, proposals, like, end, None if stored_roles else app.config.roles)
    if name:
        swept = [
            {"sweep": {"name": name, "value": value}, **each}
            for value, each in zip(values, results, strict=True)
        ]
        emit(as_json, swept, _show_sweep)
    else:
        emit(as_json, results[0], _show_backtest)


def _swept(terms: TermFlags, name: str, value: str) -> Proposal:
    if name in _TERMS_TO_SWEEP:
        return terms.proposal(**{name: value})
    return terms.proposal(parameters=[*(terms.parameters or ()), f"{name}={value}"])


def _show_backtest(result: Json) -> None:
    verdict = (
        f"would be a finding that suggests {result['suggestion']}"
        if result["wouldBeFinding"]
        else "would be no finding"
    )
    say(text(result["probe"]["kind"], "bold"), f" {verdict}. Nothing was stored.")
    render.figures({**result, "hindsight": 0})
    render.evidence(result["examples"][:5])


def _show_sweep(results: list[Json]) -> None:
    rows = (
        (
            each["sweep"]["value"],
            each["support"],
            each["refute"],
            each["direction"],
            *_rate_cells(each["rate"]),
            render.call_cell(each["rate"]),
        )
        for each in results
    )
    table(f"{results[0]['sweep']['name']}|>For|>Against|Direction|{_RATE_HEADINGS}|Call", rows)
    for note in results[0]["notes"]:
        warn(note)


_RATE_HEADINGS = ">Hits|>Trials|>Sessions|Mean per session (95% interval)"


def _rate_cells(rate: Json) -> tuple[int, int, int, str]:
    return rate["hits"], rate["trials"], rate["sessions"], render.rate_cell(rate)


@commands.command(rich_help_panel=PANEL)
def compare(
    hypothesis: o.HypothesisId,
    by: Annotated[
        list[str] | None,
        typer.Option(
            help="agent, tool, depth, compaction, or a label as in label:model. Repeat to cross them."
        ),
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Split a hypothesis's rate into groups. Without --by: do planned, or probed, bursts fail less?"""
    with opened() as app:
        reply = analysis.split(app, hypothesis, *by) if by else analysis.compare(app, hypothesis)
    emit(as_json, reply, _show_groups)


def _joint_call_cell(group: Json) -> str:
    alone = render.call_cell(group["rate"])
    return alone if group["jointCall"] == group["rate"]["call"] else f"not enough yet ({alone} on its own)"


def _show_groups(reply: Json) -> None:
    groups = reply["groups"]
    if not groups:
        say("Not measured: no session in its scope has ended with a trial.")
    elif "by" in reply:
        rows = ((each["group"], *_rate_cells(each["rate"]), _joint_call_cell(each)) for each in groups)
        table(f"Group|{_RATE_HEADINGS}|Call", rows)
    else:
        headings = _RATE_HEADINGS.replace("Hits", "Failures").replace("Trials", "Calls")
        table(f"Bursts|{headings}", ((each["group"], *_rate_cells(each["rate"])) for each in groups))
    if "summary" in reply:
        say(reply["summary"])
    for note in reply["notes"]:
        warn(note)


@commands.command(rich_help_panel=PANEL)
def effect(
    hypothesis: o.HypothesisId,
    at: Annotated[
        str | None, typer.Option(help="The moment to compare around. By default, when its rule was written.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="How far back to look from there, as in 30d. By default, all.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """The rate before a rule was written, and since."""
    when, span = analysis.effect_range(at, baseline, wall_clock(), prefix="--")
    with opened() as app:
        reply = analysis.effect(app, hypothesis, when, span)
    emit(as_json, reply, _show_effect)


def _show_effect(reply: Json) -> None:
    say(text(reply["id"], "bold cyan"), f" around {reply['at']}")
    say(reply["summary"])
    rows = [(f"This hypothesis, {side}", *_rate_cells(reply[side])) for side in ("before", "since")]
    rows += [(f"Failed calls, {side}", *_rate_cells(rate)) for side, rate in reply["failureRate"].items()]
    table(f"|{_RATE_HEADINGS}", rows)
    for warning in (*reply["warnings"], *reply["notes"]):
        warn(warning)


@commands.command(rich_help_panel=PANEL)
def outcomes(
    agent: o.Agent = None,
    since: Annotated[str | None, typer.Option(help="A time, or how far back to look, as in 7d.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Also list the gaps that may be chance.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Which habits go with failed tasks, among the sessions that have a score."""
    with opened() as app, app.reading() as snapshot:
        reply = scored.outcomes(snapshot, agent, moment(since, app.now(), "--since"))
    emit(as_json, reply, lambda reply: _show_outcomes(reply, every))


def _show_outcomes(reply: Json, every: bool) -> None:
    say(reply["summary"])
    shown = [each for each in reply["habits"] if each["shown"]]
    others = reply["habits"][len(shown) :]
    for each in shown:
        say(text("· ", "dim") if each["confounder"] else text("✗ ", "bold red"), each["summary"], indent=2)
    if others and every:
        say(text("May be chance", "bold"))
        for each in others:
            say(text("· ", "dim"), each["summary"], indent=2)
    elif others:
        say(text(f"--all lists {counted(len(others), 'gap')} that may be chance.", "dim"))
    for note in reply["notes"]:
        warn(note)
