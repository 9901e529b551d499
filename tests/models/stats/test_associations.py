from random import Random

import pytest

from probanda.models.stats.associations import Confounder, ScoredSession, associations


def group(sessions, successes, calls=10, labels=None, **habits):
    return [ScoredSession(float(n < successes), habits, calls, labels or {}) for n in range(sessions)]


def test_a_habit_that_goes_with_failure_is_shown_with_an_interval_around_its_gap():
    [found], compared = associations(group(60, 12, guess=True) + group(100, 80, guess=False))
    assert (compared, found.is_shown, found.confounder) == (1, True, None)
    assert (found.having.mean, found.lacking.mean, found.difference.difference) == (0.2, 0.8, -0.6)
    assert found.difference.low < -0.6 < found.difference.high < 0


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_found_in_noise(seed):
    random = Random(seed)
    sessions = [
        ScoredSession(float(random.random() < 0.5), {n: random.random() < 0.3 for n in range(300)}, 5, {})
        for _ in range(60)
    ]
    found, compared = associations(sessions)
    assert compared == 300
    assert abs(found[0].difference.difference) > 0.3  # It would look like something.
    assert not any(each.is_shown for each in found)


def test_the_more_habits_are_compared_the_more_it_takes():
    alone = group(30, 6, guess=True) + group(30, 24, guess=False)
    idle = [{f"idle{k}": n % 2 == 0 for k in range(200)} for n in range(60)]
    crowded = [ScoredSession(each.score, each.habits | idle[n], 10, {}) for n, each in enumerate(alone)]
    first, second = (associations(sessions)[0][0] for sessions in (alone, crowded))
    assert (first.habit, first.is_shown, second.habit, second.is_shown) == ("guess", True, "guess", False)


def test_a_session_with_no_occasion_is_on_neither_side_and_a_rare_habit_is_not_compared():
    sessions = group(5, 0, guess=True) + group(6, 6, guess=False, rare=False) + group(4, 0, rare=True)
    [found], _ = associations(sessions)
    assert (found.habit, found.having.sessions, found.lacking.sessions) == ("guess", 5, 6)


def test_a_gap_that_is_a_weak_models_is_said_to_be():
    weak, strong = {"model": "weak", "team": "x"}, {"model": "strong", "team": "x"}
    sessions = group(90, 9, labels=weak, guess=True) + group(10, 1, labels=weak, guess=False)
    sessions += group(10, 9, labels=strong, guess=True) + group(90, 81, labels=strong, guess=False)
    assert associations(sessions)[0][0].confounder == Confounder("model", 0)


def test_a_gap_that_is_long_sessions_is_said_to_be():
    sessions = group(60, 6, calls=50, guess=True) + group(60, 54, calls=3, guess=False)
    assert associations(sessions)[0][0].confounder == Confounder(None, None)


def test_a_label_that_names_each_session_explains_nothing():
    sessions = [ScoredSession(n % 2, {"guess": n % 2 == 0}, 3, {"run": str(n)}) for n in range(60)]
    [found], _ = associations(sessions)
    assert (found.is_shown, found.confounder) == (True, None)
