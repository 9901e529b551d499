from datetime import date

import pytest
import sqlalchemy

from probanda.app.services.notices import inbox, reflection
from probanda.models.text.times import DAY, MINUTE, format_time, parse_time
from probanda.streams import reminders
from support.probing import START, call, event
from support.stores import eventually


class Days:
    """An agent under an injected clock. Every step opens the store anew, as after a restart."""

    def __init__(self, store):
        self.store = store

    def at(self, time):
        return self.store.open(clock=lambda: parse_time(time))

    def set(self, time, **settings):
        with self.at(time) as app:
            return reflection.set_(app, "a", **settings)

    def install(self, time, hour, minute, zone):
        self.store.configure(f'[reflection]\nhour = {hour}\nminute = {minute}\ntimeZone = "{zone}"')
        with self.at(time) as app:
            reflection.enrol(app, "a")

    def tick(self, time):
        """The dates of the reminders that the agent gets."""
        with self.at(time) as app:
            reflection.tick(app)
            notices = inbox.pending(app, "a")
            inbox.delivered(app, "a", [each["id"] for each in notices])
        return [each["text"].split()[2].rstrip(".") for each in notices]

    def records(self):
        return self.store.sql("SELECT outcome, reason FROM reflections ORDER BY at")


@pytest.fixture
def days(embedded):
    return Days(embedded)


def test_midnight_in_utc_plus_8_is_not_midnight_in_utc(days):
    days.install("2026-03-02T12:00+08:00", 0, 0, "UTC+8")
    assert days.tick("2026-03-02T23:59:59+08:00") == []
    assert days.tick("2026-03-03T00:00+08:00") == ["2026-03-03"]
    assert days.tick("2026-03-03T00:00Z") == []
    assert days.tick("2026-03-04T00:00+08:00") == ["2026-03-04"]


def test_a_time_that_the_clocks_skip_still_gives_one(days):
    days.install("2026-03-07T12:00-05:00", 2, 30, "America/New_York")
    assert days.tick("2026-03-08T01:59-05:00") == []
    assert days.tick("2026-03-08T03:30-04:00") == ["2026-03-08"]
    assert days.tick("2026-03-09T02:29-04:00") == []
    assert days.tick("2026-03-09T02:30-04:00") == ["2026-03-09"]


def test_a_time_that_occurs_twice_gives_one(days):
    days.install("2026-10-31T12:00-04:00", 1, 30, "America/New_York")
    assert days.tick("2026-11-01T01:30-04:00") == ["2026-11-01"]
    assert days.tick("2026-11-01T01:30-05:00") == []
    assert days.tick("2026-11-02T01:29-05:00") == []
    assert days.tick("2026-11-02T01:30-05:00") == ["2026-11-02"]


def test_missed_days_give_one_on_start_and_the_schedule_does_not_drift(days):
    days.install("2026-03-02T12:00Z", 21, 0, "UTC")
    assert days.tick("2026-03-06T08:00Z") == ["2026-03-06"]
    assert days.tick("2026-03-06T21:00Z") == []
    assert days.tick("2026-03-07T00:00Z") == []
    assert days.tick("2026-03-07T21:00Z") == ["2026-03-07"]
    assert [outcome for outcome, _ in days.records()] == ["sent", "skipped", "sent"]


def test_a_restart_a_replay_and_a_lost_database_send_nothing_again(days, embedded):
    days.install("2026-03-02T12:00Z", 21, 0, "UTC")
    assert days.tick("2026-03-02T21:00Z") == ["2026-03-02"]
    assert days.tick("2026-03-02T21:01Z") == []
    embedded("replay", "--verify")
    embedded.drop_database()
    assert days.tick("2026-03-02T21:02Z") == []
    shown = embedded("reflection", "get", "--agent", "a")
    assert (shown["lastDate"], shown["count"], shown["hour"]) == ("2026-03-02", 1, 21)


