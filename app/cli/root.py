"""Gathers the commands, and turns errors into messages and exit codes."""

import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from ...models.errors import ProbandaError
from .help import ExplainedGroup, explained
from .options import JsonFlag
from .output import complain, use_json

# By module, in the order of the help. A command imports only its own.
COMMANDS = {
    "report": ("report",),
    "ingest": ("ingest", "tools", "asks", "rejected", "schema"),
    "discovery": ("discover", "adopt"),
    "listings": ("list", "findings", "show", "probes", "notices"),
    "hypotheses": ("add", "review"),
    "rules": ("rules",),
    "reflection": ("reflection",),
    "mcp": ("mcp",),
    "harnesses": ("hook", "install", "uninstall", "spool"),
    "audit": ("audit",),
    "analysis": ("backtest", "compare", "effect", "outcomes"),
    "changes": ("changes",),
    "trials": ("trial",),
    "usage": ("usage",),
    "studies": ("experiment",),
    "export": ("export", "analyst-role"),
    "operations": ("status", "replay", "log"),
    "forget": ("forget",),
    "simulate": ("simulate",),
    "server": ("serve", "token"),
    "worker": ("worker",),
    "completion": ("completion",),
}


def command_line(command: str | None = None) -> typer.Typer:
    """With every command, unless a known one is named."""
    cli = typer.Typer(
        name="probanda",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        cls=ExplainedGroup,
    )
    cli.callback()(probanda)
    named = [module for module, names in COMMANDS.items() if command in names]
    for module in named or (() if command == "--version" else COMMANDS):
        cli.add_typer(explained(import_module(f".commands.{module}", __package__).commands))
    return cli


def _print_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:  # Completion parses the line too.
        print(f"probanda {version('probanda')}")
        raise typer.Exit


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
    arguments = sys.argv[1:] if arguments is None else arguments
    if sys.stdout is None:  # Started with it closed.
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    try:
        command_line(_command_in(arguments))(arguments, prog_name="probanda")
    except ProbandaError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:  # Above all, output that is redirected to a full disk.
        complain(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        _drop_unwritable_output()
        sys.exit(1)


def _command_in(arguments: list[str]) -> str | None:
    """The first word after the options that may precede a command."""
    words = iter(arguments)
    for word in words:
        if word == "--config":
            next(words, None)
        elif word != "--json" and not word.startswith("--config="):
            return word
    return None


def _drop_unwritable_output() -> None:
    """Or else Python fails on it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
