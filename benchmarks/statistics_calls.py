"""How often rates and differences make a call on synthetic sessions, with a look after every session.

Seeded, so the figures are the same on every machine. Exits with 1 if a promised figure is missed.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import inf
from random import Random
from statistics import median_high
from typing import NamedTuple

from rich.console import Console
from rich.progress import track

from probanda.models.events import SessionEnd, ToolCall
from probanda.models.probes.base import Verdict
from probanda.models.probes.failure_rate import ToolFailureRate
from probanda.models.sessions import Seen
from probanda.models.simulation import Fleet, events
from probanda.models.simulation.fleet import session_chance
from probanda.models.stats.differences import difference_of, shift_of
from probanda.models.stats.rates import Shares, call_of

BOUND = 0.3
CALLS = 20
LOOKS = 200
GROUP = 100


class Calls(NamedTuple):
    """The first call of each run, and the sessions that it took. None and infinity where there was none."""

    calls: list[str | None]
    sessions: list[float]

    def share(self, *calls: str) -> float:
        return sum(call in calls for call in self.calls) / len(self.calls)

    @property
    def median(self) -> float:
        return median_high(self.sessions)


def first_calls(runs: Iterable[Iterable[str | None]]) -> Calls:
    found = Calls([], [])
    for looks in runs:
        sessions, call = next(((n, call) for n, call in enumerate(looks, 1) if call), (inf, None))
        found.calls.append(call)
        found.sessions.append(sessions)
    return found


def sessions(rate: float, correlation: float, seed: int) -> Iterator[list[bool]]:
    """Endless sessions, each as whether its calls failed."""
    random = Random(f"{rate}/{correlation}/{seed}")
    while True:
        chance = session_chance(random, rate, correlation)
        yield [random.random() < chance for _ in range(CALLS)]


def rate_looks(rate: float, correlation: float, seed: int) -> Iterator[str | None]:
    shares = Shares()
    for failed in islice(sessions(rate, correlation, seed), LOOKS):
        shares.add(len(failed), sum(failed))
        call = call_of(shares, BOUND)
        yield None if call == "undecided" else call


class _Verdicts(list[Verdict]):
    """Keeps a probe's evidence, and drops whatever else it reports."""

    def evidence(self, verdict: Verdict, summary: str, **facts: object) -> None:
        self.append(verdict)

    def trial(self, hit: bool) -> None: ...
    def skip(self, reason: str) -> None: ...
    def outcome(self, group: str, calls: int, failures: int) -> None: ...


def count_direction(rate: float, correlation: float, seed: int) -> str:
    """What the failure probe's first five pieces of evidence say of the same calls."""
    probe, verdicts = ToolFailureRate(failure_rate_above=BOUND), _Verdicts()
    state, calls = probe.start(), chain.from_iterable(sessions(rate, correlation, seed))
    while len(verdicts) < 5:
        probe.step(state, Seen(ToolCall(id="1", agent="a", at=0, tool="t", ok=not next(calls)), 0), verdicts)
    if len(set(verdicts)) > 1:
        return "mixed"
    return "above" if verdicts[0] == "violated" else "below"


def fleet_failures(factor: float, seed: int) -> list[int]:
    """The failures in each session of a fleet whose rate is multiplied half way through."""
    fleet = Fleet(
        agents=5,
        sessions=2 * GROUP // 5,
        seed=seed,
        failure_rate=BOUND,
        change_after=0.5,
        change_factor=factor,
    )
    failures = Counter[str]()
    ended: list[int] = []
    for event in events(fleet):
        if isinstance(event, ToolCall):
            failures[event.session] += event.ok is False
        elif isinstance(event, SessionEnd):
            ended.append(failures.pop(event.session))
    return ended


def shares_of(failures: Iterable[int]) -> Shares:
    shares = Shares()
    for hits in failures:
        shares.add(CALLS, hits)
    return shares


def effect_looks(failures: list[int], disjoint: bool) -> Iterator[str | None]:
    before, after = shares_of(failures[:GROUP]), Shares()
    for hits in failures[GROUP:]:
        after.add(CALLS, hits)
        yield shift_of(before, after, disjoint=disjoint)


def opposed_looks(seed: int, disjoint: bool) -> Iterator[str | None]:
    """The hardest sharing: every session is in both groups, with all hits in one and none in the other."""
    random = Random(seed)
    first, second = Shares(), Shares()
    for _ in range(LOOKS):
        hits = random.randrange(2)
        first.add(1, hits)
        second.add(1, 1 - hits)
        yield shift_of(first, second, disjoint=disjoint)


def _seeds(runs: int, doing: str) -> Iterable[int]:
    return track(
        range(runs), doing, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )


def _row(*cells: object) -> None:
    texts = (f"{cell:.1%}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts).replace("inf%", "none"), "|", flush=True)


def report_rates(runs: int) -> Iterator[bool]:
    _row("True rate", "Correlation", "above", "below", "Median sessions", "Count: above", "mixed", "below")
    cases = [(BOUND, 0), (BOUND, 0.1), (BOUND, 0.3), (0.5, 0.1), (0.4, 0.1), (0.2, 0.1), (0.1, 0.1), (0.2, 0)]
    for rate, correlation in cases:
        found = first_calls(rate_looks(rate, correlation, seed) for seed in _seeds(runs, f"Rate {rate:.0%}"))
        counted = Counter(count_direction(rate, correlation, seed) for seed in range(runs))
        by_count = (counted[direction] / runs for direction in ("above", "mixed", "below"))
        _row(
            f"{rate:.0%}",
            f"{correlation}",
            found.share("above"),
            found.share("below"),
            found.median,
            *by_count,
        )
        if rate == BOUND:
            yield found.share("above", "below") <= 0.05
        elif rate == 0.5:
            yield found.median <= 15


def report_effects(runs: int) -> Iterator[bool]:
    _row("True change", "Interval", "lower", "higher", "Median sessions", "Last look: none", "Median width")
    for factor in (0.5, 1):
        fleets = [fleet_failures(factor, seed) for seed in _seeds(runs, f"Rate times {factor}")]
        for disjoint in (False, True):
            found = first_calls(effect_looks(fleets[seed], disjoint) for seed in _seeds(runs, "Looking"))
            last = [
                difference_of(
                    shares_of(fleets[seed][:GROUP]), shares_of(fleets[seed][GROUP:]), disjoint=disjoint
                )
                for seed in _seeds(runs, "Last looks")
            ]
            _row(
                f"{BOUND:.0%} to {BOUND * factor:.0%}",
                "disjoint" if disjoint else "shared",
                found.share("lower"),
                found.share("higher"),
                found.median,
                sum(look.call == "none" for look in last) / runs,
                median_high(look.high - look.low for look in last),
            )
            yield found.share("lower", "higher") <= 0.05 if factor == 1 else found.share("lower") >= 0.9


def report_sharing(runs: int) -> Iterator[bool]:
    _row("Interval on opposed groups with equal means", "Any call")
    for disjoint in (False, True):
        found = first_calls(opposed_looks(seed, disjoint) for seed in _seeds(runs, "Opposed groups"))
        _row("disjoint (wrongly)" if disjoint else "shared", found.share("lower", "higher"))
        yield disjoint or found.share("lower", "higher") <= 0.05


def main() -> None:
    reports = {"rates": report_rates, "effects": report_effects, "sharing": report_sharing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", choices=reports)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    missed = [
        name for name in reports if options.only in (None, name) and not all([*reports[name](options.runs)])
    ]
    if missed:
        sys.exit(f"A promised figure was missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
