"""Runs judges over the accepted events, and stores nothing."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..models.engine.collector import Evidence, Judged
from ..models.engine.judge import Judge
from ..models.engine.meter import Sample
from ..models.engine.segments import segments_of
from ..models.engine.states import States
from ..models.hypotheses.standing import Reading, Totals
from ..models.roles.classify import Roles
from ..models.stats.rates import Shares
from ..projections.db import checkpoints, generations
from ..projections.db.generations import Generation
from ..projections.queries import history
from .builder import Backend, Progress, no_progress
from .retention.past import Past
from .runtime.threads import side_by_side
from .step import agents_of

_EXAMPLES = 20
_PAGE = 2000


class _Page(NamedTuple):
    part: int
    start: int
    stop: int


def _in_time(piece: Evidence) -> tuple[int, str, str]:
    return piece.seen.at, piece.seen.event.agent, piece.seen.event.id


@dataclass
class Backtested:
    judge: Judge
    counts: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    examples: list[Evidence] = field(default_factory=list[Evidence])
    """The earliest evidence."""
    latest: dict[str, list[Evidence]] = field(default_factory=dict[str, list[Evidence]])
    """By verdict, the newest first."""
    samples: dict[tuple[str, str, int, str], Sample] = field(
        default_factory=dict[tuple[str, str, int, str], Sample]
    )
    """By agent, session, stretch and group."""
    planners: set[str] = field(default_factory=set[str])
    """With other roles than the stored ones, the agents that were seen to plan under them."""

    def add(self, judged: Judged) -> None:
        for piece in judged.evidence:
            self.counts[piece.verdict] += 1
        for withdrawn in judged.withdrawn:
            self.counts[withdrawn.verdict] -= 1
            for kept in (self.examples, self.latest.get(withdrawn.verdict, [])):
                kept[:] = [piece for piece in kept if piece.name != withdrawn]
        pieces = [*self.examples, *(piece for piece in judged.evidence if piece.verdict != "skipped")]
        self.examples = heapq.nsmallest(_EXAMPLES, pieces, key=_in_time)
        for verdict in {piece.verdict for piece in judged.evidence}:
            own = (piece for piece in judged.evidence if piece.verdict == verdict)
            self.latest[verdict] = heapq.nlargest(_EXAMPLES, [*self.latest.get(verdict, ()), *own], _in_time)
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
    backend: Backend,
    judges: Sequence[Judge],
    progress: Progress = no_progress,
    sessions: Collection[tuple[str, str]] | None = None,
    roles: Roles | None = None,
) -> list[Backtested]:
    """All judges share one pass over one snapshot. `sessions`, by agent and id, leaves out all others.

    `roles` classify the calls in place of those that the results were built with.
    """
    planners = set[str]()
    results = [Backtested(judge, planners=planners) for judge in judges]
    since, agents = min(judge.revision.terms.since or 0 for judge in judges), agents_of(judges)
    with backend.database.read() as connection:
        generation = generations.live(connection)
        past = Past(connection, generation.number, backend.events)
        pages = _pages(past, generation, since, agents, sessions)
        # A thread fetches the next page while this one is judged.
        fetched = side_by_side([(past.page(*page, agents, sessions) for page in pages)])
        done, total = 0, sum(page.stop - page.start for page in pages)
        with closing(fetched):
            for _, own in groupby(zip(pages, fetched, strict=True), lambda each: each[0].part):
                states = [States({}) for _ in results]  # Apart, as the judges may share a revision's key.
                for page, stored in own:
                    seen = history.as_seen(stored, roles or generation.roles)
                    if roles is not None:
                        planners.update(each.event.agent for each in seen if each.act.role == "planning")
                    segments = segments_of(seen)
                    for result, held in zip(results, states, strict=True):
                        result.add(result.judge.run(segments, held))
                    done += page.stop - page.start
                    progress("Reading history", done, total)
    return results


def _pages(
    past: Past,
    generation: Generation,
    since: int,
    agents: set[str] | None,
    sessions: Collection[tuple[str, str]] | None,
) -> list[_Page]:
    parts, pages = history.partitions_of(past.connection, generation, agents), list[_Page]()
    starts = None if sessions is None else history.starts_of(past.connection, generation.number, sessions)
    for part, point in sorted(checkpoints.read_all(past.connection, generation.number).items()):
        if part in parts:
            stop = point.position
            start = past.first_position_since(part, since, stop)
            start = start if starts is None else max(start, starts.get(part, stop))
            pages += [_Page(part, at, min(at + _PAGE, stop)) for at in range(start, stop, _PAGE)]
    return pages
