"""Options that several commands share, and their reading."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import orjson
from typer import Argument, Option

from ...models.errors import BadInput
from ...models.jsontext import storable
from ...models.proposals import Proposal, proposal_from


def _storable(value: str | None) -> str | None:
    return None if value is None else storable(value)


def _term(description: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=description, metavar=metavar, rich_help_panel="Terms")


JsonFlag = Annotated[bool, Option("--json", help="Print one JSON value.")]
Agent = Annotated[str | None, Option(help="Only this agent.", callback=_storable)]
HypothesisId = Annotated[str, Argument(metavar="ID", help="A hypothesis's id, or the start of it.")]
Workspace = Annotated[Path, Option(help="The folder that holds AGENTS.md.")]

Kind = Annotated[str | None, _term("The probe. `probanda probes` lists them.")]
Statement = Annotated[str | None, _term("What the agent claims.")]
Prediction = Annotated[str | None, _term("What the calls should show if it is true.")]
ScopeAgent = Annotated[str | None, _term("The agent that it is about. Without one, the fleet.")]
Set = Annotated[list[str] | None, _term("A parameter of the probe.", "--set", metavar="NAME=VALUE")]
Labels = Annotated[list[str] | None, _term("Only events with this label.", "--label", metavar="NAME=VALUE")]
Threshold = Annotated[int | None, _term("How much evidence makes a finding (5).")]
Polarity = Annotated[str | None, _term("violation-refutes or violation-supports.")]
Decide = Annotated[str | None, _term("count, or rate: a finding when the interval clears the bound.")]
Bound = Annotated[float | None, _term("The rate to compare with, from 0 to 1.")]
Since = Annotated[str | None, _term("all, a span such as 7d, a date or a time.")]
MainOnly = Annotated[
    bool | None, _term("Whether to leave subagents out (yes).", "--main-session-only/--all-depths")
]
Source = Annotated[str | None, _term("Who says so. By default, you.")]


def pairs(option: str, given: Iterable[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given or ():
        name, equals, value = storable(each).partition("=")
        if not equals or not name.strip():
            raise BadInput(f"{option}: expected NAME=VALUE, not {each[:80]!r}")
        found[name.strip()] = value
    return found


def parameter(value: str) -> object:
    """Lists, tables and null are JSON. The rest stays text, which the probe reads by its own types."""
    if value == "null" or value.startswith(("{", "[")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError as error:
            raise BadInput(f"--set: {value[:80]!r} is not valid JSON: {error.msg}") from None
    return value


def proposal(
    kind: str | None,
    parameters: list[str] | None,
    polarity: str | None,
    labels: list[str] | None,
    **rest: object,
) -> Proposal:
    probe = {name: parameter(value) for name, value in pairs("--set", parameters).items()}
    if "mainSessionOnly" in probe:
        rest["main_session_only"] = probe.pop("mainSessionOnly")
    probe |= {name: value for name, value in (("kind", kind), ("polarity", polarity)) if value is not None}
    return proposal_from({"probe": probe, "labels": pairs("--label", labels) if labels else None, **rest})
