"""The command that erases data."""

import sys
from typing import Annotated

import typer

from ....models.errors import BadInput, Refused
from ....models.forgetting.selection import Request
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.text.times import parse_moment
from ....models.text.wording import counted
from ...services.forgetting import forget as forgetting
from ...wiring import wall_clock
from .. import completion
from .. import options as o
from ..output import emit, opened, say, table, text, wants_json, warn

commands = typer.Typer()
_AGENTS_SHOWN = 30
_OTHERS = {
    "trials": ("trial", "trials"),
    "notices": ("notice", "notices"),
    "reflections": ("record of reflections", "records of reflections"),
    "imported": ("record from the DSH plugins", "records from the DSH plugins"),
    "unreadable": ("unreadable record", "unreadable records"),
    "waiting": ("event of waiting spans", "events of waiting spans"),
}
_STAYING = {
    "events": ("other event, such as in its path", "other events, such as in their paths"),
    "decisions": ("statement, rule or notice", "statements, rules or notices"),
}


@commands.command(rich_help_panel="Operations")
def forget(
    agent: Annotated[
        list[str] | None,
        typer.Option(help="This agent's. May be repeated.", autocompletion=completion.agents),
    ] = None,
    session: Annotated[
        list[str] | None, typer.Option(help="This session's, with its subagents. May be repeated.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Events with all of these labels.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="From this time on: a date, a time, or 7d ago.")] = None,
    before: Annotated[str | None, typer.Option(help="Earlier than this time.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Erase the events that match all of the options, and what was made of them. It cannot be undone."""
    labels = o.pairs("--label", label)
    if len(labels) < len(set(label or ())):
        raise BadInput("--label: an event has one value for each label; forget them one at a time")
    names = (tuple(map(storable, each or ())) for each in (agent, session))
    request = Request(
        next(names), next(names), labels, _moment("--since", since), _moment("--before", before)
    )
    with opened() as app:
        plan = forgetting.plan_for(app, request)
        reply = forgetting.preview(app, plan)
    if dry_run:
        emit(as_json, {**reply, "forgotten": False}, _show_plan)
        return
    if not yes and (wants_json(as_json) or not sys.stdin or not sys.stdin.isatty()):
        emit(as_json, {**reply, "forgotten": False}, _show_plan)
        raise Refused("nothing was removed; to remove it, add --yes")
    if not wants_json(as_json):
        _show_plan(reply)
    if not yes and not typer.confirm("Erase this for good?"):
        raise Refused("nothing was removed")
    with opened() as app:
        reply |= forgetting.forget(app, plan)
    emit(as_json, {**reply, "forgotten": True}, _show_result)


def _moment(option: str, given: str | None) -> int | None:
    try:
        moment = None if given is None else parse_moment(given, wall_clock())
    except ValueError as error:
        raise BadInput(f"{option}: {error}, a date, or an age such as 7d") from None
    if given is not None and moment is None:
        raise BadInput(f"{option}: expected a date, a time, or an age such as 7d")
    return moment


def _show_plan(reply: Json) -> None:
    others = [counted(reply[kind], *words) for kind, words in _OTHERS.items() if reply[kind]]
    if not (reply["events"] or reply["hypotheses"] or others):
        say("Nothing more matches, but an earlier forget is unfinished. This finishes it.")
        return
    say(f"This removes {counted(reply['events'], 'event')} of {counted(reply['sessions'], 'session')}.")
    if agents := reply["agents"]:
        table("Agent|>Events|>Sessions|First|Last", (each.values() for each in agents[:_AGENTS_SHOWN]))
        if len(agents) > _AGENTS_SHOWN:
            say(text(f"And {counted(len(agents) - _AGENTS_SHOWN, 'more agent')}, which --json lists.", "dim"))
    if reply["hypotheses"]:
        say("These hypotheses are about nothing else, and go with their reviews and rules:")
        table("Id|Statement", (each.values() for each in reply["hypotheses"]))
    if others:
        say(f"It also removes {', '.join(others)}.")
    if reply["unmatched"]:
        warn(f"No event matches {', '.join(reply['unmatched'])}. Names are compared whole.")
    named = reply["stillNamedIn"]
    if places := [counted(named[kind], *words) for kind, words in _STAYING.items() if named[kind]]:
        warn(f"The name also stands in {' and '.join(places)}, which will stay.")
        if sessions := reply["sessionsThatNameIt"]:
            warn(f"Most often in {', '.join(sessions[:3])}. --json lists up to 100 sessions.", indent=2)
        warn("Forget those too, or replace the name with `probanda log export --redact-file`.", indent=2)
    if named["tokens"]:
        warn("An access token has this name, and stays valid. `probanda token list` shows it.")


def _show_result(reply: Json) -> None:
    if reply["bytesRemain"]:
        warn(forgetting.BYTES_REMAIN)
    else:
        say("Forgotten, and erased from the store's files.")
    say("Earlier exports and backups, and the files that it was imported from, still hold it.")
