"""Partitions are shared out to two threads, so that one steps a batch while Postgres stores the other's."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import TypeVar

LANES = 2
Item = TypeVar("Item")


def share_out(parts: Iterable[int]) -> list[list[int]]:
    """Each lane's partitions. Only speed depends on it: the checkpoints keep any overlap right."""
    ordered = sorted(parts)
    return [ordered[lane::LANES] for lane in range(LANES)]


def side_by_side(lanes: Sequence[Iterator[Item]]) -> Generator[Item]:
    """Advances each in a thread, one item ahead. When one fails, the others stop after their current item.

    No item may be None.
    """
    with ThreadPoolExecutor(len(lanes), "lane") as threads:
        running = {threads.submit(next, lane, None): lane for lane in lanes}
        while running:
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                lane = running.pop(done)
                if (item := done.result()) is not None:
                    running[threads.submit(next, lane, None)] = lane
                    yield item
