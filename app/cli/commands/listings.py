"""Commands that show hypotheses. Apart from those that change them, so that `list` loads less."""

from typing import Annotated, Literal

import typer

from ....models.probes.registry import KINDS
from ....models.text.json_object import Json
from ....models.text.times import format_time
from ...plugins import load_probes
from ...services.discovery.costs import with_violations_cost
from ...services.hypotheses import descriptions
from ...services.hypotheses.lookup import standings_of
from ...services.store import as_of as past
from ...wiring import wall_clock
from .. import options as o
from .. import render
from ..output import emit, opened, say, table, text, wants_json

commands = typer.Typer()
PANEL = "Hypotheses"
Evidence = Annotated[bool, typer.Option("--evidence", help="With each piece of evidence.")]
AsOf = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="What had reached the log by a date, a time, or a span ago such as 7d."
    ),
]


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
    as_of: AsOf = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Where each hypothesis stands."""
    at = past.past_moment(as_of, wall_clock(), "--as-of")
    with opened() as live, past.as_of(live, at) as app, app.reading() as snapshot:
        listed = descriptions.listing(
            snapshot, standings_of(snapshot, status=status, agent=agent), evidence=evidence
        )
    empty = "No hypothesis yet. `probanda report PATH` adds some, and so does `probanda add`."
    if at is not None:
        empty = f"There was no hypothesis then. {past.NOT_THE_EVENTS_OWN_TIME}"
    _say_when(as_json, at)
    listed = [each | past.stamp(at) for each in listed]
    emit(as_json, listed, lambda _: render.hypotheses(listed, "None match." if status or agent else empty))


def _say_when(as_json: bool, at: int | None) -> None:
    if at is not None and not wants_json(as_json):
        say(
            text(
                f"As of {format_time(at)}: what had reached the log by then, under the terms of then.", "dim"
            )
        )


@commands.command(rich_help_panel=PANEL)
def findings(agent: o.Agent = None, evidence: Evidence = False, as_json: o.JsonFlag = False) -> None:
    """The hypotheses with enough evidence to review."""
    with opened() as app, app.reading() as snapshot:
        listed = descriptions.listing(
            snapshot, standings_of(snapshot, status="finding", agent=agent), evidence=evidence
        )
    emit(as_json, listed, lambda _: render.hypotheses(listed, "No finding awaits review."))


@commands.command(rich_help_panel=PANEL)
def show(
    hypothesis: o.HypothesisId,
    revision: Annotated[int | None, typer.Option(help="An earlier revision.")] = None,
    last: Annotated[
        int | None,
        typer.Option(
            min=0, max=2**31, help="Pieces of evidence: 20, violations first. With --json, all or the newest."
        ),
    ] = None,
    as_of: AsOf = None,
    as_json: o.JsonFlag = False,
) -> None:
    """One hypothesis, with its evidence traced to sessions and calls."""
    at = past.past_moment(as_of, wall_clock(), "--as-of")
    with opened() as live, past.as_of(live, at) as app, app.reading() as snapshot:
        for_people = not wants_json(as_json)
        last = 20 if last is None and for_people else last
        shown = descriptions.shown(snapshot, hypothesis, revision, last, violations_first=for_people)
        shown = with_violations_cost(app, snapshot, shown)
    _say_when(as_json, at)
    emit(as_json, shown | past.stamp(at), render.one_hypothesis)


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
                for key, default in descriptions.parameter_defaults(name).items()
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
    return name if default in (None, []) else render.setting(name, default)


@commands.command(rich_help_panel=PANEL)
def notices(agent: o.Agent = None, as_json: o.JsonFlag = False) -> None:
    """The notices raised so far: findings, reversals, changes, broken rules and more."""
    with opened() as app, app.reading() as snapshot:
        raised = descriptions.notices(snapshot, agent)
    rows = ((each["at"], each["agent"] or "reviewers", each["text"]) for each in raised)
    emit(
        as_json,
        raised,
        lambda _: table("At|To|Notice", rows) if raised else say("No notice has been raised."),
    )
