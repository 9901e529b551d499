"""What a replay changes for one hypothesis: its figures on both sides, and the verdicts that differ."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.json_object import Json
from .standing import Standing
from .wording import figures_in_words

EXAMPLES_OF_A_KIND = 2


class Verdicts(NamedTuple):
    """Those at one event, which can give several. What was skipped has none."""

    violated: int
    survived: int


class Move(NamedTuple):
    """None is no verdict."""

    before: str | None
    after: str | None


MOVES = {
    Move("violated", "survived"): "violatedToSurvived",
    Move("survived", "violated"): "survivedToViolated",
    Move(None, "violated"): "newViolated",
    Move(None, "survived"): "newSurvived",
    Move("violated", None): "goneViolated",
    Move("survived", None): "goneSurvived",
}


class Where(NamedTuple):
    at: int
    agent: str
    event: str


def moves_between(before: Verdicts, after: Verdicts) -> Iterator[tuple[Move, int]]:
    """The fewest that explain the difference."""
    violated, survived = after.violated - before.violated, after.survived - before.survived
    mended, broken = max(0, min(-violated, survived)), max(0, min(violated, -survived))
    violated, survived = violated + mended - broken, survived - mended + broken
    counts = mended, broken, violated, survived, -violated, -survived
    return ((move, count) for move, count in zip(MOVES, counts, strict=True) if count > 0)


@dataclass
class Moves:
    """Its size does not grow with the evidence, and the order of adding does not matter."""

    counts: Counter[Move] = field(default_factory=Counter[Move])
    earliest: dict[Move, list[Where]] = field(default_factory=lambda: {move: [] for move in MOVES})

    def add(self, where: Where, before: Verdicts, after: Verdicts, *, as_example: bool) -> None:
        for move, count in moves_between(before, after):
            self.counts[move] += count
            if as_example:
                insort(self.earliest[move], where)
                del self.earliest[move][EXAMPLES_OF_A_KIND:]


def _figures(standing: Standing) -> Json:
    return {
        "status": standing.status,
        "pointsTo": standing.points_to,
        "outdated": standing.is_outdated,
        "support": standing.support,
        "refute": standing.refute,
        "skipped": standing.totals.skipped,
        "rate": standing.rate.model_dump(),
        "rateInWords": figures_in_words(standing),
    }


def difference_json(before: Standing, after: Standing, moves: Moves, examples: list[Json]) -> Json:
    old, new = _figures(before), _figures(after)
    return {
        "id": after.hypothesis.id,
        "revision": after.revision.number,
        "statement": after.revision.terms.statement,
        "decide": after.revision.terms.decide,
        "reversed": after.contradicts_review and not before.contradicts_review,
        "changed": old != new or bool(moves.counts),
        "before": old,
        "after": new,
        "verdictsChanged": moves.counts.total(),
        "verdicts": {name: moves.counts[move] for move, name in MOVES.items()},
        "examples": examples,
    }
