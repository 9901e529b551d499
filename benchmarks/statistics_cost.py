"""The CPU time of rates and differences, and the simulator's time and memory at two sizes."""

import resource
import time
from collections.abc import Callable
from functools import partial
from random import Random

from probanda.models.simulation import Fleet, events
from probanda.models.stats.differences import difference_of, shift_of
from probanda.models.stats.rates import Shares, call_of, rate_of


def spread_shares(sessions: int, seed: int) -> Shares:
    """Sessions of many lengths and rates, so that the histogram has as many bins as it can."""
    random, shares = Random(seed), Shares()
    for _ in range(sessions):
        trials = random.randint(1, 500)
        shares.add(trials, random.randint(0, trials))
    return shares


def milliseconds(work: Callable[[], object], repeats: int = 20) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) * 1000 / repeats


def main() -> None:
    # First, as the peak only ever rises.
    for sessions in (72, 720):
        start = time.process_time()
        count = sum(1 for _ in events(Fleet(agents=50, sessions=sessions)))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{count:,} events: {time.process_time() - start:.1f} s, peak {peak:.0f} MB", flush=True)
    for sessions in (60, 100_000):
        first, second = spread_shares(sessions, 1), spread_shares(sessions, 2)
        for work in (
            partial(call_of, first, 0.3),
            partial(rate_of, first, 0.3),
            partial(shift_of, first, second),
            partial(difference_of, first, second),
        ):
            print(f"{work.func.__name__}, {sessions:,} sessions: {milliseconds(work):.2f} ms")


if __name__ == "__main__":
    main()
