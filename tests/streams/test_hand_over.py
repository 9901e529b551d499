"""Between the consumer and the commit."""

from probanda.streams.runtime.stalls import Stalls


def test_a_quiet_partition_that_is_left_behind_is_found_while_others_are_busy():
    stalls, found = Stalls(), []
    for commit in range(15):
        stalls.commits += 1
        found += stalls.find([0, 1, 2], {0: 100, 1: 7, 2: 3}, {0: commit, 1: 0, 2: 3}, idle=False)
    assert found == [1]
