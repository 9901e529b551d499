"""The command that sets up completion."""

from typing import Annotated, Literal

import typer
from typer.completion import get_completion_script  # pyright: ignore[reportPrivateImportUsage]

commands = typer.Typer()

# Typer's own starts the program twice for each Tab: once to ask whether there is anything to offer.
_FISH = """\
function __probanda_complete
    set --local line (commandline --cut-at-cursor --current-process)
    set --local offered (env _PROBANDA_COMPLETE=complete_fish _TYPER_COMPLETE_FISH_ACTION=get-args \\
        _TYPER_COMPLETE_ARGS="$line" probanda)
    if test -n "$offered"
        string join \\n -- $offered
    else
        __fish_complete_path (commandline --cut-at-cursor --current-token)
    end
end
complete --command probanda --no-files --arguments '(__probanda_complete)'
"""


@commands.command(rich_help_panel="Operations")
def completion(
    shell: Annotated[
        Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL", help="bash, zsh or fish.")
    ],
) -> None:
    """Print the script that makes Tab complete commands, options, hypotheses, probes and agents."""
    typers = get_completion_script(prog_name="probanda", complete_var="_PROBANDA_COMPLETE", shell=shell)
    typer.echo(
        _FISH if shell == "fish" else f"\n{typers}"
    )  # A file that it is added to may lack its last newline.
