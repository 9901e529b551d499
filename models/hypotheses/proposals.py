"""What a user asks for when adding or refining, and the terms that it comes to."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic.alias_generators import to_camel

from ..errors import BadInput, describe
from ..events import Labels, Name
from ..limits import MAX_HYPOTHESIS_ID_CHARS
from ..probes.base import Fraction, Parameters
from ..probes.registry import build_probe, parameters_of
from ..text.json import all_storable
from ..text.times import parse_moment
from .hypothesis import Decide, Prose, RuleLine, Terms


def _as_text(value: object) -> object:
    """TOML has dates of its own, and JSON has epoch numbers."""
    if isinstance(value, date):
        return value.isoformat()
    return f"{value:013d}" if type(value) is int else value


def _as_id(name: str) -> str:
    """It goes into command lines, addresses and the markers around a rule."""
    if not re.fullmatch(r"[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*", name) or len(name) > MAX_HYPOTHESIS_ID_CHARS:
        raise ValueError(
            f"use up to {MAX_HYPOTHESIS_ID_CHARS} letters and digits, with a single - _ or . between words"
        )
    return name


class Defaults(Parameters):
    """The `[hypotheses]` table of the configuration."""

    finding_threshold: Annotated[int, Field(ge=1, le=1_000_000_000)] = 5
    main_session_only: bool = True


class Proposal(Parameters):
    """What is left out takes its default or, in a refinement, stays as it was."""

    id: Annotated[Name, AfterValidator(_as_id)] | None = None
    """With one, adding is repeatable: it changes nothing, or makes a revision."""
    statement: Prose | None = None
    prediction: Prose | None = None
    probe: dict[str, Any] = Field(default_factory=dict[str, Any])
    """`kind`, `polarity` and the probe's parameters."""
    threshold: int | None = None
    decide: Decide | None = None
    bound: Fraction | None = None
    agent: Name | None = None
    labels: Labels | None = None
    main_session_only: bool | None = None
    since: Annotated[str, BeforeValidator(_as_text)] | None = None
    source: Name | None = None
    rule_line: RuleLine | None = None


def proposal_from(fields: object) -> Proposal:
    try:
        return Proposal.model_validate(all_storable(fields))
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def new_terms(proposal: Proposal, defaults: Defaults, now: int) -> Terms:
    base = {"threshold": defaults.finding_threshold, "main_session_only": defaults.main_session_only}
    return _terms(proposal, {**base, "parameters": {}}, now)


def refined_terms(proposal: Proposal, old: Terms, now: int) -> Terms:
    base = old.model_dump()
    if proposal.probe.get("kind", old.kind) != old.kind:
        del base["polarity"], base["bound"]
        base["parameters"] = {}
        if "never" in (old.kind, proposal.probe["kind"]):
            del base["decide"]
    elif old.bound == build_probe(old.kind, old.parameters).default_bound():
        del base["bound"]  # It follows the parameters, as it did before.
    return _terms(proposal, base, now)


def _terms(proposal: Proposal, base: Mapping[str, Any], now: int) -> Terms:
    given = dict(proposal.probe)
    kind, polarity = given.pop("kind", base.get("kind")), given.pop("polarity", None)
    if not isinstance(kind, str):
        raise BadInput("probe.kind: missing")
    changes = {to_camel(name): value for name, value in given.items()}
    probe = build_probe(kind, {**base["parameters"], **changes})
    fields = {
        "polarity": probe.default_polarity,
        "decide": probe.default_decide,
        "bound": probe.default_bound(),
        **base,
        **proposal.model_dump(exclude_none=True, exclude={"id", "probe", "source", "rule_line"}),
        **({} if polarity is None else {"polarity": polarity}),
        "kind": kind,
        "parameters": parameters_of(probe),
        "since": moment(proposal.since or "now", now, "since"),
    }
    if proposal.decide == "rate" and proposal.bound == 0:  # No interval is needed to tell one from none.
        fields["decide"] = "never"
    if fields["decide"] == "never" and proposal.bound is None:
        fields["bound"] = 0
    try:
        return Terms.model_validate(fields)
    except ValidationError as error:
        raise BadInput(describe(error)) from None


def moment(text: str | None, now: int, name: str) -> int | None:
    try:
        return None if text is None else parse_moment(text, now)
    except ValueError as error:
        raise BadInput(f"{name}: {error}; `all`, `7d` and a date work too") from None