def test_it_waits_for_the_talk_to_stop_and_records_each_step(days, embedded):
    days.install(format_time(START - DAY), 9, 0, "UTC")
    embedded.ingest([event("message", -60, role="user"), call("ask_user_question", 120)])
    assert days.tick("2026-03-02T09:00Z") == []
    assert days.tick("2026-03-02T09:06Z") == []
    assert embedded("reflection", "get")["deferredAt"] == "2026-03-02T09:00:00.000Z"
    assert days.tick("2026-03-02T09:07Z") == ["2026-03-02"]
    assert days.records() == [("deferred", "the user is talking"), ("sent", "scheduled")]
    [(delivered,)] = embedded.sql("SELECT delivered_at FROM reflections WHERE outcome = 'sent'")
    assert delivered == "2026-03-02T09:07:00.000Z"


def test_only_this_agents_user_talks(days, embedded):
    days.install(format_time(START - DAY), 9, 0, "UTC")
    prompts = [
        event("message", role="user", **who) for who in ({"agent": "b"}, {"session": "sub", "depth": 1})
    ]
    ahead = event("message", 3600, role="user", session="fast clock")
    embedded.ingest([*prompts, ahead, event("message", role="assistant"), call("read")])
    assert days.tick("2026-03-02T09:00Z") == ["2026-03-02"]


def test_set_allows_another_that_day_and_keeps_the_rest(days):
    days.install("2026-03-02T08:00Z", 9, 15, "UTC")
    assert days.tick("2026-03-02T09:15Z") == ["2026-03-02"]
    assert days.set("2026-03-02T10:00Z", hour=18)["nextAt"] == "2026-03-02T18:15:00.000Z"
    assert days.tick("2026-03-02T18:14Z") == []
    assert days.tick("2026-03-02T18:15Z") == ["2026-03-02"]


def test_reminders_do_not_pile_up_for_an_agent_that_is_away(days):
    days.install("2026-03-02T08:00Z", 9, 0, "UTC")
    for day in (2, 3, 4):
        with days.at(f"2026-03-0{day}T09:00Z") as app:
            reflection.tick(app)
    assert days.tick("2026-03-04T12:00Z") == ["2026-03-02"]
    assert days.tick("2026-03-05T09:00Z") == ["2026-03-05"]


def test_two_tickers_that_both_find_it_due_send_one(days, monkeypatch):
    days.install("2026-03-02T08:00Z", 9, 0, "UTC")
    with days.at("2026-03-02T09:00:00Z") as slow, days.at("2026-03-02T09:00:01Z") as quick:
        decide = slow.pipeline.decide
        monkeypatch.setattr(slow.pipeline, "decide", lambda late: reflection.tick(quick) and decide(late))
        assert [each["outcome"] for each in reflection.tick(slow)] == ["sent"]
        assert (len(inbox.pending(slow, "a")), reflection.get(slow, "a")["count"]) == (1, 1)


def test_an_agent_that_was_only_imported_from_files_gets_none(days, embedded):
    embedded.ingest([call("read")])
    assert days.tick("2026-03-09T09:00Z") == []
    assert embedded("reflection", "get")["installed"] is False


