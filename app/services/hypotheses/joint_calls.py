"""The calls of hypotheses' rates, with false discoveries controlled over all of them."""

from collections.abc import Sequence

from ....models.hypotheses.standing import Standing
from ....models.stats.false_discoveries import joint_calls
from ....models.stats.rates import Call
from ...wiring import Snapshot
from .lookup import standings_of


def joint_calls_of(snapshot: Snapshot, found: Sequence[Standing]) -> dict[str, Call]:
    """Among all that are not archived, as a listing may have been narrowed by the very evidence."""
    alone: dict[str, Call] = {each.hypothesis.id: each.call for each in found}
    if set(alone.values()) <= {"undecided"}:
        return alone
    family = standings_of(snapshot)
    calls = joint_calls([(each.totals.shares, each.revision.terms.bound) for each in family])
    alone.update(zip((each.hypothesis.id for each in family), calls, strict=True))
    return alone
