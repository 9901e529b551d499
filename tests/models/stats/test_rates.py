from decimal import Decimal
from fractions import Fraction
from math import log, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.stats.betting import Bettor
from probanda.models.stats.rates import Shares, call_of, percent, rate_in_words, rate_of, share_of
from support.shares import session_lists, shares_of


def exact_wealth(histogram, level):
    """The documented formula, in fractions."""
    stakes = [Fraction(stake, 1000) for stake in (50, 150, 350, 600, 900, 990, 999)]
    return sum(prod((1 + c / level * (x - level)) ** n for x, n in histogram.items()) for c in stakes) / 7


@pytest.mark.parametrize(
    ("hits", "trials", "share"),
    [
        (0, 5, 0),
        (5, 5, 1000),
        (1, 3, 333),
        (2, 3, 667),
        (1, 2000, 1),
        (1, 2001, 0),
        (10**30, 2 * 10**30, 500),
    ],
)
def test_a_share_is_rounded_to_thousandths_with_halves_up(hits, trials, share):
    assert share_of(hits, trials) == share


@pytest.mark.parametrize(("hits", "trials"), [(0, 0), (3, 2), (-1, 2)])
def test_impossible_counts_have_no_share(hits, trials):
    with pytest.raises(ValueError, match="no share"):
        share_of(hits, trials)


def test_a_session_with_no_trials_is_left_out():
    assert shares_of([(0, 0)]) == Shares() == Shares.from_rows([(300, 0, 0, 0)])


def test_rows_with_one_share_add_up_and_may_be_decimals():
    rows = [(500, 1, 2, 1), (0, 1, 7, 0), (500, Decimal(2), Decimal(8), Decimal(4))]
    shares = Shares.from_rows(rows)
    assert shares == shares_of([(2, 1), (7, 0), (4, 2), (4, 2)])
    assert (shares.sessions, shares.trials, shares.hits) == (4, 17, 5)
    assert rate_of(shares, 0.3).mean == 0.375


@pytest.mark.parametrize("row", [(1001, 1, 1, 1), (-1, 1, 1, 0), (500, -1, 2, 1)])
def test_an_impossible_row_is_refused(row):
    with pytest.raises(ValueError, match="cannot be"):
        Shares.from_rows([row])


def test_no_sessions_give_no_figure_and_the_whole_range():
    rate = rate_of(Shares(), 0.3)
    assert (rate.pooled, rate.mean, rate.low, rate.high, rate.call) == (None, None, 0, 1, "undecided")


def test_one_long_session_sways_the_pooled_rate_but_not_the_call():
    rate = rate_of(shares_of([(10_000, 10_000)] + [(10, 0)] * 99), 0.3)
    assert (rate.pooled, rate.mean, rate.call) == (0.9099, 0.01, "below")


@given(session_lists)
def test_the_interval_ends_at_the_last_levels_that_the_formula_rules_out(sessions):
    shares = shares_of(sessions)
    rate = rate_of(shares, 0.5)
    misses = {1000 - share: count for share, count in shares.histogram.items()}
    for histogram, end in (
        (shares.histogram, round(rate.low * 1000)),
        (misses, 1000 - round(rate.high * 1000)),
    ):
        assert end == 0 or exact_wealth(histogram, end) >= 40
        assert exact_wealth(histogram, end + 1) < 40


@given(session_lists, st.integers(1, 1000))
def test_wealth_follows_the_formula(sessions, level):
    histogram = shares_of(sessions).histogram
    wealth = Fraction(exact_wealth(histogram, level))
    assert Bettor(histogram).log_wealth(level) == pytest.approx(
        log(wealth.numerator) - log(wealth.denominator), abs=1e-9
    )


@given(session_lists, st.floats(0, 1))
def test_the_quick_call_agrees_with_the_interval_even_at_its_ends(sessions, anywhere):
    shares = shares_of(sessions)
    interval = rate_of(shares, 0.5)
    near = [end + step for end in (interval.low, interval.high) for step in (-0.001, -1e-9, 0, 1e-9, 0.001)]
    for bound in (0, 1, anywhere, *(bound for bound in near if 0 <= bound <= 1)):
        expected = "above" if interval.low > bound else "below" if interval.high < bound else "undecided"
        assert call_of(shares, bound) == rate_of(shares, bound).call == expected


@given(session_lists, st.randoms(use_true_random=False))
def test_the_order_of_sessions_changes_nothing(sessions, random):
    shuffled = random.sample(sessions, len(sessions))
    assert (
        rate_of(shares_of(shuffled), 0.3).model_dump_json()
        == rate_of(shares_of(sessions), 0.3).model_dump_json()
    )


def test_never_and_always_can_be_refuted_but_not_proven():
    half, none, every = (shares_of([(2, hits)] * 50) for hits in (1, 0, 2))
    assert (call_of(half, 0), call_of(half, 1)) == ("above", "below")
    assert (call_of(none, 0), call_of(every, 1)) == ("undecided", "undecided")


@pytest.mark.parametrize("judge", [call_of, rate_of])
@pytest.mark.parametrize("bound", [-0.1, 1.1, float("nan")])
def test_a_bound_outside_0_to_1_is_refused(judge, bound):
    with pytest.raises(ValueError, match="from 0 to 1"):
        judge(Shares(), bound)


def test_a_billion_sessions_do_not_overflow():
    rate = rate_of(Shares.from_rows([(200, 10**9, 10**10, 2 * 10**9), (400, 10**9, 10**10, 4 * 10**9)]), 0.25)
    assert 0.29 < rate.low < 0.3 < rate.high < 0.31
    assert rate.call == "above"


def test_the_smallest_stake_keeps_all_or_nothing_sessions_about_two_points_wide():
    rate = rate_of(
        Shares.from_rows([(0, 7 * 10**8, 7 * 10**8, 0), (1000, 3 * 10**8, 3 * 10**8, 3 * 10**8)]), 0.3
    )
    assert (rate.low, rate.high) == (0.282, 0.308)


def words(sessions, bound=0.3):
    return rate_in_words(rate_of(shares_of(sessions), bound), "reads", "were repeats")


def test_words_give_the_counts_the_interval_and_the_call():
    assert words([(20, 10), (40, 24)] * 15) == (
        "510 of 900 reads were repeats (56.7%) in 30 sessions. "
        "The mean per session is 55% (95% interval 47% to 61.7%). That is above the bound of 30%."
    )


def test_words_tell_not_measured_from_zero_and_from_not_enough():
    assert words([]) == "Not measured: no session with reads has ended yet."
    assert words([(8, 0)]).startswith("0 of 8 reads were repeats (0%) in 1 session.")
    assert words([(8, 0)]).endswith("Not enough yet to tell it from 30%.")
    assert words([(8, 0)] * 40).endswith("That is below the bound of 30%.")


def test_words_do_not_round_a_rare_hit_or_miss_away():
    assert "(under 0.1%) in 1 session. The mean per session is under 0.1%" in words([(100_000, 1)])
    assert "(over 99.9%) in 1 session. The mean per session is over 99.9%" in words([(100_000, 99_999)])


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (1, "100%"), (0.3, "30%"), (0.1234, "12.3%")])
def test_percentages_have_at_most_one_decimal(share, text):
    assert percent(share) == text
