"""Small seeded rounds of the simulations in benchmarks/statistics_calls.py."""

from runpy import run_path
from types import SimpleNamespace

import pytest

from support.places import ROOT

trial = SimpleNamespace(**run_path(str(ROOT / "benchmarks" / "statistics_calls.py")))


@pytest.mark.parametrize("correlation", [0, 0.1, 0.3])
def test_a_rate_at_the_bound_is_rarely_called_however_often_one_looks(correlation):
    found = trial.first_calls(trial.rate_looks(0.3, correlation, seed) for seed in range(150))
    assert found.share("above", "below") <= 0.05


def test_50_percent_is_told_from_30_in_a_median_of_15_sessions():
    found = trial.first_calls(trial.rate_looks(0.5, 0.1, seed) for seed in range(400))
    assert found.share("above") == 1
    assert found.median <= 15


def test_the_count_rule_often_takes_a_side_when_the_rate_is_at_the_bound():
    assert sum(trial.count_direction(0.3, 0.1, seed) != "mixed" for seed in range(200)) > 80


def test_a_fleet_whose_rate_halves_reads_lower():
    fleets = [trial.fleet_failures(0.5, seed) for seed in range(25)]
    for disjoint, least in ((False, 0.8), (True, 0.95)):
        found = trial.first_calls(trial.effect_looks(fleet, disjoint) for fleet in fleets)
        assert found.share("lower") >= least


def test_a_fleet_that_does_not_change_rarely_reads_higher_or_lower():
    fleets = [trial.fleet_failures(1, seed) for seed in range(20)]
    for disjoint in (False, True):
        found = trial.first_calls(trial.effect_looks(fleet, disjoint) for fleet in fleets)
        assert found.share("lower", "higher") <= 0.05


def test_only_the_default_interval_holds_for_groups_that_share_sessions():
    shared, disjoint = (
        trial.first_calls(trial.opposed_looks(seed, flag) for seed in range(100)) for flag in (False, True)
    )
    assert shared.share("lower", "higher") <= 0.05 < disjoint.share("lower", "higher")
