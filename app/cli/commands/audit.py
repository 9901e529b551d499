"""The command that judges a repository's written rules."""

from pathlib import Path
from typing import Annotated

import typer

from ....models.errors import BadInput, NotFound
from ....models.text.json_object import Json
from ...services.audit import results
from ...services.audit.keep import is_out_of_date
from ...services.audit.keep import keep as keep_checks
from ...services.audit.rulebook import read_rulebook
from ...services.audit.wording import notes
from ...services.store import retention
from .. import options as o
from ..audit_output import markdown, show_audit
from ..output import caution, emit, opened, say, wants_json

commands = typer.Typer()
_BROKEN_RULES = 3  # 1 is an error, and 2 a wrong command line.


@commands.command(rich_help_panel="Analysis")
def audit(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Instruction files, or a folder. By default, this repository's."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="Judge from then, as in 7d. With all, even before a rule was written.")
    ] = None,
    any_project: Annotated[
        bool, typer.Option("--any-project", help="Judge all sessions, not only this repository's.")
    ] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep the checks as live hypotheses, or bring those up to date.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 if a rule was broken.")] = False,
    every_rule: Annotated[bool, typer.Option("--all", help="List every rule that has no check.")] = False,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Which rules of AGENTS.md and CLAUDE.md do agents break? Stores nothing without --keep."""
    if as_markdown and wants_json(as_json):
        raise BadInput("give --json or --markdown, not both")
    book = read_rulebook(Path(), files or ())
    if not book.files and not keep:
        raise NotFound(f"{book.root} has no AGENTS.md, CLAUDE.md or other instruction file; name one")
    with opened() as app:
        done = results.audit(app, book, since=since, any_project=any_project)
        caution(retention.notes(app))
        kept = keep_checks(app, done) if keep else None
        if not keep and is_out_of_date(app, done):
            caution(["rules have changed since their checks were kept; run `probanda audit --keep` again"])
    if wants_json(as_json):
        emit(as_json, done.rows, print)
        caution(notes(done))
    elif as_markdown:
        say("\n".join(markdown(done)).rstrip())
    else:
        show_audit(done, every_rule)
        if kept is not None:
            _show_kept(kept)
    if check and results.most_broken(done.rows):
        raise typer.Exit(_BROKEN_RULES)


def _show_kept(changes: Json) -> None:
    parts = ", ".join(f"{len(ids)} {change}" for change, ids in changes.items() if ids)
    say(f"Kept as hypotheses: {parts or 'none'}. `probanda list` shows them.")
