"""The command that offers the agent's tools."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ...models.errors import BadInput
from ...models.jsontext import parse_values, storable
from ...models.limits import MAX_EVENT_BYTES, MAX_EVENT_NESTING
from ..plugins import load_probes
from ..settings import Settings
from . import options as o
from .output import emit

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
) -> None:
    """Serve the agent's tools over MCP, on standard input and output."""
    from ..agent_tools_wiring import Tools

    settings = Settings.from_environment()
    settings = replace(settings, agent=storable(agent)) if agent else settings
    tools = Tools(settings, workspace.absolute(), allow_commands)
    if call is not None:
        return emit(True, tools.call("mcp", call, _arguments()), print)
    from ..mcp_server import serve  # No other command pays for importing the SDK.

    load_probes()
    return serve(tools.call)


def _arguments() -> dict[str, Any]:
    given = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(given) > MAX_EVENT_BYTES:
        raise BadInput(f"the arguments are longer than the limit of {MAX_EVENT_BYTES:,} bytes")
    values = parse_values(given, MAX_EVENT_NESTING) or [dict[str, Any]()]
    if len(values) > 1 or not isinstance(arguments := values[0], dict):
        raise BadInput("expected the arguments as one JSON object on standard input")
    return cast(dict[str, Any], arguments)
