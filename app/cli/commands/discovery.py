"""Commands that find recurring trouble, and act on it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ....models.hypotheses.proposals import moment
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ....projections.queries.recent_calls import Scope
from ...services.discovery import adoption, listing
from ...wiring import wall_clock
from .. import options as o
from ..help import Explained
from ..output import caution, emit, opened, say, text, warn

commands = typer.Typer()
PANEL = "Logs"
_MAX_EXAMPLE_CHARS = 100
_THE_DRAFT = "\0"  # No argument can hold it.

Since = Annotated[str | None, typer.Option(help="Only calls from then on: a date, or a span such as 30d.")]
Labels = Annotated[
    list[str] | None, typer.Option("--label", metavar="NAME=VALUE", help="Only calls with this label.")
]


def _scope(agent: str | None, labels: list[str] | None, since: str | None) -> Scope:
    return Scope(agent, o.pairs("--label", labels), moment(since or "all", wall_clock(), "--since"))


@commands.command(rich_help_panel=PANEL)
def discover(
    top: Annotated[int, typer.Option(min=1, help="How many to show.")] = 10,
    since: Since = None,
    agent: o.Agent = None,
    labels: Labels = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Find the trouble that keeps coming back, what it costs, and the fix that worked."""
    scope = _scope(agent, labels, since)
    with opened() as app:
        found = listing.discover(app, scope)
    caution([found.note] if found.note else [])
    emit(as_json, found.discoveries[:top], lambda shown: _show_all(shown, found))


def _show_all(shown: list[Json], found: listing.Discovered) -> None:
    if not found.calls:
        say("There are no calls to look at. `probanda ingest PATH` reads transcripts.")
        return
    if not shown:
        say(f"No recurring trouble in {found.extent}.")
        return
    say(f"Recurring trouble in {found.extent}, worst first:")
    for each in shown:
        say()
        _show(each, several_projects=found.projects > 1)
    say()
    if rest := len(found.discoveries) - len(shown):
        say(f"--top {len(found.discoveries)} shows {rest:,} more.")
    say("`probanda adopt ID` tracks one from now on. With --rule it also writes the draft rule.")


def _show(each: Json, *, several_projects: bool) -> None:
    say(text(each["id"], "bold cyan"), " ", text(each["summary"], "dim" if each["stopped"] else "bold"))
    example, adopted = each["example"], each["adopted"]
    detail = example["command"] or example["path"] or f"in session {example['session']}"
    days = " to ".join(dict.fromkeys(at[:10] for at in (each["firstSeen"], each["lastSeen"]) if at))
    projects = several_projects and each["projects"] and f"in {_some(each['projects'], 'project')}"
    models = each["models"] and f"with {_some(each['models'], 'model')}"
    seen = ", ".join(part for part in (days, projects, models) if part)
    lines = {
        "Example": _short(f"{example['tool']} {detail}"),
        "Error": None if each["kind"] == "refusal" else example["error"] and _short(example["error"]),
        "Seen": f"{seen}. It seems to have stopped." if each["stopped"] else seen,
        "Cost": each["costInWords"],
        "Fix": each["fix"],
        "Draft": None if adopted and adopted["rules"] else each["rule"],
        "Adopted": adopted and _adopted(adopted),
    }
    for label, line in lines.items():
        if line:
            say(text(f"{label:<8}", "dim"), text(line, "green" if label == "Draft" else ""), indent=2)


def _adopted(adopted: Json) -> str:
    if adopted["rules"]:
        return f"with the rule: {adopted['rules'][-1]} See `probanda effect {adopted['id']}`."
    return f"with no rule. See `probanda show {adopted['id']}`."


def _some(names: list[str], noun: str) -> str:
    rest = f" and {counted(len(names) - 2, f'other {noun}')}" if len(names) > 2 else ""
    return ", ".join(names[:2]) + rest


def _short(line: str) -> str:
    line, half = " ".join(line.split()), _MAX_EXAMPLE_CHARS // 2
    return line if len(line) <= _MAX_EXAMPLE_CHARS else f"{line[:half]}…{line[-half:]}"


class _WithBareRule(Explained):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = [*args[1:], "--"]
        filled = [
            f"--rule={_THE_DRAFT}" if word == "--rule" and after.startswith("--") else word
            for word, after in zip(args, following, strict=False)
        ]
        return super().parse_args(ctx, filled)


@commands.command(rich_help_panel=PANEL, cls=_WithBareRule)
def adopt(
    name: Annotated[str, typer.Argument(metavar="ID", help="A discovery's id, or the start of it.")],
    rule: Annotated[
        str | None, typer.Option(metavar="[TEXT]", help="Write a rule now: TEXT, or else the draft.")
    ] = None,
    workspace: o.Workspace = Path(),
    since: Since = None,
    agent: o.Agent = None,
    labels: Labels = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Make a hypothesis of a discovery, and with --rule write a rule against it."""
    scope, wanted = _scope(agent, labels, since), True if rule == _THE_DRAFT else rule
    with opened() as app:
        reply = adoption.adopt(app, name, scope, rule=wanted, workspace=workspace)
    emit(as_json, reply, _show_adopted)


def _show_adopted(reply: Json) -> None:
    name = reply["id"]
    say(text(name, "bold cyan"), " is now a hypothesis." if reply["new"] else " was adopted before.")
    say(reply["statement"], indent=2)
    if "file" in reply:
        say(f"{'Wrote this rule to' if reply['added'] else 'This rule is already in'} {reply['file']}:")
        say(reply["rule"], indent=2)
        say(f"After some more sessions, `probanda effect {name}` tells whether it helped.")
    elif "rule" not in reply:
        say(f"Past sessions count as hindsight, and later ones test it: `probanda show {name}`.")
    if "ruleDraft" in reply:
        say(f"Nothing was written. `probanda adopt {name} --rule` writes: {reply['ruleDraft']}")
    for key in ("ruleError", "projectWarning", "reachWarning"):
        if key in reply:
            warn(reply[key])
