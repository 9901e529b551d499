"""Gathers the commands, and turns errors into messages and exit codes."""

import gc
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from ...models.errors import ProbandaError
from . import (
    analysis,
    experiment_studies,
    exporting,
    hooking,
    hypotheses,
    importing,
    mcp,
    operations,
    reflection,
    rules,
    serving,
    worker,
)
from .options import JsonFlag
from .output import complain, use_json

cli = typer.Typer(
    name="probanda",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with: probanda report ~/.claude/projects",
)
for group in (
    importing,
    hypotheses,
    rules,
    reflection,
    mcp,
    hooking,
    analysis,
    experiment_studies,
    exporting,
    operations,
    serving,
    worker,
):
    cli.add_typer(group.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"probanda {version('probanda')}")
        raise typer.Exit


@cli.callback()
def probanda(
    config: Annotated[
        Path | None, typer.Option(help="A TOML configuration, in place of PROBANDA_CONFIG.")
    ] = None,
    as_json: JsonFlag = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Lets real tool calls judge the claims that AI agents make about themselves."""
    use_json(as_json)
    if config is not None:
        os.environ["PROBANDA_CONFIG"] = str(config)


def run(arguments: list[str] | None = None) -> None:
    # Batches make many short-lived objects and few cycles, so the default collects far too often.
    gc.set_threshold(100_000, 20, 100)
    try:
        cli(arguments, prog_name="probanda")
    except ProbandaError as error:
        complain(str(error))
        sys.exit(1)
