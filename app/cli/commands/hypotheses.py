"""Commands that add and review hypotheses."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from ....models.errors import BadInput
from ....models.text.json_object import Json
from ...services.hypotheses import lifecycle
from ...services.hypotheses.applying import apply
from ...services.hypotheses.files import read_proposals
from .. import options as o
from .. import render
from ..files import or_standard_input
from ..output import caution, emit, opened, say, text, warn
from ..terms import TermFlags, with_terms
from .rules import finish_write, show_write

commands = typer.Typer()
PANEL = "Hypotheses"
_VERBS = {
    "added": ("Added", "Would add"),
    "revised": ("Revised", "Would revise"),
    "moved": ("Updated the rule's line of", "Would update the rule's line of"),
    "unchanged": ("Unchanged", "Unchanged"),
}


@commands.command(rich_help_panel=PANEL)
@with_terms()
def add(
    terms: TermFlags,
    file: Annotated[
        Path | None,
        typer.Option(help="From TOML or JSON Lines, where an id makes it repeatable. - is standard input."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and store nothing.")
    ] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """State a hypothesis. It starts now, unless --since says otherwise."""
    wanted = [terms.proposal()]
    if file is None and not (terms.kind and terms.statement and terms.prediction):
        raise BadInput("add needs --kind, --statement and --prediction, or else --file")
    with opened() as app:
        if file is not None:
            wanted = read_proposals(or_standard_input(file), wanted[0], app.config.hypotheses, app.now())
        added = apply(app, wanted, dry_run=dry_run)
    emit(as_json, added if file else added[0], lambda _: _show_added(added, dry_run))
    caution(dict.fromkeys(warning for each in added for warning in each.get("warnings", ())))


def _show_added(added: list[Json], dry_run: bool) -> None:
    for each in added:
        said = f"{_VERBS[each['change']][dry_run]} ", text(each["id"] or each["statement"], "bold cyan")
        changed = f" (revision {each['revision']}: {', '.join(each['changed'])})" if "changed" in each else ""
        say(*said, changed, *(() if dry_run else (": ", render.status_text(each["status"]))))
        if "hint" in each:
            warn(each["hint"])


@commands.command(rich_help_panel=PANEL)
@with_terms()
def review(
    terms: TermFlags,
    hypothesis: o.HypothesisId,
    action: Annotated[
        Literal["confirm", "refute", "refine", "archive"],
        typer.Argument(metavar="VERDICT", help="confirm, refute, refine or archive."),
    ],
    rule: Annotated[str | None, typer.Option(help="With confirm: a rule to write into AGENTS.md.")] = None,
    workspace: o.Workspace = Path(),
    resolution: Annotated[str | None, typer.Option(help="A note on why.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Give a verdict. Refine starts a new revision with the terms that you change."""
    changes = terms.proposal()
    with opened() as app:
        reply = lifecycle.review(
            app, hypothesis, action, changes=changes, rule=rule, resolution=resolution, workspace=workspace
        )
    emit(as_json, reply, _show_review)
    caution(reply.get("warnings", ()))
    finish_write(reply)


def _show_review(reply: Json) -> None:
    revision = f" (revision {reply['revision']})" if reply["revision"] > 1 else ""
    say(text(reply["id"], "bold cyan"), " is now ", render.status_text(reply["status"]), revision, ".")
    for name in ("polarityWarning", "rateWarning", "ruleStands", "hint"):
        if name in reply:
            warn(reply[name])
    if "ruleDraft" in reply:
        say("No rule was written. Here is a draft to edit and adopt:")
        say(f"  probanda rules add {reply['id']} {shlex.quote(reply['ruleDraft'])}")
    show_write(reply)
