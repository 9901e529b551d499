"""Between the consumer and the commit."""

import asyncio

from probanda.streams.log.base import Batch
from probanda.streams.runtime.pending_batches import FULL_RECORDS, PendingBatches
from probanda.streams.runtime.stalls import Stalls


def test_batches_that_follow_each_other_join_and_one_after_a_seek_replaces():
    async def fill():
        pending = PendingBatches()
        await pending.put([Batch(0, 0, 2, ["a"]), Batch(1, 5, 6, ["x"])])
        await pending.put([Batch(0, 2, 3, ["b"]), Batch(1, 0, 1, ["y"])])
        return await pending.take(), bool(pending)

    assert asyncio.run(fill()) == ([Batch(0, 0, 3, ["a", "b"]), Batch(1, 0, 1, ["y"])], False)


def test_too_many_pending_batches_hold_the_consumer_back():
    async def overfill():
        pending = PendingBatches()
        await pending.put([Batch(0, 0, FULL_RECORDS, [None] * FULL_RECORDS)])
        more = asyncio.create_task(pending.put([Batch(1, 0, 1, [None])]))
        await asyncio.sleep(0)
        first = await pending.take()
        await more
        return [[batch.part for batch in taken] for taken in (first, await pending.take())]

    assert asyncio.run(overfill()) == [[0], [1]]


def test_a_quiet_partition_that_is_left_behind_is_found_while_others_are_busy():
    stalls, found = Stalls(), []
    for commit in range(15):
        stalls.commits += 1
        found += stalls.find([0, 1, 2], {0: 100, 1: 7, 2: 3}, {0: commit, 1: 0, 2: 3}, idle=False)
    assert found == [1]
