"""Small seeded rounds of the simulations in benchmarks/trial_calls.py."""

from runpy import run_path
from statistics import fmean, median_high
from types import SimpleNamespace

import pytest

from support.places import ROOT

bench = SimpleNamespace(**run_path(str(ROOT / "benchmarks" / "trial_calls.py")))


@pytest.mark.parametrize("world", bench.IDLE[1:3], ids=["drift", "outage"])
def test_what_misleads_a_comparison_of_periods_does_not_mislead_a_trial(world):
    runs = bench.Runs(world, 1000)
    assert runs.share_called() <= 0.05
    assert fmean(map(runs.is_called_by_effect, range(20))) >= 0.5


def test_30_percent_against_15_is_called_in_a_median_of_60_sessions():
    assert median_high(bench.Runs(bench.WORKING[0], 500).trial_calls("lower")) <= 60
