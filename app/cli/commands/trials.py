"""Commands that try a rule on a random half of new sessions."""

from pathlib import Path
from typing import Annotated

import typer

from ....models.errors import BadInput
from ....models.stats.rates import percent
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ....models.trials.wording import contrast_in_words, what_else_moved
from ...services.trials import lifecycle, status
from .. import options as o
from ..output import emit, opened, say, table, text, wants_json, warn
from .rules import finish_write, show_write

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True)
commands.add_typer(group, name="trial", help="Randomised trials of rules.", rich_help_panel="Analysis")

_CALL_STYLES = {"helps": "bold green", "harms": "bold red"}


@group.command()
def start(
    hypothesis: o.HypothesisId,
    rule: Annotated[str, typer.Option(metavar="TEXT", help="What half of the new sessions are told.")],
    move: Annotated[
        bool, typer.Option("--move", help="Withdraw it from the rules file, if Probanda wrote it there.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate how long it would take.")] = False,
    workspace: o.Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Give a rule to each new session in a hypothesis's scope, or not, by a fair coin."""
    with opened() as app:
        reply = lifecycle.start(app, hypothesis, rule, workspace=workspace, move=move, dry_run=dry_run)
    emit(as_json, reply, _show_start)


def _show_start(reply: Json) -> None:
    _headline(reply)
    show_write(reply)
    say(reply["estimate"]["summary"])
    if reply["trial"]:
        say(f"A coin now gives the rule to each new session, or not: probanda trial status {reply['id']}")
        say(text("Only sessions with Probanda's hooks (`probanda install`) or its client take part.", "dim"))
    _remarks(reply)


@group.command("status")
def show_status(hypothesis: o.HypothesisId, as_json: o.JsonFlag = False) -> None:
    """Whether the rule helps, harms or is undecided, and what else moved. Look as often as you like."""
    with opened() as app:
        reply = status.status(app, hypothesis)
    emit(as_json, reply, _show_status)


@group.command()
def stop(
    hypothesis: o.HypothesisId,
    adopt: Annotated[bool, typer.Option("--adopt", help="Write the rule into the rules file.")] = False,
    drop: Annotated[bool, typer.Option("--drop", help="Give it to no more sessions. The default.")] = False,
    workspace: o.Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """End a trial, and adopt or drop its rule."""
    if adopt and drop:
        raise BadInput("give --adopt or --drop, not both")
    with opened() as app:
        reply = lifecycle.stop(app, hypothesis, "adopted" if adopt else "dropped", workspace=workspace)
    emit(as_json, reply, _show_stop)
    finish_write(reply)


def _show_stop(reply: Json) -> None:
    _show_status(reply)
    show_write(reply)
    if reply["status"] == "dropped":
        say(f"No new session gets the rule. To adopt it after all: probanda trial stop {reply['id']} --adopt")


@group.command("list")
def list_trials(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """Every trial, stopped ones too."""
    with opened() as app:
        listed = status.listing(app, agent)
    emit(as_json, listed, _show_list)


def _show_list(listed: list[Json]) -> None:
    rows = (
        (each["id"], each["trial"], each["status"], _sessions(each), _call(each), each["rule"])
        for each in listed
    )
    if listed:
        table("Hypothesis|Trial|Status|>Sessions|Call|Rule", rows)
    else:
        say("No trial yet. Start one: probanda trial start ID --rule TEXT")


@group.command()
def demo(
    seed: Annotated[int, typer.Option(help="The same seed gives the same sessions and coins.")] = 0,
    as_json: o.JsonFlag = False,
) -> None:
    """Watch two trials on a synthetic agent. Your store is not touched."""
    from ...services.trials import demo as demonstration

    fleet, last = demonstration.FLEET, Json()
    if is_for_people := not wants_json(as_json):
        say(f"A synthetic agent fails {percent(fleet.failure_rate)} of its calls. Two trials run:")
        say(f'"{demonstration.WORKING_RULE}" truly halves that.', indent=2)
        say(f'"{demonstration.IDLE_RULE}" does nothing.', indent=2)
        say("Probanda knows neither. It sees only the coins and the calls.\n")
    for last in demonstration.looks(seed):
        if is_for_people:
            found = (f"{each['id']}: {each['call']}, {contrast_in_words(each)}" for each in last["trials"])
            say(f"{last['sessions']:>3} sessions  " + "\n              ".join(found))
    emit(as_json, last, _show_demo)


def _show_demo(last: Json) -> None:
    for trial in last["trials"]:
        say()
        _show_status({**trial, "notes": []})
    say("\nOn your own sessions: probanda trial start ID --rule TEXT")


def _headline(reply: Json) -> None:
    say(text(reply["id"], "bold cyan"), f"  {reply['status']}  ", text(reply["rule"], "bold"))


def _show_status(reply: Json) -> None:
    _headline(reply)
    say(text(reply["summary"], _CALL_STYLES.get(reply["call"], "")))
    if reply["with"]["sessions"] and reply["without"]["sessions"]:
        table("What else moved|>With|>Without|Difference|Verdict", what_else_moved(reply))
    if reply["open"]:
        later = "" if reply["stoppedAt"] else " yet"
        say(f"Not counted{later}: {counted(reply['open'], 'open session')}.")
    _remarks(reply)


def _sessions(trial: Json) -> int:
    return trial["with"]["sessions"] + trial["without"]["sessions"]


def _call(trial: Json) -> object:
    return text(trial["call"], _CALL_STYLES.get(trial["call"], ""))


def _remarks(reply: Json) -> None:
    for warning in reply["warnings"]:
        warn(warning)
    for note in reply["notes"]:
        say(text(note, "dim"))
