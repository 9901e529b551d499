"""The command that offers the agent's tools."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ....models.errors import BadInput
from ....models.limits import MAX_EVENT_BYTES, MAX_EVENT_NESTING
from ....models.text.json import parse_values, storable
from ...plugins import load_probes
from ...settings import Settings
from ...wiring import wall_clock
from .. import options as o
from ..output import emit

commands = typer.Typer()


@commands.command(rich_help_panel="Live")
def mcp(
    agent: Annotated[
        str | None, typer.Option(help="The calling agent. By default PROBANDA_AGENT, or its harness's name.")
    ] = None,
    workspace: o.Workspace = Path(),
    allow_commands: Annotated[
        bool,
        typer.Option(
            "--allow-commands",
            envvar="PROBANDA_ALLOW_COMMANDS",
            help="Let the autoresearch tool run commands, outside any sandbox of the harness.",
        ),
    ] = False,
    call: Annotated[
        str | None,
        typer.Option(metavar="TOOL", help="Make one call, with its arguments as JSON on standard input."),
    ] = None,
    list_tools: Annotated[bool, typer.Option("--list", help="Print the tools' definitions as JSON.")] = False,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Log a confirmed rule, and leave writing it to `rules sync`.")
    ] = False,
    hand_over: Annotated[bool, typer.Option("--hand-over", hidden=True)] = False,
) -> None:
    """Serve the agent's tools over MCP, on standard input and output."""
    from ...agent_tools.arguments import definitions

    load_probes()
    if list_tools:
        return emit(True, {"tools": definitions()}, print)
    from ...agent_tools.wiring import Tools  # The DSH plugin lists the tools at every start, and needs none.

    settings = Settings.from_environment()
    settings = replace(settings, agent=storable(agent)) if agent else settings
    tools = Tools(settings, workspace.absolute(), allow_commands, writes_rules=not read_only)
    if call is not None:
        from ...agent_tools.handover import handed_over

        started = wall_clock()
        reply = tools.call("mcp", call, _arguments())
        return emit(True, handed_over(reply, tools.workspace, started) if hand_over else reply, print)
    from ...agent_tools.mcp_server import serve  # No other command pays for importing the SDK.

    return serve(tools.call)


def _arguments() -> dict[str, Any]:
    given = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(given) > MAX_EVENT_BYTES:
        raise BadInput(f"the arguments are longer than the limit of {MAX_EVENT_BYTES:,} bytes")
    values = parse_values(given, MAX_EVENT_NESTING) or [dict[str, Any]()]
    if len(values) > 1 or not isinstance(arguments := values[0], dict):
        raise BadInput("expected the arguments as one JSON object on standard input")
    return cast(dict[str, Any], arguments)
