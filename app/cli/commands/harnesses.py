"""Commands that connect a harness, and show what its hooks have spooled."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ....models.errors import BadInput
from ....models.limits import MAX_NAME_CHARS
from ....models.text.json_object import Json
from ....workspace.rules_file import RulesFile
from ...config import load_config
from ...remote import server_url
from ...settings import Settings
from .. import options as o
from ..output import emit, opened, say, table, warn

commands = typer.Typer()

Harness = Annotated[
    Literal["claude-code", "codex", "dsh"],
    typer.Argument(metavar="HARNESS", help="claude-code, codex or dsh."),
]
AgentName = Annotated[str | None, typer.Option(help="The agent's name. By default, the harness's.")]
Project = Annotated[bool, typer.Option("--project", help="For this workspace only, not for all of yours.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")]


@commands.command(rich_help_panel="Live")
def hook(harness: Harness, agent: AgentName = None) -> None:
    """Take one hook payload on standard input. A harness runs this; it always exits 0."""
    from ...hook.fast.entry import main

    main([harness, *(("--agent", agent) if agent else ())])


@commands.command(rich_help_panel="Live")
def install(
    harness: Harness,
    agent: AgentName = None,
    workspace: o.Workspace = Path(),
    project: Project = False,
    dry_run: DryRun = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Add the hooks and the agent's tools to a harness's settings, with a backup. Safe to repeat."""
    from ...services.notices import reflection

    if agent is not None and not (agent.strip() and agent.isprintable() and len(agent) <= MAX_NAME_CHARS):
        raise BadInput(f"--agent: expected 1 to {MAX_NAME_CHARS} printable characters")
    reply = _set_up(harness, agent, workspace, project, dry_run, removing=False)
    if not dry_run and not server_url():  # A server enrols an agent when it first asks for its notices.
        with opened() as app:
            if app.config.live.reflection:
                reflection.enrol(app, agent or app.settings.agent or harness)
    emit(as_json, reply, _show)


@commands.command(rich_help_panel="Live")
def uninstall(
    harness: Harness,
    workspace: o.Workspace = Path(),
    project: Project = False,
    dry_run: DryRun = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Take out what `install` added, with a backup. The store and the rules stay."""
    emit(as_json, _set_up(harness, None, workspace, project, dry_run, removing=True), _show)


def _set_up(
    harness: str, agent: str | None, workspace: Path, project: bool, dry_run: bool, *, removing: bool
) -> Json:
    from ...services.install.harnesses import Setup

    rules = RulesFile(workspace, load_config(Settings.from_environment()).rules.file)
    return Setup(harness, rules, agent, project, removing).apply(dry_run=dry_run)


def _show(reply: Json) -> None:
    for each in reply["files"]:
        verb = "Would change" if reply["dryRun"] else "Changed"
        say(f"{verb if each['changed'] else 'No change to'} {each['file']} ({each['what']})")
        if each["backup"]:
            say(f"The file as it was: {each['backup']}", indent=2)
    for note in reply["notes"]:
        warn(note)


@commands.command(rich_help_panel="Live")
def spool(
    flush: Annotated[
        bool, typer.Option("--flush", help="First send what waits for this destination.")
    ] = False,
    adopt: Annotated[
        str | None, typer.Option(metavar="ID", help="First send here a spool that was meant for elsewhere.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """What the hooks have recorded and not yet published, and why."""
    from ...hook.relay import overview

    if flush or adopt:
        overview.flush(adopt)
    emit(as_json, overview.spools(), _show_spools)


def _show_spools(spools: list[Json]) -> None:
    if not spools:
        return say("No hook has run with this PROBANDA_HOME. `probanda install` sets them up.")
    columns = ("id", "agent", "destination", "waiting", "dropped", "problem")
    return table("Id|Agent|Destination|>Waiting|>Dropped|Problem", ([s[c] for c in columns] for s in spools))
