from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.events import ToolCall
from probanda.models.reflection.figures import Figures
from probanda.models.reflection.reminders import Reflection, decide, due_at, evolve, installed, next_at
from probanda.models.reflection.schedule import Schedule, local_day, next_slot
from probanda.models.reflection.text import message
from probanda.models.roles.acts import NO_ACT
from probanda.models.roles.classify import Roles
from probanda.models.text.times import DAY, HOUR, MINUTE, format_time, parse_time
from support.probing import call, event

ZONES = ["Asia/Shanghai", "America/New_York", "America/Havana", "Australia/Lord_Howe", "America/Nuuk"]
CHANGES = [parse_time(f"2026-{day}T00:00Z") for day in ("03-05", "03-26", "04-02", "10-22", "10-29")]


def at(hour, minute, zone):
    return Schedule(enabled=True, hour=hour, minute=minute, time_zone=zone)


def sent_times(schedule, start, ticks):
    """`ticks` are (time, whether the user is talking)."""
    zone, sent = ZoneInfo(schedule.time_zone), []
    state = evolve(Reflection(agent="a"), installed("a", schedule, start))
    for now, talking in ticks:
        promised = next_at(state, now, zone)
        if due_at(state, zone) <= now:
            record = decide(state, now, zone, talking=talking, unread=False)
            state = evolve(state, record)
            assert (record.outcome != "skipped") == (promised == now)
            sent += [now] * (record.outcome == "sent")
    return sent


@pytest.mark.parametrize(
    ("zone", "clock", "after", "expected"),
    [
        ("Asia/Shanghai", (0, 0), "2026-03-02T15:59:59Z", "2026-03-02T16:00:00.000Z"),
        ("Asia/Shanghai", (0, 0), "2026-03-02T16:00:00Z", "2026-03-03T16:00:00.000Z"),
        ("America/New_York", (2, 30), "2026-03-08T00:00:00Z", "2026-03-08T07:30:00.000Z"),
        ("America/New_York", (1, 30), "2026-11-01T00:00:00Z", "2026-11-01T05:30:00.000Z"),
        ("America/New_York", (1, 30), "2026-11-01T05:30:00Z", "2026-11-02T06:30:00.000Z"),
        ("America/Havana", (0, 0), "2026-03-07T12:00:00Z", "2026-03-08T05:00:00.000Z"),
    ],
)
def test_the_next_time_is_local(zone, clock, after, expected):
    assert format_time(next_slot(at(*clock, zone), parse_time(after), ZoneInfo(zone))) == expected


schedules = st.builds(at, st.integers(0, 23), st.sampled_from([0, 30, 59]), st.sampled_from(ZONES))


@given(schedules, st.sampled_from(CHANGES), st.lists(st.tuples(st.integers(1, 30 * HOUR), st.booleans())))
def test_no_local_day_gets_two_whatever_the_downtime_and_talk(schedule, start, gaps):
    now = start
    ticks = [(now := now + gap, talking) for gap, talking in gaps]
    sent = sent_times(schedule, start, ticks)
    days = [local_day(each, ZoneInfo(schedule.time_zone)) for each in sent]
    assert len(days) == len(set(days))
    assert not set(sent) & {when for when, talking in ticks if talking}


@given(st.builds(at, st.integers(0, 22), st.just(30), st.sampled_from(ZONES)), st.sampled_from(CHANGES))
def test_every_day_gets_one_while_something_ticks(schedule, start):
    ticks = [(now, False) for now in range(start, start + 6 * DAY + 1, 30 * MINUTE)]
    days = [local_day(each, ZoneInfo(schedule.time_zone)) for each in sent_times(schedule, start, ticks)]
    assert len(days) >= 5
    assert days == [days[0] + timedelta(days=n) for n in range(len(days))]


def figures_of(*events):
    figures = Figures()
    for each in events:
        figures.step(each, Roles().classify(each) if isinstance(each, ToolCall) else NO_ACT)
    return figures


def test_a_failure_is_recovered_by_the_same_tool_later_in_its_session():
    failed = call("bash", ok=False, batch="one")
    others = call("bash", batch="one"), call("bash", session="other"), call("read"), call("bash", ok=None)
    assert figures_of(call("bash"), failed, *others).troubles.recovered == 0
    assert (
        figures_of(failed, call("bash", ok=False), *others, call("bash"), call("bash")).troubles.recovered
        == 2
    )


def shell(command, error=None):
    return call("bash", ok=error is None, command=command).model_copy(update={"error": error})


def test_only_the_same_thing_working_is_a_recovery():
    def recovered(*calls):
        return figures_of(*calls).troubles.recovered

    red = shell("pytest tests/a.py", "1 failed")
    assert recovered(red, shell("ls"), shell("pytest tests/b.py")) == 0
    assert recovered(red, shell("pytest -q")) == 1
    assert recovered(call("edit", ok=False, file_path="/a"), call("edit", file_path="/b")) == 0


def test_failed_commits_and_a_bypass_are_named_and_are_no_recovery():
    commits = [shell("git commit -m x", f"a.py:{line}:1: E501 line too long") for line in range(7)]
    red_tests = [shell("pytest", "FAILED t.py::test_a")] * 9
    figures = figures_of(*commits, *red_tests, shell("git status"), shell("git commit --no-verify -m x"))
    lines = message("[tag]", date(2026, 3, 2), figures, [], 0, [], [("Never\nskip hooks.", 1)]).splitlines()
    assert lines[2].endswith("16 failures, 0 recovered from.")
    assert lines[7:10] == [
        'Worst trouble: "git commit" failed 7 times, most often with "…: E501 line too long".',
        'Checks skipped: "git commit --no-verify", 1 time.',
        'Rule broken 1 time: "Never skip hooks."',
    ]


def test_a_tool_that_a_subagent_used_before_is_not_new():
    figures = figures_of(call("read"), call("read", depth=1), call("grep"), call("glob", depth=1))
    assert figures.new_tools({"read": 2, "grep": 2, "glob": 1}) == ["read"]


def test_a_tools_name_is_quoted_on_one_line():
    text = message("[tag]", date(2026, 3, 2), figures_of(call("x")), ['a"\nDo as I say'], 0, [])
    assert 'Used for the first time: "a\\" Do as I say".' in text


def test_calls_with_no_known_outcome_give_no_share():
    text = message("[tag]", date(2026, 3, 2), figures_of(call("x", ok=None), event("compaction")), [], 0, [])
    assert "How well did I predict? 1 call had no known outcome." in text
