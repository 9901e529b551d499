"""What applying a proposal with an id would change: hypotheses as code."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic.alias_generators import to_camel

from ..probes.registry import KINDS, build_probe, parameters_of
from .hypothesis import Hypothesis, Terms
from .proposals import Defaults, Proposal, moment, new_terms


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "revised", "moved", "unchanged"]
    """`moved`: only its rule's line differs, which makes no revision."""
    terms: Terms
    fields: tuple[str, ...] = ()
    """The terms that differ, as users spell them."""


def change_of(proposal: Proposal, stored: Hypothesis | None, defaults: Defaults, now: int) -> Change:
    """The proposal is the whole truth: what it leaves out takes its default, and not the stored value."""
    terms = new_terms(proposal, defaults, now)
    if stored is None:
        return Change("added", terms)
    old, new = _spelled(stored.terms), _spelled(terms)
    if _is_relative(proposal.since, now):
        del old["since"], new["since"]
    if fields := tuple(name for name in {**new, **old} if old.get(name) != new.get(name)):
        return Change("revised", terms, fields)
    return Change("unchanged" if proposal.rule_line == stored.rule_line else "moved", stored.terms)


def _is_relative(since: str | None, now: int) -> bool:
    """`7d` is another moment each time, and that is no edit."""
    return moment(since or "now", now, "since") != moment(since or "now", now + 1, "since")


def _spelled(terms: Terms) -> dict[str, Any]:
    """Built anew, so that a parameter from a later release, at its default, is no difference."""
    parameters = terms.parameters
    if terms.kind in KINDS:
        parameters = parameters_of(build_probe(terms.kind, parameters))
    plain = terms.model_dump(exclude={"kind", "polarity", "parameters"})
    probe = {"kind": terms.kind, "polarity": terms.polarity, **parameters}
    return {to_camel(name): value for name, value in plain.items()} | {
        f"probe.{name}": value for name, value in probe.items()
    }
