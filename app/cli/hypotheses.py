"""Commands that add, list and review hypotheses."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...models.errors import BadInput
from ...models.json_object import Json
from ...models.probes.registry import KINDS
from .. import describing, hypotheses
from ..hypothesis_files import read_proposals
from ..lookup import standings_of
from ..plugins import load_probes
from . import options as o
from . import showing
from .files import or_standard_input
from .output import caution, emit, opened, say, table, text, wants_json, warn
from .rules import finish_write, show_write
from .terms import TermFlags, with_terms

commands = typer.Typer()
PANEL = "Hypotheses"
Evidence = Annotated[bool, typer.Option("--evidence", help="With each piece of evidence.")]


@commands.command(rich_help_panel=PANEL)
@with_terms()
def add(
    terms: TermFlags,
    file: Annotated[
        Path | None, typer.Option(help="Many at once, from TOML or JSON Lines. - is standard input.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """State a hypothesis. It starts now, unless --since says otherwise."""
    wanted = [terms.proposal()]
    if file is None and not (terms.kind and terms.statement and terms.prediction):
        raise BadInput("add needs --kind, --statement and --prediction, or else --file")
    with opened() as app:
        if file is not None:
            wanted = read_proposals(or_standard_input(file), wanted[0], app.config.hypotheses, app.now())
        added = hypotheses.add(app, wanted)
    emit(as_json, added if file else added[0], lambda _: _show_added(added))
    caution(dict.fromkeys(warning for each in added for warning in each.get("warnings", ())))


def _show_added(added: list[Json]) -> None:
    for each in added:
        say("Added ", text(each["id"], "bold cyan"), ": ", showing.status_text(each["status"]))
        if "hint" in each:
            warn(each["hint"])


@commands.command("list", rich_help_panel=PANEL)
def list_hypotheses(
    status: Annotated[
        Literal["active", "finding", "confirmed", "refuted", "archived", "all"] | None,
        typer.Option(
            metavar="STATUS",
            help="active, finding, confirmed, refuted, archived or all. By default, all but archived.",
        ),
    ] = None,
    agent: o.Agent = None,
    evidence: Evidence = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Where each hypothesis stands."""
    with opened() as app, app.reading() as snapshot:
        listed = describing.listing(
            snapshot, standings_of(snapshot, status=status, agent=agent), evidence=evidence
        )
    empty = "No hypothesis yet. `probanda report PATH` adds some, and so does `probanda add`."
    emit(as_json, listed, lambda _: showing.hypotheses(listed, "None match." if status or agent else empty))


@commands.command(rich_help_panel=PANEL)
def findings(agent: o.Agent = None, evidence: Evidence = False, as_json: o.JsonFlag = False) -> None:
    """The hypotheses with enough evidence to review."""
    with opened() as app, app.reading() as snapshot:
        listed = describing.listing(
            snapshot, standings_of(snapshot, status="finding", agent=agent), evidence=evidence
        )
    emit(as_json, listed, lambda _: showing.hypotheses(listed, "No finding awaits review."))


@commands.command(rich_help_panel=PANEL)
def show(
    hypothesis: o.HypothesisId,
    revision: Annotated[int | None, typer.Option(help="An earlier revision.")] = None,
    last: Annotated[
        int | None, typer.Option(min=0, max=2**31, help="Only the newest evidence: 20, or all with --json.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """One hypothesis, with its evidence traced to sessions and calls."""
    with opened() as app, app.reading() as snapshot:
        shown = describing.shown(
            snapshot, hypothesis, revision, 20 if last is None and not wants_json(as_json) else last
        )
    emit(as_json, shown, showing.one_hypothesis)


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
        reply = hypotheses.review(
            app, hypothesis, action, changes=changes, rule=rule, resolution=resolution, workspace=workspace
        )
    emit(as_json, reply, _show_review)
    caution(reply.get("warnings", ()))
    finish_write(reply)


def _show_review(reply: Json) -> None:
    revision = f" (revision {reply['revision']})" if reply["revision"] > 1 else ""
    say(text(reply["id"], "bold cyan"), " is now ", showing.status_text(reply["status"]), revision, ".")
    for name in ("polarityWarning", "rateWarning", "ruleStands", "hint"):
        if name in reply:
            warn(reply[name])
    if "ruleDraft" in reply:
        say("No rule was written. Here is a draft to edit and adopt:")
        say(f"  probanda rules add {reply['id']} {shlex.quote(reply['ruleDraft'])}")
    show_write(reply)


@commands.command(rich_help_panel=PANEL)
def probes(as_json: o.JsonFlag = False) -> None:
    """The kinds of probe, with their parameters and defaults."""
    load_probes()
    kinds: list[Json] = [
        {
            "kind": name,
            "rate": f"{kind.unit} that {kind.hit}",
            "polarity": kind.default_polarity,
            "parameters": {
                key: "required" if default is ... else default
                for key, default in describing.parameter_defaults(name).items()
            },
        }
        for name, kind in KINDS.items()
    ]
    rows = (
        (each["kind"], each["rate"], ", ".join(_spelled(*pair) for pair in each["parameters"].items()))
        for each in kinds
    )
    emit(as_json, kinds, lambda _: table("Kind|Its rate is the share of|Parameters", rows))


def _spelled(name: str, default: object) -> str:
    return name if default in (None, []) else f"{name}={str(default).lower()}"


@commands.command(rich_help_panel=PANEL)
def notices(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """The notices raised so far: findings, and confirmed hypotheses that got worse."""
    with opened() as app, app.reading() as snapshot:
        raised = describing.notices(snapshot, agent)
    rows = ((each["at"], each["agent"] or "reviewers", each["text"]) for each in raised)
    emit(
        as_json,
        raised,
        lambda _: table("At|To|Notice", rows) if raised else say("No notice has been raised."),
    )
