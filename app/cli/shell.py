"""The command that sets up completion."""

from typing import Annotated, Literal

import typer
from typer.completion import get_completion_script  # pyright: ignore[reportPrivateImportUsage]

commands = typer.Typer()


@commands.command(rich_help_panel="Operations")
def completion(
    shell: Annotated[
        Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL", help="bash, zsh or fish.")
    ],
) -> None:
    """Print the script that makes Tab complete commands, options, hypotheses, probes and agents."""
    typer.echo(get_completion_script(prog_name="probanda", complete_var="_PROBANDA_COMPLETE", shell=shell))
