from itertools import product
from math import exp, fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.stats import randomised
from probanda.models.stats.randomised import Observation, interval_of, sessions_until, shift_of

values = st.sampled_from([0, 0.05, 0.5, 1]) | st.floats(0, 1)
observations = st.builds(
    list.__mul__, st.lists(st.builds(Observation, st.booleans(), values), max_size=6), st.integers(1, 15)
)


def wealth(seen, level):
    rounds = list(randomised._rounds(seen, 1))
    purses = [
        exp(fsum(randomised._log_gain(bet, each, level) for bet in rounds)) for each in randomised.EFFECTS
    ]
    return fsum(purses) / len(purses)


@settings(max_examples=30)
@given(st.lists(st.floats(0, 0.6), min_size=1, max_size=6), st.floats(0, 0.4))
def test_over_all_coins_a_bet_against_the_true_effect_is_exactly_fair(levels, effect):
    """Whatever the sessions' own levels are, so through any drift."""
    runs = [
        [Observation(coin, level + effect * coin) for coin, level in zip(coins, levels, strict=True)]
        for coins in product([True, False], repeat=len(levels))
    ]
    assert fsum(wealth(run, effect) for run in runs) / len(runs) == pytest.approx(1)


@given(observations, st.floats(-0.99, 0.99), st.floats(-0.99, 0.99))
def test_wealth_falls_as_the_level_rises(seen, first, second):
    assert wealth(seen, min(first, second)) >= wealth(seen, max(first, second)) * (1 - 1e-9)


@settings(max_examples=60)
@given(observations)
def test_the_interval_holds_the_difference_and_agrees_with_the_call(seen):
    if (interval := interval_of(seen)) is None:
        assert len({each.treated for each in seen}) < 2
        assert shift_of(seen) is None
    else:
        assert -1 <= interval.low <= interval.difference <= interval.high <= 1
        assert shift_of(seen) == ("higher" if interval.low > 0 else "lower" if interval.high < 0 else None)


def test_a_rule_that_ends_certain_violations_is_called_after_12_sessions():
    seen = [Observation(n % 2 == 0, n % 2) for n in range(30)]
    assert sessions_until("lower", seen) == 12
    assert (shift_of(seen[:11]), shift_of(seen[:12]), sessions_until("higher", seen)) == (None, "lower", None)
    assert shift_of([Observation(not treated, value) for treated, value in seen]) == "higher"
