"""How often a trial makes a call on synthetic sessions, with a look after every session.

Seeded, so the figures are the same on every machine. Exits with 1 if a promised figure is missed.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from math import inf
from random import Random
from statistics import fmean, median_high
from typing import NamedTuple

from probanda.models.simulation.fleet import session_chance
from probanda.models.stats import differences
from probanda.models.stats.randomised import Observation, Shift, interval_of, sessions_until, shift_of
from probanda.models.stats.rates import Shares
from probanda.models.trials.coin import arm_of

SESSIONS = 400
SHIFTS: tuple[Shift, Shift] = ("lower", "higher")


class World(NamedTuple):
    name: str
    rate: Callable[[int], float]
    """Without the rule, by the session's number."""
    factor: float = 1
    """What the rule multiplies it by."""
    chances: int = 20
    correlation: float = 0.1


IDLE = (
    World("Steady at 30%", lambda _: 0.3),
    World("Drifting from 40% to 16%", lambda n: 0.4 - 0.24 * n / SESSIONS),
    World("30%, and 95% in sessions 220 to 279", lambda n: 0.95 if 220 <= n < 280 else 0.3),
    World("Steady at 30%, one chance a session", lambda _: 0.3, chances=1, correlation=0),
)
WORKING = (
    World("30% against 15%", lambda _: 0.3, 0.5),
    World("30% against 15%, no correlation", lambda _: 0.3, 0.5, correlation=0),
    World("30% against 15%, correlation 0.3", lambda _: 0.3, 0.5, correlation=0.3),
    World("30% against 0%", lambda _: 0.3, 0),
    World("70% against 30%, one chance a session", lambda _: 0.7, 3 / 7, chances=1, correlation=0),
    World("30% against 15%, one chance a session", lambda _: 0.3, 0.5, chances=1, correlation=0),
)


def sessions(world: World, seed: int) -> Iterator[Observation]:
    """With the product's own coin."""
    salt = f"{world.name}/{seed}"
    random = Random(salt)
    for number in range(SESSIONS):
        with_rule = arm_of(salt, "agent", str(number)) == "with"
        rate = world.rate(number) * (world.factor if with_rule else 1)
        chance = session_chance(random, rate, world.correlation)
        yield Observation(
            with_rule, sum(random.random() < chance for _ in range(world.chances)) / world.chances
        )


def first_call(world: World, seed: int, shift: Shift) -> float:
    """The sessions after which `trial status` first makes this call, or infinity. No earlier look can."""
    if (earliest := sessions_until(shift, sessions(world, seed))) is None:
        return inf
    seen = list(sessions(world, seed))
    return next((n for n in range(earliest, SESSIONS + 1) if shift_of(seen[:n]) == shift), inf)


def is_called(world: World, seed: int) -> bool:
    return any(first_call(world, seed, shift) < inf for shift in SHIFTS)


def is_called_by_effect(world: World, seed: int) -> bool:
    """Had the rule been written half way through. It does nothing, so the sessions are the same."""
    before, since = Shares(), Shares()
    for number, (_, share) in enumerate(sessions(world, seed)):
        (before if number < SESSIONS // 2 else since).add(world.chances, round(share * world.chances))
        if differences.shift_of(before, since, disjoint=True):
            return True
    return False


def width_after(world: World, seed: int, count: int) -> float:
    interval = interval_of(list(sessions(world, seed))[:count])
    return 2 if interval is None else interval.high - interval.low


def report_idle(runs: int) -> Iterator[bool]:
    print("| A rule that does nothing | Called by a trial | Called by `effect` |")
    for world in IDLE:
        by_trial, by_effect = (
            fmean(judge(world, seed) for seed in range(runs)) for judge in (is_called, is_called_by_effect)
        )
        print(f"| {world.name} | {by_trial:.1%} | {by_effect:.1%} |", flush=True)
        yield by_trial <= 0.05


def report_working(runs: int) -> Iterator[bool]:
    print(f"| A rule that works | Median sessions to `helps` | Called within {SESSIONS} |")
    for world in WORKING:
        needed = [first_call(world, seed, "lower") for seed in range(runs)]
        print(f"| {world.name} | {median_high(needed)} | {fmean(n < inf for n in needed):.1%} |", flush=True)
        yield world is not WORKING[0] or median_high(needed) <= 60


def report_widths(runs: int) -> Iterator[bool]:
    print("| Sessions | Median width of the interval, at 30% against 15% |")
    for count in (60, SESSIONS):
        widths = (width_after(WORKING[0], seed, count) for seed in range(max(1, runs // 20)))
        print(f"| {count} | {100 * median_high(widths):.1f} points |", flush=True)
        yield True


def main() -> None:
    reports = {"idle": report_idle, "working": report_working, "widths": report_widths}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--only", choices=reports)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    chosen = [name for name in reports if options.only in (None, name)]
    if missed := [name for name in chosen if not all([*reports[name](options.runs)])]:
        sys.exit(f"A promised figure was missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
