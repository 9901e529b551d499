from itertools import permutations
from random import Random
from statistics import fmean

import pytest

from probanda.models.stats.detector import Detector, Point, _gains, threshold_for
from probanda.models.stats.moved_labels import Labelled, MovedLabel, moved_labels

FRESH = Detector(threshold_for(1))


def points(hits, trials=1):
    return [Point(at, "a", f"s{at}", 0, trials, each) for at, each in enumerate(hits)]


def noisy(seed, *periods):
    random = Random(seed)
    rates = (rate for sessions, rate in periods for _ in range(sessions))
    return points([sum(random.random() < rate for _ in range(5)) for rate in rates], 5)


def test_every_bet_is_fair_over_all_orders_of_the_same_sessions():
    def wealth(order, start, bet):
        total = 1
        for index in range(start, len(order)):
            total *= _gains(order[index], fmean(order[: index + 1]))[bet]
        return total

    orders = list(permutations([0, 0, 250, 900, 1000]))
    for start in range(5):
        for bet in range(10):
            assert fmean(wealth(order, start, bet) for order in orders) == pytest.approx(1)


def test_a_total_failure_is_noticed_within_ten_sessions_and_dated():
    [change] = FRESH.after(points([0] * 20 + [1] * 60)).changes()
    assert (change.rises, change.ongoing, change.first.at) == (True, True, 20)
    assert (change.before.sessions, change.before.mean) == (20, 0)
    assert (change.since.sessions, change.since.mean) == (60, 1)
    assert change.noticed_after <= 10


def test_a_recovery_is_a_change_of_its_own():
    worse, better = FRESH.after(points([0] * 50 + [1] * 50 + [0] * 50)).changes()
    assert (worse.ongoing, worse.since.sessions) == (False, 50)
    assert (better.rises, better.ongoing, better.first.at) == (False, True, 100)


def test_a_short_outage_is_over_and_keeps_its_own_figures():
    [change] = FRESH.after(points([0] * 300 + [1] * 3 + [0] * 20)).changes()
    assert (change.ongoing, change.is_over, change.since.sessions, change.since.mean) == (False, True, 3, 1)


@pytest.mark.parametrize("rate", [0, 0.01, 0.3, 0.9, 1])
def test_a_steady_rate_raises_no_alarm(rate):
    assert FRESH.after(noisy(1, (3000, rate))).alarms == ()


@pytest.mark.parametrize("seed", range(5))
def test_it_can_stop_and_go_on_anywhere(seed):
    series, cut = noisy(seed, (80, 0.1), (80, 0.6), (80, 0.1)), Random(seed).randrange(240)
    whole = FRESH.after(series)
    assert [each.rises for each in whole.changes()] == [True, False]
    assert FRESH.after(series[:cut]).after(series[cut:]) == whole


def test_more_series_need_more_evidence():
    assert [threshold_for(count) for count in (0, 8, 9, 16, 17)] == [160e3, 160e3, 320e3, 320e3, 640e3]


def sessions(count, share, **labels):
    return [Labelled(share, {"region": "eu" if n % 2 else "us", **labels}) for n in range(count)]


def test_the_label_of_a_deploy_is_named():
    before, since = sessions(50, 0, version="1", team="x"), sessions(30, 1, version="2", team="x")
    assert moved_labels(before, since) == [MovedLabel("version", "2", "1")]


def test_a_canary_is_named_and_a_label_that_changed_for_all_is_not():
    before = sessions(100, 0, version="1", model="m")
    since = sessions(8, 1, version="2", model="n") + sessions(22, 0, version="1", model="n")
    assert moved_labels(before, since) == [MovedLabel("version", "2", "1")]


def test_labels_that_moved_together_are_all_given():
    before, since = sessions(50, 0, version="1"), sessions(30, 1, version="2", model="n")
    assert moved_labels(before, since) == [MovedLabel("model", "n", None), MovedLabel("version", "2", "1")]


@pytest.mark.parametrize("harmless", [3, 10, 50])
def test_a_deploy_that_worked_at_first_is_not_accused(harmless):
    before = sessions(100, 0, version="1") + sessions(harmless, 0, version="2")
    assert moved_labels(before, sessions(30, 1, version="2")) == []


def test_a_deploy_after_the_change_is_not_accused():
    since = sessions(5, 1, version="1") + sessions(25, 1, version="2")
    assert moved_labels(sessions(100, 0, version="1"), since) == []


def test_an_agent_that_was_always_worse_is_not_accused():
    before = sessions(50, 0.6, agent="a") + sessions(50, 0, agent="b")
    assert moved_labels(before, sessions(17, 0.8, agent="a") + sessions(13, 0.2, agent="b")) == []


def test_a_label_that_differs_in_every_session_is_not_accused():
    labelled = [Labelled(n >= 50, {"run": str(n)}) for n in range(80)]
    assert moved_labels(labelled[:50], labelled[50:]) == []
