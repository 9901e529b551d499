from random import Random

from probanda.models.stats.false_discoveries import joint_calls
from probanda.models.stats.rates import Shares, call_of
from support.shares import shares_of

BARELY = shares_of([(1, 0)] * 44), 0.1
CLEARLY = shares_of([(1, 1)] * 44), 0.1
OPEN = shares_of([(10, 1)] * 10), 0.1


def test_under_10_percent_takes_44_sessions_with_no_hit():
    assert [call_of(shares_of([(20, 0)] * n), 0.1) for n in (43, 44)] == ["undecided", "below"]


def test_a_call_on_its_own_stands_and_groups_with_no_session_cost_nothing():
    assert joint_calls([BARELY, (Shares(), 0.1)]) == ["below", "undecided"]


def test_a_bare_call_falls_among_many_and_a_clear_one_stands():
    assert joint_calls([BARELY, CLEARLY, *[OPEN] * 8]) == ["undecided", "above", *["undecided"] * 8]


def test_bare_calls_stand_when_all_are_calls():
    assert joint_calls([BARELY] * 10) == ["below"] * 10


def test_among_many_rates_at_their_bounds_chance_makes_calls_and_none_stands():
    random = Random(0)
    rates = [(shares_of((1, random.random() < 0.3) for _ in range(40)), 0.3) for _ in range(6000)]
    assert any(call_of(*each) != "undecided" for each in rates)
    assert set(joint_calls(rates)) == {"undecided"}
