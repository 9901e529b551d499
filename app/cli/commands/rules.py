"""Commands that keep AGENTS.md in step with the confirmed rules."""

from pathlib import Path
from typing import Annotated

import typer

from ....models.errors import ProbandaError
from ....models.text.json_object import Json
from ....projections import hypothesis_store
from ...services import rules
from .. import completion
from .. import options as o
from ..output import emit, opened, say, table, warn

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True)
commands.add_typer(group, name="rules", help="The rules in AGENTS.md.", rich_help_panel="Hypotheses")


def show_write(reply: Json) -> None:
    if "file" not in reply:
        return
    for verb, name in (("Added to", "added"), ("Removed from", "removed")):
        for rule in reply[name]:
            say(f"{verb} {reply['file']}: {rule['text']}")
    if reply["backup"]:
        say(f"The file as it was: {reply['backup']}")
    elif not reply["added"] and not reply["removed"]:
        say(f"{reply['file']} needed no change.")
    if reply.get("outOfScope"):
        warn(
            "Left out, as they are about other agents or labels (see --agent, --label): "
            f"{', '.join(reply['outOfScope'])}"
        )
    if "reachWarning" in reply:
        warn(reply["reachWarning"])


def finish_write(reply: Json) -> None:
    """The reply is out, and the exit code must still tell a script that the file lacks its rule."""
    if "ruleError" in reply:
        raise ProbandaError(reply["ruleError"])


@group.command("list")
def list_rules(as_json: o.JsonFlag = False) -> None:
    """Every rule in the log, withdrawn ones too."""
    with opened() as app, app.reading() as snapshot:
        listed = [
            rule
            for hypothesis in hypothesis_store.hypotheses(*snapshot)
            for rule in rules.rules_of(hypothesis)
        ]
    rows = ((each["id"], each["agent"] or "fleet", each["state"], each["text"]) for each in listed)
    emit(
        as_json, listed, lambda _: table("Hypothesis|For|State|Rule", rows) if listed else say("No rule yet.")
    )


@group.command()
def add(
    hypothesis: o.HypothesisId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The rule.")],
    workspace: o.Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Give a rule to a finding, or to a confirmed or refuted hypothesis."""
    with opened() as app:
        reply = rules.adopt(app, hypothesis, text, workspace)
    emit(as_json, reply, show_write)
    finish_write(reply)


@group.command()
def sync(
    workspace: o.Workspace = Path(),
    agent: Annotated[
        str | None,
        typer.Option(
            help="The agent that works here. By default PROBANDA_AGENT, or the only one.",
            autocompletion=completion.agents,
        ),
    ] = None,
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="NAME=VALUE", help="A label of its events.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Add the rules in this agent's scope, and remove the withdrawn ones."""
    with opened() as app:
        reply = rules.sync(app, workspace, agent or app.settings.agent, o.pairs("--label", labels))
    emit(as_json, reply, show_write)


@group.command()
def withdraw(
    hypothesis: o.HypothesisId, workspace: o.Workspace = Path(), as_json: o.JsonFlag = False
) -> None:
    """Withdraw a hypothesis's rules: from this workspace now, and from others at their next sync."""
    with opened() as app:
        reply = rules.withdraw(app, hypothesis, workspace)
    emit(as_json, reply, show_write)


@group.command()
def backups(workspace: o.Workspace = Path(), as_json: o.JsonFlag = False) -> None:
    """The file's backups, oldest first."""
    with opened(prepared=False) as app:
        paths = [str(path) for path in rules.rules_file(app, workspace).backups()]
    emit(as_json, paths, lambda _: say("\n".join(paths) or "No backup yet."))


@group.command()
def restore(
    backup: Annotated[Path | None, typer.Argument(metavar="BACKUP", help="By default, the latest.")] = None,
    workspace: o.Workspace = Path(),
    as_json: o.JsonFlag = False,
) -> None:
    """Put a backup in the file's place, after backing that up."""
    with opened(prepared=False) as app:
        reply = rules.described(rules.rules_file(app, workspace).restore(backup))
    emit(as_json, reply, show_write)
