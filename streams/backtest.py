"""Runs judges over the stored events, and stores nothing."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..models.judging import Evidence, Judge, Judged
from ..models.meter import Sample
from ..models.rates import Shares
from ..models.spells import spells_of
from ..models.standing import Reading, Totals
from ..models.states import States
from ..projections import checkpoints, generations, history
from ..projections.database import Database
from .builder import Progress, no_progress
from .step import CATCH_UP_PAGE, agents_of

_EXAMPLES = 20


@dataclass
class Backtested:
    judge: Judge
    counts: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    examples: list[Evidence] = field(default_factory=list[Evidence])
    """The earliest evidence."""
    samples: dict[tuple[str, str, int, str], Sample] = field(
        default_factory=dict[tuple[str, str, int, str], Sample]
    )
    """By agent, session, stretch and group."""

    def add(self, judged: Judged) -> None:
        for piece in judged.evidence:
            self.counts[piece.verdict] += 1
        pieces = [*self.examples, *(piece for piece in judged.evidence if piece.verdict != "skipped")]
        self.examples = heapq.nsmallest(
            _EXAMPLES, pieces, key=lambda piece: (piece.seen.at, piece.seen.event.agent, piece.seen.event.id)
        )
        for agent, session, sample, sign in judged.samples:
            key = agent, session, sample.stretch, sample.group
            if sign > 0:
                self.samples[key] = sample
            else:
                del self.samples[key]

    def shares_by(
        self, group_of: Callable[[Sample], str] = lambda sample: sample.group
    ) -> defaultdict[str, Shares]:
        groups: defaultdict[str, Shares] = defaultdict(Shares)
        for sample in self.samples.values():
            groups[group_of(sample)].add(sample.trials, sample.hits)
        return groups

    def by_side(self, side: Callable[[str, str, Sample], str]) -> list[tuple[str, Sample]]:
        """Each sample, with the side that its agent and session put it on."""
        return [
            (side(agent, session, sample), sample) for (agent, session, *_), sample in self.samples.items()
        ]

    @property
    def reading(self) -> Reading:
        counts = self.counts
        totals = Totals(
            counts["violated"], counts["survived"], counts["skipped"], shares=self.shares_by()[""]
        )
        return Reading(self.judge.revision, totals)


def backtest(
    database: Database, judges: Sequence[Judge], progress: Progress = no_progress
) -> list[Backtested]:
    """All judges share one pass over one snapshot."""
    results = [Backtested(judge) for judge in judges]
    since, agents = min(judge.revision.terms.since or 0 for judge in judges), agents_of(judges)
    with database.read() as connection:
        generation = generations.live(connection)
        parts = history.partitions_of(connection, generation, agents)
        spans = [
            (
                part,
                history.first_position_since(connection, generation.number, part, since, point.position),
                point.position,
            )
            for part, point in sorted(checkpoints.read_all(connection, generation.number).items())
            if part in parts
        ]
        done, total = 0, sum(stop - start for _, start, stop in spans)
        for part, start, stop in spans:
            states = [States({}) for _ in results]  # Apart, as the judges may share a revision's key.
            for first in range(start, stop, CATCH_UP_PAGE):
                last = min(first + CATCH_UP_PAGE, stop)
                spells = spells_of(history.page(connection, generation, part, first, last, agents))
                for result, own in zip(results, states, strict=True):
                    result.add(result.judge.run(spells, own))
                done += last - first
                progress("Reading history", done, total)
    return results