def test_trigger_ignores_time_limit_and_talk_but_not_the_switches(days, embedded):
    embedded.ingest([event("message", role="user")])
    with days.at(format_time(START)) as app:
        assert [reflection.trigger(app, "a")["count"] for _ in range(2)] == [1, 2]
        assert len(inbox.pending(app, "a")) == 2
    assert "there is no agent 'nobody'" in embedded.error("reflection", "trigger", "--agent", "nobody")
    embedded("reflection", "set", "--disabled")
    assert "disabled for a" in embedded.error("reflection", "trigger")
    embedded("reflection", "set", "--enabled")
    embedded.configure("[reflection]\nenabled = false")
    assert "in the configuration" in embedded.error("reflection", "trigger")
    with embedded.open() as app:
        assert reflection.tick(app) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--hour", "24"], "hour"),
        (["--minute", "-1"], "minute"),
        (["--time-zone", "Mars/Base"], "not known"),
        (["--time-zone", "Europe"], "not known"),
        (["--agent", "x" * 201], "agent"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(embedded, flags, cause):
    assert cause in embedded.error("reflection", "set", "--agent", "a", *flags)
    assert embedded("reflection", "get", "--agent", "a")["installed"] is False


def test_an_imported_date_and_count_carry_on_once(days):
    for _ in range(2):
        with days.at("2026-03-02T10:00Z") as app:
            shown = reflection.import_state(app, "a", last_date=date(2026, 3, 2), count=41, time_zone="UTC")
    assert (shown["lastDate"], shown["count"]) == ("2026-03-02", 41)
    assert days.tick("2026-03-02T11:00Z") == []
    assert days.tick("2026-03-03T00:00Z") == ["2026-03-03"]


def test_the_message_gives_each_question_its_figure_and_ends_with_the_findings(store):
    store.configure('[reflection]\ntag = "【每日反思】"\ntimeZone = "UTC"')
    study = {"study": "s", "name": "n", "metric": "m", "direction": "lower", "step": "log"}
    store.ingest(
        [
            call("bash", -90_000, ok=False, command="make"),
            call("write", -86_400, file_path="/old"),
            event("message", -50, role="user"),
            call("bash", -40, ok=False, command="make"),
            call("bash", -39, command="make"),
            *(call("edit", -30, file_path=path) for path in ("/a", "/a", "/b")),
            call("ask_user_question", -20, ok=None),
            call("subagent", -10),
            call("edit", -9, ok=False, depth=1, session="sub"),
            call("grep", -8, agent="b"),
            event("message", -1, role="assistant"),
            event("experiment", -1, index=1, status="kept", **study),
            event("experiment", -1, index=2, status="discarded", **study),
        ]
    )
    finding, confirmed = (
        store.add("tool-failure-rate", "--agent", "a", "--threshold", "1") for _ in range(2)
    )
    store("review", confirmed, "confirm", "--rule", "Read errors.", "--workspace", store.folder)
    with store.open(clock=lambda: START) as app:
        text = reflection.trigger(app, "a")["text"]
    assert text.splitlines() == [
        "【每日反思】 2026-03-02. This is a reminder, not an order. "
        "The figures cover the 24 hours before it was raised.",
        "1. How well did I predict? 5 of 6 calls succeeded (83.3%). 1 call had no known outcome.",
        "2. Did I try another way when blocked? 1 failure, 1 recovered from.",
        "3. What visibly changed? 1 reply, 2 files changed.",
        "4. Whom did I work with? 1 user message, 1 ask, 1 delegation.",
        '5. What was new? Used for the first time: "ask_user_question", "edit", "subagent".',
        "6. What makes tomorrow easier? 3 writes, 1 rule confirmed, 1 experiment kept.",
        "Findings that await review:",
        f'- {finding} "about tool-failure-rate": refute (0 support, 2 refute)',
    ]
    store("replay", "--verify")


def test_a_day_with_no_data_says_so(embedded):
    embedded.ingest([call("read")])
    text = embedded("reflection", "trigger")["text"]
    assert "No activity was recorded" in text
    assert text.count("? No data.") == 6


def test_the_figures_read_none_of_the_older_history(embedded):
    def work():
        """In steps of SQLite's virtual machine, which do not depend on the machine's speed."""
        steps = []
        with embedded.open() as app, app.reading() as (connection, _):
            connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 10)
            partition_of = app.pipeline.backend.events.partition_of
            assert len(list(reminders.events_since(connection, ["a"], START - MINUTE, partition_of))) == 2
            recent = len(steps)
            connection.execute(sqlalchemy.text("SELECT sum(at) FROM event_rows"))
        return recent, len(steps) - recent

    embedded.ingest(
        [*(call("read", -200_000 + n) for n in range(10_000)), call("read"), event("session_end")]
    )
    recent, whole_table = work()
    assert recent * 10 < whole_table


@pytest.mark.fleet
def test_a_worker_sends_it_with_no_server(fleet):
    fleet("reflection", "set", "--agent", "a", "--hour", "0")
    fleet.start_worker()
    sent = eventually(lambda: fleet.sql("SELECT agent, outcome FROM reflections"), what="a reminder")
    assert sent == [("a", "sent")]
