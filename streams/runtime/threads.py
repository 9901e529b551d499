"""Threads that take turns, so that one works while another waits for the database."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import TypeVar

LANES = 2
Item = TypeVar("Item")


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
