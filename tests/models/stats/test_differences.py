from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.stats.betting import LOG_DECISIVE, Bettor, log_mean
from probanda.models.stats.differences import Difference, difference_of, shift_of
from probanda.models.stats.rates import Shares
from support.shares import session_lists, shares_of

groups = session_lists.filter(bool).map(shares_of)


def around(hits, sessions):
    """Sessions of 100 trials whose mean is exactly `hits` percent."""
    return shares_of([(100, hits - 2), (100, hits + 2)] * (sessions // 2))


def test_an_empty_group_gives_no_figure():
    unknown = Difference(difference=None, low=-1, high=1, call="not-enough")
    assert difference_of(Shares(), around(30, 100)) == difference_of(around(30, 100), Shares()) == unknown
    assert shift_of(Shares(), around(30, 100)) is None


@pytest.mark.parametrize(
    ("before", "after", "sessions", "call"),
    [
        (30, 15, 100, "lower"),
        (15, 30, 100, "higher"),
        (30, 15, 6, "not-enough"),
        (30, 30, 6, "not-enough"),
        (30, 30, 100, "none"),
        (8, 8, 60, "not-enough"),  # A halving is still inside the interval.
        (4, 4, 400, "none"),
        (80, 80, 30, "not-enough"),
    ],
)
def test_the_call_needs_an_interval_that_is_off_zero_or_narrow(before, after, sessions, call):
    found = difference_of(around(before, sessions), around(after, sessions))
    assert (found.difference, found.call) == ((after - before) / 100, call)


def test_a_long_baseline_does_not_make_up_for_few_sessions_since():
    assert difference_of(around(30, 10_000), around(15, 4), disjoint=True).call == "not-enough"


def test_disjoint_groups_get_a_narrower_interval():
    shared, disjoint = (
        difference_of(around(30, 60), around(20, 60), disjoint=flag) for flag in (False, True)
    )
    assert shared.low < disjoint.low < disjoint.high < shared.high


def test_a_tiny_fall_is_not_written_as_minus_zero():
    before = shares_of([(1000, 1)] + [(1, 0)] * 99)
    assert '"difference":0.0,' in difference_of(before, shares_of([(1, 0)])).model_dump_json()


@settings(max_examples=40)
@given(groups, groups, st.booleans())
def test_the_interval_holds_the_estimate_mirrors_and_agrees_with_the_quick_call(before, after, disjoint):
    found, swapped = (
        difference_of(before, after, disjoint=disjoint),
        difference_of(after, before, disjoint=disjoint),
    )
    assert -1 <= found.low <= found.difference <= found.high <= 1
    assert (found.low, found.high) == (-swapped.high, -swapped.low)
    expected = "higher" if found.low > 0 else "lower" if found.high < 0 else None
    assert shift_of(before, after, disjoint=disjoint) == expected
    assert found.call == expected or (expected is None and found.call in ("none", "not-enough"))


@settings(max_examples=25)
@given(groups, groups, st.booleans())
def test_the_search_finds_the_same_end_as_trying_every_pair_of_means(before, after, disjoint):
    on_hits, on_misses = Bettor.on_hits(after.histogram), Bettor.on_misses(before.histogram)
    hits = {level: on_hits.log_wealth(level) for level in range(1, 1001)}
    misses = {level: on_misses.log_wealth(level) for level in range(1, 1001)}
    combine = fsum if disjoint else log_mean

    def some_pair_stands(gap):
        pairs = ((level, 1001 + gap - level) for level in hits)
        return any(
            combine((hits[one], misses[other])) < LOG_DECISIVE for one, other in pairs if other in misses
        )

    low = round(difference_of(before, after, disjoint=disjoint).low * 1000)
    assert not some_pair_stands(low)
    assert some_pair_stands(low + 1)
