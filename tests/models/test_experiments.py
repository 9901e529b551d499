import random
from itertools import pairwise
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.errors import BadInput, Refused
from probanda.models.experiments.display import as_text
from probanda.models.experiments.measurement import Execution, measure
from probanda.models.experiments.noise import critical
from probanda.models.experiments.output import Output
from probanda.models.experiments.records import Result, Run, Study
from probanda.models.experiments.steps import from_events, result_event, start_event
from probanda.models.experiments.summary import history, summarise
from probanda.models.experiments.verdicts import best_of, check_comparable, judge, mismatches, reading_to_log

STUDY = Study(id="s", name="speed", metric="t", unit="ms", direction="lower", agent="a", started=0)


def run(*samples):
    return Run(id="r", value=mean(samples), samples=list(samples), source="metric")


def result(index, status, value=None, **more):
    basics = {"id": str(index), "agent": "a", "idea": "i", "timestamp": "2026-03-02T09:00:00.000Z"}
    return Result(index=index, status=status, kept=status == "kept", value=value, **basics, **more)


def printed(**metrics):
    return Execution(0, 1500, metrics=metrics)


@pytest.mark.parametrize(("gain", "least", "most"), [(0, 0, 0.05), (3, 0.8, 1)])
def test_five_repeats_tell_a_gain_from_noise(gain, least, most):
    rng = random.Random(1)

    def noisy(centre):
        return run(*(rng.gauss(centre, 1) for _ in range(5)))

    kept = sum(judge(STUDY, noisy(100 - gain), noisy(100)).status == "kept" for _ in range(1500))
    assert least <= kept / 1500 <= most


@pytest.mark.parametrize(("freedom", "tabled"), [(4, 2.776), (5, 2.571), (8, 2.306), (30, 2.042)])
def test_the_critical_values_are_students(freedom, tabled):
    assert critical(freedom) == pytest.approx(tabled, rel=0.001)


def test_single_runs_say_that_the_noise_is_unknown_and_a_tie_loses():
    assert "noise is unknown" in judge(STUDY, run(9), run(10)).reason
    assert judge(STUDY, run(10), run(10)).status == "discarded"
    assert judge(STUDY.model_copy(update={"direction": "higher"}), run(11), run(10)).status == "kept"


def test_dropping_the_repeats_does_not_escape_the_noise():
    assert judge(STUDY, run(9), run(9, 10, 11)).status == "discarded"


@given(st.lists(st.integers(0, 2100), max_size=6))
def test_output_reads_the_same_however_it_is_cut(cuts):
    data = (
        b"x" * 2000
        + b"METRIC no=1\n50%\r\x1b[32mMETRIC t = 2\x1b[0m\r\nMETRIC m=1\nsee METRIC u=1\nMETRIC m=\xff"
    )
    output, points = Output("t"), [0, *sorted(cuts), len(data)]
    for start, stop in pairwise(points):
        output.feed(data[start:stop])
    output.end()
    assert output.metrics == {"t": "2", "m": "\ufffd"}


def test_many_secondary_metrics_do_not_crowd_out_the_main_one():
    output = Output("t")
    output.feed(b"".join(b"METRIC m%d=1\n" % n for n in range(500)) + b"METRIC t=2\n")
    assert (len(output.metrics), output.metrics["t"]) == (33, "2")


def test_repeats_are_averaged_and_wall_time_is_in_the_studys_unit():
    measured = measure(
        STUDY, "r", "c", [printed(t="1", rss="4"), printed(t="3 ms", rss="6", odd="nan")], None
    )
    assert (measured.value, measured.metrics) == (2, {"rss": 5})
    assert measure(STUDY.model_copy(update={"unit": "s"}), "r", "c", [printed()], None).value == 1.5


@pytest.mark.parametrize("text", ["nan", "inf", "-Infinity", "1e999", "1,5", "", "fast", "1_0"])
def test_a_value_that_is_no_finite_number_is_refused(text):
    with pytest.raises(BadInput, match="not a finite number"):
        measure(STUDY, "r", "c", [printed(t=text)], None)


def test_a_crash_a_timeout_and_failed_checks_are_never_kept():
    crash, late = Execution(1, 1, metrics={"t": "0"}), Execution(None, 1, timed_out=True)
    runs = [measure(STUDY, "r", "c", [printed(t="1"), each], None) for each in (crash, late)]
    runs.append(measure(STUDY, "r", "c", [printed(t="1")], crash))
    assert [judge(STUDY, each, None).status for each in runs] == ["crashed", "timed_out", "checks_failed"]
    assert [reading_to_log(STUDY, each, 0.5, "n").value for each in runs] == [None, None, 1]


def test_wall_time_never_stands_in_for_another_measure():
    wall, sizes = measure(STUDY, "r", "c", [printed()], None), STUDY.model_copy(update={"unit": "kB"})
    with pytest.raises(BadInput, match="no metric"):
        check_comparable(STUDY, wall, result(1, "kept", 9000, source="metric"))
    with pytest.raises(BadInput, match="no metric"):
        reading_to_log(sizes, wall, None, "n")
    assert reading_to_log(sizes, wall, 7, "n").value == 7


def test_a_supplied_value_neither_wins_nor_skips_the_checks():
    assert (mismatches(run(10), 5), mismatches(run(10.0004), 10)) == (True, False)
    with pytest.raises(Refused, match="checks"):
        reading_to_log(STUDY.model_copy(update={"checks": "make test"}), None, 1, "n")


def test_the_chart_tells_the_outcomes_apart():
    outcomes = ("kept", 10), ("crashed",), ("kept", 5), ("discarded", 8), ("timed_out",), ("checks_failed", 1)
    results = [result(index, *outcome) for index, outcome in enumerate(outcomes, 1)]
    status = summarise(STUDY, results) | {"history": history(STUDY, results)}
    assert (status["best"], status["worst"], status["gain_percent"]) == (5, 10, 50)
    lines = as_text(status, "trend").splitlines()
    assert (lines[3], lines[8], lines[13]) == (
        "10 ┤●·····",
        "   │      ●···········",
        "   └───x────────T─────",
    )


@given(st.sampled_from(["lower", "higher"]), st.lists(st.none() | st.floats(-1e100, 1e100), max_size=8))
def test_a_study_of_single_runs_finds_the_extreme_and_survives_its_events(direction, values):
    study, results = STUDY.model_copy(update={"direction": direction}), []
    for index, value in enumerate(values, 1):
        measured = Run(id="r", failure="crashed") if value is None else run(value)
        results.append(result(index, judge(study, measured, best_of(study, results)).status, value))
    status = summarise(study, results)
    sound = [value for value in values if value is not None]
    assert status["best"] == (min if direction == "lower" else max)(sound, default=None)
    events = [start_event(study), *(result_event(study, each) for each in reversed(results))]
    assert summarise(*from_events(events)) == status
    assert as_text(status | {"history": history(study, results)}, "full").startswith(status["line"])
