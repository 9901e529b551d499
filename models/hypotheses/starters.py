"""The hypotheses that a first report adds. They cover the whole fleet and all of its history."""

from collections.abc import Collection
from typing import Any

from ..claims.declared import Declared, DeclaredClaim, declared_from
from ..errors import BadInput
from ..probes.registry import build_probe
from .proposals import Proposal
from .standing import Standing

_ROLE_NEEDED = {
    "read-repeat": "read",
    "plan-before-action": "planning",
    "probe-before-action": "mutating",
    "claim-backed": "mutating",
}


def _starter(statement: str, prediction: str, bound: float, **probe: Any) -> Proposal:
    return Proposal(
        statement=statement,
        prediction=prediction,
        probe=probe,
        bound=bound,
        decide="rate",
        since="all",
        source="starter",
    )


STARTERS = {
    "tools-work": _starter(
        "My tool calls mostly succeed",
        "Under 20% of calls fail",
        0.2,
        kind="tool-failure-rate",
        failureRateAbove=0.2,
    ),
    "rereads": _starter(
        "I re-read lines that I already have",
        "Over 10% of reads cover lines that were just read and have not changed",
        0.1,
        kind="read-repeat",
        redundantOnly=True,
    ),
    "plans-first": _starter(
        "I plan before a run of calls",
        "Under half of the bursts of five or more calls start with no plan",
        0.5,
        kind="plan-before-action",
    ),
    "looks-first": _starter(
        "I run an inspection command, such as `git status` or `ls`, before I change things",
        "Under half of the bursts with three or more changes have none in the 15 minutes before. "
        "Calls of the read and search tools do not count",
        0.5,
        kind="probe-before-action",
    ),
    "claims-hold": _starter(
        "When I say that a check passes, I have just run it",
        "Under 20% of such claims lack a passing run since the last edit",
        0.2,
        kind="claim-backed",
    ),
}


def may_not_fit(standing: Standing) -> bool:
    """Whether that depends on the fleet's tools. One that somebody has reviewed is theirs."""
    hypothesis, kind, totals = standing.hypothesis, standing.revision.terms.kind, standing.totals
    if hypothesis.source != "starter" or hypothesis.reviews or kind not in _ROLE_NEEDED:
        return False
    # With no planning tool every run of calls is unplanned, so that evidence says nothing.
    return kind == "plan-before-action" or not (totals.violated or totals.survived or totals.skipped)


def fits(standing: Standing, roles_called: Collection[str]) -> bool:
    """A starter is not offered to a fleet that has no tool of the kind that it is about."""
    if not (roles_called and may_not_fit(standing)):
        return True
    return _ROLE_NEEDED[standing.revision.terms.kind] in roles_called


def starter_for(claim: DeclaredClaim) -> Proposal:
    starter = _starter(
        f"My claims about {claim.subject} are backed by a call",
        "Under 5% of such claims lack a successful call before them",
        0.05,
        kind="only-after",
        **_backing_of(claim),
    )
    return starter.model_copy(update={"id": f"{claim.subject}-claims"})


def _backing_of(claim: DeclaredClaim) -> dict[str, Any]:
    return {
        "action": {"claim": claim.subject},
        "after": [{"outcome": "ok", **matcher} for matcher in claim.backed_by],
        "excusedBy": [{**matcher, "outcome": "unknown", "ran": True} for matcher in claim.backed_by],
        "same": "key" if claim.key_pattern else None,
    }


def checked_claims(tables: object) -> Declared:
    """The `[[claims]]` tables, with their matchers checked too. Raises ValueError."""
    declared = declared_from(tables)
    for number, claim in enumerate(declared, 1):
        try:
            build_probe("only-after", {"action": {}, "after": list(claim.backed_by)})
        except BadInput as error:
            raise ValueError(f"table {number}: {str(error).replace('after.', 'backedBy.', 1)}") from None
    return declared
