from collections import Counter, defaultdict
from itertools import islice, pairwise
from statistics import fmean, pvariance

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from probanda.models.events import SessionEnd, ToolCall, decode_event, encode_event
from probanda.models.probes.registry import build_probe
from probanda.models.sessions import PAUSE_MS
from probanda.models.simulation import Fleet, agent_names, change_moment, duration_ms, events
from probanda.models.text.times import MINUTE
from support.probing import run_probe

fleets = st.builds(
    Fleet,
    agents=st.integers(1, 4),
    sessions=st.integers(1, 4),
    calls=st.integers(10, 45),
    seed=st.integers(),
    failure_rate=st.floats(0, 0.6),
    correlation=st.floats(0, 0.9),
)


def by_session(fleet):
    sessions = defaultdict(list)
    for event in events(fleet):
        sessions[event.session].append(event)
    return list(sessions.values())


def probed(kind, **parameters):
    return lambda session: run_probe(build_probe(kind, parameters), session).trials


MEASURES = {
    "failure_rate": probed("tool-failure-rate"),
    "redundant_read_rate": probed("read-repeat", redundantOnly=True),
    "unplanned_rate": probed("plan-before-action"),
    "unprobed_rate": probed("probe-before-action"),
    "unbacked_claim_rate": probed("claim-backed"),
}


def assert_mean_share(sessions, measure, rate):
    """To within 3.5 standard errors."""
    shares = [fmean(trials) for trials in map(measure, sessions) if trials]
    assert len(shares) > len(sessions) / 2
    assert fmean(shares) == pytest.approx(rate, abs=3.5 * (pvariance(shares) / len(shares)) ** 0.5)


@pytest.fixture(scope="module")
def halving():
    """A high failure rate, as failures get in the way of redundant reads and backed claims."""
    fleet = Fleet(
        sessions=400, calls=25, failure_rate=0.5, redundant_read_rate=0.4, correlation=0.3, change_after=0.5
    )
    sessions, moment = by_session(fleet), change_moment(fleet)
    before = [session for session in sessions if session[-1].at < moment]
    after = [session for session in sessions if session[0].at >= moment]
    assert len(before) == len(after) == 1000
    return fleet, before, after


@pytest.mark.parametrize("name", MEASURES)
def test_the_probes_measure_the_true_rates_before_and_after_a_change(halving, name):
    fleet, before, after = halving
    assert_mean_share(before, MEASURES[name], getattr(fleet, name))
    assert_mean_share(after, MEASURES[name], getattr(fleet, name) / 2)


@pytest.mark.parametrize("tool", ["read", "edit", "bash", "grep"])
def test_every_tool_fails_at_the_true_rate(halving, tool):
    assert_mean_share(halving[1], probed("tool-failure-rate", tool=tool), 0.5)


def test_failures_in_a_session_are_tied_by_the_correlation(halving):
    shares = [fmean(MEASURES["failure_rate"](session)) for session in halving[1]]
    assert (pvariance(shares) / 0.25 * 25 - 1) / 24 == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("name", MEASURES)
def test_a_rate_of_zero_gives_no_hit(name):
    trials = [hit for session in by_session(Fleet(**{name: 0})) for hit in MEASURES[name](session)]
    assert set(trials) == {False}


@pytest.mark.parametrize("name", ["failure_rate", "unplanned_rate", "unprobed_rate", "unbacked_claim_rate"])
def test_a_rate_of_one_gives_only_hits(name):
    fleet = Fleet(redundant_read_rate=0, **{name: 1})
    assert {hit for session in by_session(fleet) for hit in MEASURES[name](session)} == {True}


def test_a_change_at_a_moment_applies_to_the_sessions_that_start_from_it():
    moment = Fleet().start + 100 * MINUTE
    fleet = Fleet(failure_rate=1, redundant_read_rate=0, change_at=moment, change_factor=0)
    failed = {
        (session[0].at >= moment, *set(MEASURES["failure_rate"](session))) for session in by_session(fleet)
    }
    assert failed == {(False, True), (True, False)}


@settings(max_examples=40)
@given(fleets)
def test_any_fleet_is_repeatable_ordered_and_ends_on_time(fleet):
    made = list(events(fleet))
    assert made == [decode_event(encode_event(event)) for event in events(fleet)]
    assert all(one.at <= other.at for one, other in pairwise(made))
    assert made[0].at >= fleet.start
    assert 0 <= fleet.start + duration_ms(fleet) - made[-1].at <= 5 * MINUTE
    assert len({event.id for event in made}) == len(made)


@settings(max_examples=40)
@given(fleets)
def test_any_session_has_its_calls_no_long_pause_and_one_end(fleet):
    sessions = by_session(fleet)
    assert len(sessions) == fleet.agents * fleet.sessions
    for *body, end in sessions:
        kinds = Counter(type(event) for event in body)
        assert (kinds[ToolCall], kinds[SessionEnd]) == (fleet.calls, 0)
        assert (type(end), end.at) == (SessionEnd, body[-1].at)
        assert all(other.at - one.at < PAUSE_MS for one, other in pairwise(body))


def test_the_default_fleet_has_every_kind_of_thing_and_says_it_is_synthetic():
    made = list(events(Fleet()))
    tools = {event.tool for event in made if isinstance(event, ToolCall)}
    assert tools == {"read", "edit", "grep", "bash", "todo_write", "web_search", "ask_user_question"}
    assert {event.type for event in made} == {"tool_call", "claim", "proof", "message", "session_end"}
    assert Counter(event.depth for event in made if isinstance(event, SessionEnd)) == {0: 90, 1: 10}
    assert {event.labels["synthetic"] for event in made} == {"true"}
    assert {event.agent for event in made[:80]} == set(agent_names(Fleet()))


def test_another_seed_gives_other_outcomes_under_other_ids():
    first, second = ([e for e in events(Fleet(seed=seed)) if isinstance(e, ToolCall)] for seed in (1, -1))
    assert [call.ok for call in first] != [call.ok for call in second]
    assert {call.id for call in first}.isdisjoint(call.id for call in second)


def test_a_huge_fleet_is_streamed():
    assert len(list(islice(events(Fleet(agents=100, sessions=1_000_000, calls=1000)), 500))) == 500


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"calls": 9}, "greater than or equal to 10"),
        ({"failure_rate": float("nan")}, "failure_rate"),
        ({"correlation": 1}, "less than 1"),
        ({"prefix": "a\0"}, "prefix"),
        ({"change_at": "2026-01-06T00:00Z", "change_after": 0.5}, "not both"),
        ({"change_after": 0.5, "change_factor": 3}, "unplanned_rate times change_factor"),
        ({"redundant_read_rate": 0.9}, "at most 0.74"),
        ({"start": 0}, "between the years"),
        ({"sessions": 1_000_000, "calls": 100_000}, "between the years"),
    ],
)
def test_a_fleet_that_cannot_be_true_is_refused(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Fleet(**fields)
