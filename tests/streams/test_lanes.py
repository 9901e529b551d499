import itertools
import threading

import pytest

from probanda.streams.runtime.threads import side_by_side


def test_lanes_run_at_the_same_time_and_each_keeps_its_order():
    both = threading.Barrier(2, timeout=60)

    def lane(name):
        for number in range(3):
            both.wait()
            yield name, number

    items = list(side_by_side([lane("a"), lane("b")]))
    assert sorted(items, key=lambda item: item[0]) == list(itertools.product("ab", range(3)))


def test_a_failure_stops_the_other_lane_and_reaches_the_caller():
    def failing():
        yield 1
        raise OSError("gone")

    before = threading.active_count()
    with pytest.raises(OSError, match="gone"):
        list(side_by_side([failing(), itertools.count()]))
    assert threading.active_count() <= before


def test_a_backlog_taken_in_lanes_gives_what_one_lane_gives(fleet, embedded):
    """With no worker, and enough events, a command takes the partitions side by side."""
    simulate = "simulate", "--agents", 8, "--sessions", 20, "--calls", 60
    for store in (fleet, embedded):
        store("report")
        assert store(*simulate)["accepted"] > 10_000
    assert fleet("replay", "--verify")["identical"]
    assert fleet("report")["hypotheses"] == embedded("report")["hypotheses"]
